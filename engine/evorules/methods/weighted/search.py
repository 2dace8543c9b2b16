"""Proposes changes to a scorecard: a new rule from a label's population, or a better form of a rule that it has."""

from collections.abc import Callable

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.binning import BinnedTable
from evorules.methods.bitsets import pack
from evorules.methods.weighted.evolution import breed, climb, found_population
from evorules.methods.weighted.genes import histogram, rule_price
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.refining import DIGIT_PRICE, refine
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, draw_sample, pack_rows, unit_for
from evorules.methods.weighted.scorecard import Candidate, Scorecard
from evorules.methods.weighted.space import Genes, Space, empty_genes

Watcher = Callable[[Scorecard, Floats], None]
"""Is told, after each generation, the scorecard that a rule is sought for and the population's fitness."""

_SAMPLE_ROWS = 2048
_WIDE_FOUNDERS = 64
# A stronger L2 would hide from the search the small, sure rules that the fit releases from it.
_SEARCH_L2 = 3.0
_NO_SUMS: Packed = np.empty(0, np.int64)


class Search:
    """Each label's population lives on from one rule to the next, since a runner-up is often the next winner."""

    def __init__(
        self, table: BinnedTable, space: Space, params: WeightedParams, rng: np.random.Generator, watch: Watcher
    ) -> None:
        self._table, self._space, self._params, self._rng, self._watch = table, space, params, rng, watch
        self._rows = Rows(table.bins, np.ascontiguousarray(table.bins.T))
        self._populations = [empty_genes(space, params.population, params.max_conditions) for _ in table.labels]
        self._usable = np.flatnonzero([np.count_nonzero(column.counts) > 1 for column in table.columns])
        self._visits = 2 * params.max_conditions

    def extend(self, card: Scorecard, label: int, finalists: int, *, wide: bool = False) -> Scorecard:
        """The best scorecard with one more rule for `label`, even if that does not pay; `card` if there is none.

        The fittest `finalists` are judged by a full fit on all rows.
        A `wide` search starts from many columns, which finds columns that matter only together, as in XOR.
        """
        population = self._populations[label]
        fitness = self._evolve(card, label, self._founders(wide))
        trials: list[Scorecard] = []
        for at in np.argsort(-fitness, kind="stable").tolist():
            if len(trials) == finalists or fitness[at] == -np.inf:
                break
            genes = Genes(population.columns[at].copy(), population.accepted[at].copy())
            if trial := card.adding(self._candidate(label, genes, None)):
                trials.append(trial)
        return min(trials, key=lambda trial: trial.cost, default=card)

    def polish(self, card: Scorecard, rule: Candidate) -> Scorecard:
        """With a rule's conditions fitted to its weight by the exact loss on all rows, unless that is worse."""
        position = card.rules.index(rule)
        res = _residuals(card, rule.label, position)
        genes = Genes(rule.genes.columns.copy(), rule.genes.accepted.copy())
        if climb(self._space, self._rows, res, _NO_SUMS, *genes, self._visits) == -np.inf:
            return card
        changed = self._candidate(rule.label, genes, res)
        if (
            changed.thresholds == rule.thresholds
            and changed.price == rule.price
            and np.array_equal(changed.matched, rule.matched)
        ):
            return card
        trial = card.exchanging(position, changed)
        # Rounder thresholds are worth a little loss.
        return trial if trial and trial.cost < card.cost + DIGIT_PRICE * len(changed.thresholds) else card

    def _evolve(self, card: Scorecard, label: int, founders: Indices) -> Floats:
        rows, res = self._sample(_residuals(card, label))
        whole = np.empty(len(self._space.filled), np.int64)
        everything = pack(np.ones(len(res.packed), np.bool_))
        histogram(rows.by_row, self._space.offsets, res.packed, everything, _NO_SUMS, whole)
        fitness = np.empty(self._params.population)
        state = (self._space, rows, res, whole, self._populations[label], fitness)
        found_population(*state, founders, self._visits, self._rng)
        self._watch(card, fitness)
        for _ in range(self._params.generations):
            breed(*state, len(fitness) // 2, self._visits, self._rng)
            self._watch(card, fitness)
        return fitness

    def _candidate(self, label: int, genes: Genes, res: Residuals | None) -> Candidate:
        thresholds, matched = refine(self._table, genes, res)
        size = int(np.count_nonzero(genes.columns >= 0))
        return Candidate(label, genes, thresholds, matched, size, rule_price(self._space, *genes, 1.0, 0.0))

    def _founders(self, wide: bool) -> Indices:
        count = _WIDE_FOUNDERS if wide else self._params.population // 2 - 1
        return np.append(-1, self._rng.permutation(self._usable)[:count])

    def _sample(self, res: Residuals) -> tuple[Rows, Residuals]:
        if len(res.packed) <= 2 * _SAMPLE_ROWS:
            return self._rows, res
        # A larger table needs a larger sample to show the narrow rules that it can afford.
        size = max(_SAMPLE_ROWS, len(res.packed) // 16)
        chosen, packed, noise = draw_sample(res.packed, size, self._rng.random())
        by_row = self._rows.by_row.take(chosen, axis=0)
        return Rows(np.ascontiguousarray(by_row.T), by_row), _with_totals(res._replace(packed=packed, noise=noise))


def _residuals(card: Scorecard, label: int, position: int | None = None) -> Residuals:
    """For a new rule of `label`; with `position`, the exact ones for other conditions at that rule's weight."""
    chance = card.probabilities[:, label]
    gradients: Floats = np.empty((len(chance), 2))
    if position is None:
        gradients[:, 0], gradients[:, 1] = -chance, 1 - chance
    else:
        weight, matched = card.weights[position], card.active[:, position]
        # What a row without the label loses by matching: seen from inside the rule, or from outside.
        gradients[:, 0] = np.where(matched, 1, -1) * np.log1p(chance * np.expm1(np.where(matched, -weight, weight)))
        gradients[:, 1] = gradients[:, 0] + weight
    curvatures = chance * (1 - chance)
    unit = unit_for(gradients, curvatures, card.counts, label)
    packed = pack_rows(card.cells(), card.y, card.row_weights, label, gradients, curvatures, unit)
    l2, length_price = min(card.caution.l2, _SEARCH_L2), card.caution.length_price
    return _with_totals(Residuals(packed, unit, 0.0, 0.0, l2, length_price, 1.0, label, position is not None))


def _with_totals(res: Residuals) -> Residuals:
    total = int(res.packed.sum())
    return res._replace(gradient=(total >> 32) * res.unit, curvature=max(total & 0xFFFFFFFF, 1) * res.unit)
