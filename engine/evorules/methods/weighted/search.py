"""Proposes changes to a scorecard: a new rule, or a better form of a rule that it has."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.binning import BinnedTable, Binning, NumberBins, with_features
from evorules.methods.bitsets import pack, unpack
from evorules.methods.weighted.candidates import Candidate, Found
from evorules.methods.weighted.climbing import climb, rule_rows
from evorules.methods.weighted.cuts import choose_cuts
from evorules.methods.weighted.features import FeatureSearch
from evorules.methods.weighted.genes import histogram, rule_price
from evorules.methods.weighted.penalties import Prices
from evorules.methods.weighted.refining import refine
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, draw_sample, exact_residuals, newton_residuals
from evorules.methods.weighted.restarts import EMPTY, STEPPED, Landscape, climb_from
from evorules.methods.weighted.scorecard import Scorecard
from evorules.methods.weighted.space import Genes, empty_genes, search_space
from evorules.methods.weighted.steps import COUNT, Ladders, ladders_of, steps_price
from evorules.methods.weighted.tuning import Tuning

_NO_SUMS: Packed = np.empty(0, np.int64)


def binning_for(tuning: Tuning) -> Binning:
    return Binning(partial(choose_cuts, tuning=tuning))


class Search:
    """Seeks rules in the rows that it is focused on, which are at first all of them.

    `table` gains a column for each feature that is found, which rules may then use like any other.
    """

    def __init__(self, prices: Prices, rng: np.random.Generator) -> None:
        self.prices, self._tuning, self._rng = prices, prices.tuning, rng
        self._features = FeatureSearch(prices)
        self._searches: Counter[int] = Counter()
        self.plain_columns = len(prices.table.columns) - len(prices.table.features)
        self._focus: Indices | None = None
        self._open(prices.table, None)

    def focus(self, rows: Indices | None) -> None:
        """Turns to these rows, or to all."""
        self._focus, taken = rows, slice(None) if rows is None else rows
        self.y, self.weights = self.table.y[taken], self.table.weights[taken]
        self._rows = self._all_rows if rows is None else _taken(self._all_rows, rows)

    def seek_features(self, card: Scorecard) -> None:
        """Adds the features that promise most beside a scorecard of the rows in focus."""
        if not self._features.exhausted:
            self._add_features(*self._sample(self._newton_residuals(card, 1)))

    def seek_features_anew(self) -> None:
        """Seeks them as often as at the start, for a scorecard that is grown afresh."""
        self._searches.clear()

    def no_genes(self, *shape: int) -> Genes:
        return empty_genes(self._most_bins, *shape, self.prices.params.max_conditions)

    def trials(self, card: Scorecard, label: int, starts: int) -> Iterator[Scorecard]:
        """Searches for one more rule of `label`, and yields the scorecard with each that is found, the fittest first.

        Beside the best single conditions, it climbs from so many random `starts`. Many of them find columns that
        matter only together, as in XOR.
        """
        found, fitness = self._climb(card, label, starts)
        # Starts that end equally fit have reached the same rule.
        for at in np.unique(-fitness.round(6), return_index=True)[1].tolist():
            if fitness[at] > -np.inf and (trial := card.adding(self.candidate(label, found.at(at)))):
                yield trial

    def polish(self, card: Scorecard, rule: Candidate) -> Scorecard:
        """Returns the scorecard with a rule's conditions fitted to its weight by the exact loss, if that pays."""
        if not isinstance(found := rule.source, Found) or found.steps:
            return card
        position, genes = card.rules.index(rule), found.genes.copy()
        res = self.exact_residuals(card, position)
        if climb(self.space, self._rows, res, _NO_SUMS, genes.columns, genes.accepted) == -np.inf:
            return card
        changed = self.candidate(rule.label, genes, res)
        assert isinstance(changed.source, Found)
        thresholds = changed.source.thresholds
        if thresholds == found.thresholds and changed.price == rule.price and np.array_equal(changed.times, rule.times):
            return card
        trial = card.exchanging(position, changed)
        # Rounder thresholds are worth a little loss.
        return trial if trial and trial.cost < card.cost + self._tuning.digit_price * len(thresholds) else card

    def exact_residuals(self, card: Scorecard, position: int) -> Residuals:
        """Returns what each row would save by matching the plain rule at a position, with the weight that it has."""
        sheet, label = card.sheet, card.rules[position].label
        now, chances, weight = sheet.design.times[position], card.probabilities[label], card.weights[position]
        packed, unit = exact_residuals(sheet.patterns, sheet.y, sheet.row_weights, label, chances, now, weight)
        return self._residuals(card, label, packed, unit)._replace(exact=True)

    def candidate(self, label: int, genes: Genes, res: Residuals | None = None) -> Candidate:
        """Returns a rule with its rows. With the exact `res` of all rows, its thresholds are refined."""
        if genes.steps[0] >= 0:
            steps = self.ladders.steps(genes.steps)
            column = self.table.columns[steps.column]
            assert isinstance(column, NumberBins)
            times = steps.times(column.values if self._focus is None else column.values[self._focus])
            size, price = 2 + (steps.column >= self.plain_columns), steps_price(self.space, self.ladders, genes.steps)
            scale, source = float(self.ladders.scales[genes.steps[0], genes.steps[1]]), Found(genes, {}, steps)
            return Candidate(label, source, times, size, price, 0, scale, steps.grid[COUNT], steps.column)
        thresholds: dict[int, float] = {}
        if res is None:
            matched = rule_rows(self._rows, genes.columns, genes.accepted)
        else:
            thresholds, matched = refine(self.table, self.space, genes, res, self._tuning.digit_price)
        times, columns = unpack(matched, len(self.y)).view(np.uint8), [c for c in genes.columns.tolist() if c >= 0]
        price = rule_price(self.space, genes.columns, genes.accepted, 1.0, 0.0)
        size = len(columns) + sum([at >= self.plain_columns for at in columns])
        found, sole = Found(genes, thresholds, None), columns[0] if len(columns) == 1 else None
        return Candidate(label, found, times, size, price, len(columns) - 1, sole_column=sole)

    def _open(self, table: BinnedTable, ladders: Ladders | None) -> None:
        params = self.prices.params
        self.table, self.space = table, search_space(table, self.prices, self._features.prices)
        stepped = table.columns if params.steps and params.max_conditions > 1 else ()
        # Each step of a checklist's rule is worth a point at least.
        most = min(self._tuning.most_steps, params.max_points or self._tuning.most_steps)
        self.ladders = ladders_of(stepped, self._tuning, most, ladders)
        self._most_bins = max(self.ladders.passed.shape[1] + 2, *(len(column.counts) for column in table.columns))
        self._usable = np.flatnonzero([np.count_nonzero(column.counts) > 1 for column in table.columns])
        self._all_rows = Rows(table.bins, np.ascontiguousarray(table.bins.T))
        self.focus(self._focus)

    def _climb(self, card: Scorecard, label: int, starts: int) -> tuple[Genes, Floats]:
        chosen, res = self._sample(self._newton_residuals(card, label))
        self._searches[label] += 1
        # Residuals change most with the first rules, so features are sought in a label's searches 1, 2, 4, 8 and so on.
        # Two labels have the same residuals but for their sign.
        is_due = starts >= self._tuning.wide_starts or self._searches[label].bit_count() == 1
        if is_due and (label or len(self.table.labels) > 2) and not self._features.exhausted:
            self._add_features(chosen, res)
        rows = self._rows if len(chosen) == len(self.y) else _taken(self._rows, chosen)
        whole = np.empty(len(self.space.filled), np.int64)
        histogram(rows.by_row, self.space.offsets, res.packed, pack(np.ones(len(chosen), np.bool_)), _NO_SUMS, whole)
        columns = np.append([EMPTY, STEPPED], self._rng.permutation(self._usable)[:starts])
        found, fitness = self.no_genes(len(columns)), np.empty(len(columns))
        climb_from(Landscape(self.space, self.ladders, rows, res, whole), columns, found, fitness, self._rng)
        return found, fitness

    def _add_features(self, rows: Indices, res: Residuals) -> None:
        if features := self._features.propose(rows if self._focus is None else self._focus[rows], res):
            self._open(with_features(self.table, features, binning_for(self._tuning)), self.ladders)

    def _sample(self, res: Residuals) -> tuple[Indices, Residuals]:
        if len(res.packed) <= 2 * self._tuning.sample_rows:
            return np.arange(len(res.packed)), res
        size = max(self._tuning.sample_rows, int(len(res.packed) * self._tuning.sample_share))
        chosen, packed, noise = draw_sample(res.packed, size, self._rng.random())
        return chosen, _with_totals(res._replace(packed=packed, noise=noise))

    def _newton_residuals(self, card: Scorecard, label: int) -> Residuals:
        sheet, chances = card.sheet, card.probabilities[label]
        packed, unit = newton_residuals(sheet.patterns, sheet.y, sheet.row_weights, label, sheet.design.counts, chances)
        return self._residuals(card, label, packed, unit)

    def _residuals(self, card: Scorecard, label: int, packed: Packed, unit: float) -> Residuals:
        l2, length_price = min(card.regularisation.penalty.l2, self._tuning.search_l2), card.regularisation.length_price
        return _with_totals(Residuals(packed, unit, 0.0, 0.0, l2, length_price, 1.0, label, False))


def _taken(rows: Rows, positions: Indices) -> Rows:
    by_row = rows.by_row.take(positions, axis=0)
    return Rows(np.ascontiguousarray(by_row.T), by_row)


def _with_totals(res: Residuals) -> Residuals:
    total = int(res.packed.sum())
    return res._replace(gradient=(total >> 32) * res.unit, hessian=max(total & 0xFFFFFFFF, 1) * res.unit)
