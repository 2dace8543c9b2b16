"""Proposes changes to a scorecard: a new rule from a label's population, or a better form of a rule that it has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.binning import BinnedTable, Binning, NumberBins, with_features
from evorules.methods.bitsets import pack, unpack
from evorules.methods.weighted.candidates import Candidate, Found
from evorules.methods.weighted.climbing import climb, rule_rows
from evorules.methods.weighted.cuts import choose_cuts
from evorules.methods.weighted.evolution import EMPTY, STEPPED, Habitat, breed, found_population
from evorules.methods.weighted.features import FeatureSearch
from evorules.methods.weighted.genes import histogram, rule_price
from evorules.methods.weighted.patterns import Times
from evorules.methods.weighted.prices import Prices
from evorules.methods.weighted.refining import refine
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, draw_sample, exact_residuals, newton_residuals
from evorules.methods.weighted.scorecard import Scorecard
from evorules.methods.weighted.space import Genes, empty_genes, search_space
from evorules.methods.weighted.steps import COUNT, Ladders, Steps, best_steps, ladders_of, steps_price, typical_times
from evorules.methods.weighted.tuning import Tuning

Watcher = Callable[[Scorecard, Floats], None]
"""Is told, after each generation, the scorecard that a rule is sought for and the population's fitness."""

_REMEMBERED_STEPS = 32
_NO_SUMS: Packed = np.empty(0, np.int64)


def binning_for(tuning: Tuning) -> Binning:
    return Binning(partial(choose_cuts, tuning=tuning))


class Search:
    """Each label's population lives on from one rule to the next, since a runner-up is often the next winner.

    `table` gains a column for each feature that is evolved, which rules may then use like any other.
    """

    def __init__(self, prices: Prices, rng: np.random.Generator, watch: Watcher) -> None:
        self._prices, self._params, self._tuning = prices, prices.params, prices.tuning
        self._rng, self._watch = rng, watch
        self._features = FeatureSearch(prices, rng)
        self._searches: Counter[int] = Counter()
        self._surcharges: dict[str, float] = {}
        self._plain_columns = len(prices.table.columns) - len(prices.table.features)
        self._times = lru_cache(_REMEMBERED_STEPS)(self._times_passed)
        self._open(prices.table, None)
        bins = max(self._ladders.passed.shape[1] + 2, *(len(column.counts) for column in self.table.columns))
        shape = self._params.population, self._params.max_conditions
        self._populations: dict[int, Genes] = defaultdict(lambda: empty_genes(bins, *shape))

    def trials(self, card: Scorecard, label: int, *, wide: bool = False) -> Iterator[Scorecard]:
        """Searches for one more rule of `label`, and yields the scorecard with each that is found, the fittest first.

        A `wide` search starts from many columns, which finds columns that matter only together, as in XOR.
        """
        fitness, least = self._evolve(card, label, wide), -np.inf
        for at in np.argsort(-fitness, kind="stable").tolist():
            if fitness[at] > least and (trial := card.adding(self.candidate(label, self._populations[label].at(at)))):
                # Fitness overrates a rule that is all but pure, so the bar is set by its trial where that gained less.
                least = max(
                    least,
                    self._tuning.finalist_share * min(fitness[at], card.cost - trial.cost)
                    - self._tuning.finalist_slack,
                )
                yield trial

    def merges(self) -> Iterator[tuple[int, set[int]]]:
        """Each column that has steps, with the columns whose rules those might replace."""
        position = {column.spec.name: at for at, column in enumerate(self.table.columns)}
        for column in np.unique(self._ladders.columns).tolist() if self._params.max_conditions > 1 else ():
            yield column, {column}
            if feature := self.table.feature_at(column):
                yield column, {column, *(position[name] for name in feature.of if name in position)}

    def stepped_trials(self, card: Scorecard, label: int, column: int) -> Iterator[Scorecard]:
        """The scorecard with steps on a column as one more rule: those that seem best on all rows, and the widest.

        The estimate holds for small weights, and for a strong effect it favours too narrow a range.
        """
        res, genes = self._newton_residuals(card, label), self._populations[label].at(0)
        sums, genes.columns[:] = np.zeros(len(self.space.filled), np.int64), -1
        np.add.at(sums[self.space.offsets[column] :], self.table.bins[column], res.packed)
        if best_steps(self.space, self._ladders, res, sums, genes.columns, column, genes.steps) == -np.inf:
            return
        best, above, missing = genes.steps.tolist()
        counts, own = self._ladders.grid[:, COUNT], np.flatnonzero(self._ladders.columns == column).tolist()
        for ladder in sorted({best, *own[:2], own[-1]}):
            steps = np.array([ladder, above, round(missing * counts[ladder] / counts[best])])
            if trial := card.adding(self.candidate(label, genes._replace(steps=steps))):
                yield trial

    def polish(self, card: Scorecard, rule: Candidate) -> Scorecard:
        """With a rule's plain conditions fitted to its weight by the exact loss on all rows, unless that is worse."""
        if not isinstance(found := rule.source, Found) or found.genes.columns.max() < 0:
            return card
        position, genes, steps = card.rules.index(rule), found.genes.copy(), found.steps
        inside = self._times(steps) if steps else np.ones(len(self.table.y), np.uint8)
        chances, weight = card.probabilities[rule.label], card.weights[position]
        sheet, label = card.sheet, rule.label
        packed, unit = exact_residuals(
            sheet.patterns, sheet.y, sheet.row_weights, label, chances, sheet.design.times[position], inside, weight
        )
        res = self._residuals(card, label, packed, unit)._replace(exact=True)
        slots, stepped = (genes.columns[:-2], steps.column) if steps else (genes.columns, -1)
        if climb(self.space, self._rows, res, _NO_SUMS, slots, genes.accepted, stepped) == -np.inf:
            return card
        changed = self.candidate(rule.label, genes, res)
        assert isinstance(changed.source, Found)
        thresholds = changed.source.thresholds
        if thresholds == found.thresholds and changed.price == rule.price and np.array_equal(changed.times, rule.times):
            return card
        trial = card.exchanging(position, changed)
        # Rounder thresholds are worth a little loss.
        return trial if trial and trial.cost < card.cost + self._tuning.digit_price * len(thresholds) else card

    def candidate(self, label: int, genes: Genes, res: Residuals | None = None) -> Candidate:
        """With `res`, which must be exact, its thresholds are refined."""
        thresholds: dict[int, float] = {}
        if res is None:
            matched = rule_rows(self._rows, genes.columns, genes.accepted)
        else:
            thresholds, matched = refine(self.table, self.space, genes, res, self._tuning.digit_price)
        times, columns = (
            unpack(matched, len(self.table.y)).view(np.uint8),
            [c for c in genes.columns.tolist() if c >= 0],
        )
        price, steps, scale, most = rule_price(self.space, genes.columns, genes.accepted, 1.0, 0.0), None, 1.0, 1
        if genes.steps[0] >= 0:
            steps = self._ladders.steps(genes.steps)
            scale, most = float(self._ladders.scales[genes.steps[0], genes.steps[1]]), steps.grid[COUNT]
            price += steps_price(self.space, self._ladders, genes.steps, 1.0)
            times *= self._times(steps)
            scale = typical_times(times) if columns else scale
            columns.append(steps.column)
        size = len(columns) + bool(steps) + sum([at >= self._plain_columns for at in columns])
        found, sole = Found(genes, thresholds, steps), columns[0] if len(columns) == 1 else None
        return Candidate(label, found, times, size, price, len(columns) - 1, scale, most, sole)

    def _open(self, table: BinnedTable, ladders: Ladders | None) -> None:
        self.table, self.space = table, search_space(table, self._prices, self._surcharges)
        self._ladders = ladders_of(table.columns, self._prices.for_chance, self._tuning, ladders)
        self._rows = Rows(table.bins, np.ascontiguousarray(table.bins.T))
        self._usable = np.flatnonzero([np.count_nonzero(column.counts) > 1 for column in table.columns])

    def _evolve(self, card: Scorecard, label: int, wide: bool) -> Floats:
        chosen, res = self._sample(self._newton_residuals(card, label))
        self._searches[label] += 1
        # Residuals change most with the first rules, so features are sought in a label's searches 1, 2, 4, 8 and so on.
        # Two labels have the same residuals but for their sign.
        due = (wide or self._searches[label].bit_count() == 1) and (label or len(self.table.labels) > 2)
        if due and not self._features.exhausted:
            self._add_features(chosen, res)
        rows = self._rows
        if len(chosen) < len(self.table.y):
            sampled = rows.by_row.take(chosen, axis=0)
            rows = Rows(np.ascontiguousarray(sampled.T), sampled)
        whole, fitness = np.empty(len(self.space.filled), np.int64), np.empty(self._params.population)
        histogram(rows.by_row, self.space.offsets, res.packed, pack(np.ones(len(chosen), np.bool_)), _NO_SUMS, whole)
        state = Habitat(self.space, self._ladders, rows, res, whole), self._populations[label], fitness
        found_population(*state, self._founders(wide), self._rng)
        self._watch(card, fitness)
        for _ in range(self._params.generations):
            breed(*state, self._tuning.mutation_chance, self._tuning.steps_mutation_chance, self._rng)
            self._watch(card, fitness)
        return fitness

    def _add_features(self, rows: Indices, res: Residuals) -> None:
        if features := self._features.propose(rows, res):
            self._surcharges |= {feature.name: self._features.price_of(feature) for feature in features}
            self._open(with_features(self.table, features, binning_for(self._tuning)), self._ladders)

    def _founders(self, wide: bool) -> Indices:
        count = self._tuning.wide_founders if wide else self._params.population // 2 - 1
        stepped = [STEPPED] if len(self._ladders.columns) else []
        return np.append([EMPTY, *stepped], self._rng.permutation(self._usable)[:count])

    def _sample(self, res: Residuals) -> tuple[Indices, Residuals]:
        if len(res.packed) <= 2 * self._tuning.sample_rows:
            return np.arange(len(res.packed)), res
        size = max(self._tuning.sample_rows, int(len(res.packed) * self._tuning.sample_share))
        chosen, packed, noise = draw_sample(res.packed, size, self._rng.random())
        return chosen, _with_totals(res._replace(packed=packed, noise=noise**self._tuning.sample_noise_power))

    def _newton_residuals(self, card: Scorecard, label: int) -> Residuals:
        sheet, chances = card.sheet, card.probabilities[label]
        packed, unit = newton_residuals(sheet.patterns, sheet.y, sheet.row_weights, label, sheet.design.counts, chances)
        return self._residuals(card, label, packed, unit)

    def _residuals(self, card: Scorecard, label: int, packed: Packed, unit: float) -> Residuals:
        l2, length_price = min(card.restraint.penalty.l2, self._tuning.search_l2), card.restraint.length_price
        return _with_totals(Residuals(packed, unit, 0.0, 0.0, l2, length_price, 1.0, label, False))

    def _times_passed(self, steps: Steps) -> Times:
        column = self.table.columns[steps.column]
        assert isinstance(column, NumberBins)
        return steps.times(column.values)


def _with_totals(res: Residuals) -> Residuals:
    total = int(res.packed.sum())
    return res._replace(gradient=(total >> 32) * res.unit, curvature=max(total & 0xFFFFFFFF, 1) * res.unit)
