"""Proposes changes to a scorecard: a new rule from a label's population, or a better form of a rule that it has."""

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.bitsets import pack
from evorules.methods.weighted.evolution import breed, climb, found_population
from evorules.methods.weighted.genes import histogram, rule_price
from evorules.methods.weighted.knobs import K
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.refining import refine
from evorules.methods.weighted.residuals import Packed, Residuals, Rows, draw_sample, pack_rows, unit_for
from evorules.methods.weighted.scorecard import Candidate, Scorecard
from evorules.methods.weighted.space import Genes, Space, empty_genes
from evorules.tables.binning import BinnedTable

_NO_SUMS: Packed = np.empty(0, np.int64)


class Search:
    """Each label's population lives on from one rule to the next, since a runner-up is often the next winner."""

    def __init__(self, table: BinnedTable, space: Space, params: WeightedParams, rng: np.random.Generator) -> None:
        self._table, self._space, self._params, self._rng = table, space, params, rng
        self._rows = Rows(table.bins, np.ascontiguousarray(table.bins.T))
        self._populations = [empty_genes(space, params.population, params.max_conditions) for _ in table.labels]
        self._usable = np.flatnonzero([np.count_nonzero(column.counts) > 1 for column in table.columns])
        self.fitness = np.zeros(1)

    def extend(self, card: Scorecard, label: int, *, wide: bool = False) -> Scorecard:
        """The best scorecard with one more rule for `label`, whether or not that rule pays."""
        rows, res = self._sample(_residuals(card, label))
        whole = np.empty(len(self._space.filled), np.int64)
        everything = pack(np.ones(len(res.packed), np.bool_))
        histogram(rows.by_row, self._space.offsets, res.packed, everything, _NO_SUMS, whole)
        population, fitness = self._populations[label], np.empty(self._params.population)
        shared = (self._space, rows, res, whole, population, fitness)
        found_population(*shared, self._founders(wide), K["visits"], self._rng)
        for _ in range(self._params.generations):
            breed(*shared, int(len(fitness) * K["children"] / 2), K["visits"], self._rng)
        self.fitness = fitness
        trials = []
        for at in np.argsort(-fitness, kind="stable")[: K["top"]]:
            if fitness[at] > -np.inf:
                genes = Genes(population.columns[at].copy(), population.accepted[at].copy())
                trials.append(card.adding(self._candidate(label, genes, None)))
        return min(trials, key=lambda trial: trial.cost, default=card)

    def polish(self, card: Scorecard, position: int) -> Scorecard:
        """With one rule's conditions fitted to its weight by the exact loss on all rows, if that is better."""
        rule, weight = card.rules[position], float(card.weights[position])
        rest = card.dropping(position, refit=False)
        res = _residuals(rest, rule.label, weight)
        genes = Genes(rule.genes.columns.copy(), rule.genes.accepted.copy())
        climb(self._space, self._rows, res, _NO_SUMS, *genes, K["visits"])
        changed = self._candidate(rule.label, genes, res)
        if changed.price == rule.price and np.array_equal(changed.matched, rule.matched) and rule.thresholds:
            return card
        trial = rest.adding(changed, weight)
        return trial if trial.cost < card.cost + (K["digit"] * len(changed.thresholds) if not rule.thresholds else 0) else card

    def _candidate(self, label: int, genes: Genes, res: Residuals | None) -> Candidate:
        return Candidate(label, genes, *refine(self._table, genes, res), rule_price(self._space, *genes, 1.0) + K["rule"])

    def _founders(self, wide: bool) -> Indices:
        count = 64 if wide else self._params.population // 2 - 1
        return np.append(-1, self._rng.permutation(self._usable)[:count])

    def _sample(self, res: Residuals) -> tuple[Rows, Residuals]:
        if len(res.packed) <= 1.5 * K["sample"]:
            return self._rows, res
        chosen, packed, noise = draw_sample(res.packed, K["sample"], self._rng.random())
        by_row = self._rows.by_row.take(chosen, axis=0)
        return Rows(np.ascontiguousarray(by_row.T), by_row), _with_totals(res._replace(packed=packed, noise=noise))


def _residuals(card: Scorecard, label: int, weight: float | None = None) -> Residuals:
    """For a new rule of `label`; with `weight`, the exact ones for a rule of that weight."""
    targets, chance = card.targets, card.probabilities[:, label]
    curvatures = chance * (1 - chance)
    gradients: Floats = np.empty((len(chance), 2))
    gradients[:, 0] = -chance if weight is None else -np.log1p(chance * np.expm1(weight))
    gradients[:, 1] = gradients[:, 0] + (1 if weight is None else weight)
    counts = np.column_stack((card.counts.sum(axis=1) - card.counts[:, label], card.counts[:, label]))
    unit = unit_for(gradients, curvatures, counts)
    packed = pack_rows(card.cells(), targets.y, targets.weights, label, gradients, curvatures, unit)
    return _with_totals(Residuals(packed, unit, 0.0, 0.0, targets.l2, 1.0, label, weight is not None))


def _with_totals(res: Residuals) -> Residuals:
    total = int(res.packed.sum())
    return res._replace(gradient=(total >> 32) * res.unit, curvature=max(total & 0xFFFFFFFF, 1) * res.unit)
