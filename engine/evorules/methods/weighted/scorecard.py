"""The rules so far, with their fitted weights. Every change gives a new scorecard, so a trial needs no undoing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from evorules.arrays import Bitset, Codes, Flags, Floats, Indices
from evorules.methods.weighted.logistic import fit_weights, move_rows, split_cells, tally
from evorules.methods.weighted.space import Genes

# Weights are printed to two decimals, and must be positive.
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule with its training rows. `thresholds` has, by slot, those that were refined past a bin's edge."""

    label: int
    genes: Genes
    thresholds: dict[int, float]
    matched: Bitset
    price: float


@dataclass(frozen=True, eq=False)
class Targets:
    y: Codes
    weights: Floats
    labels: int
    l2: float


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Rows that match the same rules share a cell. `active` is cells by rules; `counts` is cells by labels."""

    targets: Targets
    rules: tuple[Candidate, ...]
    active: Flags
    counts: Floats
    cells: Callable[[], Codes]  # each row's cell; most trials are rejected before they need it
    terms: Floats  # the bases, then the weights
    loss: float
    probabilities: Floats

    @staticmethod
    def empty(targets: Targets) -> "Scorecard":
        counts = np.bincount(targets.y, targets.weights, targets.labels)[None, :].astype(np.float64)
        cells, bases = np.zeros(len(targets.y), np.int32), np.log(counts[0])
        return _fitted(targets, (), np.empty((1, 0), np.bool_), counts, lambda: cells, bases - bases.mean())

    @property
    def weights(self) -> Floats:
        return self.terms[self.targets.labels :]

    @property
    def cost(self) -> float:
        """What the learner minimises: the penalised deviance, plus the price of every condition."""
        return self.loss + sum(rule.price for rule in self.rules)

    @property
    def flawless(self) -> bool:
        """Whether every training row gets its label."""
        best = self.probabilities.argmax(axis=1)
        return np.count_nonzero(self.counts) == np.count_nonzero(self.counts[np.arange(len(best)), best])

    def adding(self, rule: Candidate, weight: float = 0.0) -> "Scorecard":
        """With one more rule, last, whose weight is fitted from `weight` on."""
        inside, cells = np.zeros_like(self.counts), self.cells()
        tally(cells, self.targets.y, self.targets.weights, rule.matched, inside)
        active, counts, moves = split_cells(self.active, self.counts, inside)
        moved = cache(lambda: move_rows(cells, moves, rule.matched))
        terms = np.append(self.terms, weight)
        return _fitted(self.targets, (*self.rules, rule), active, counts, moved, terms)

    def dropping(self, position: int, *, refit: bool = True) -> "Scorecard":
        kept = np.arange(len(self.rules)) != position
        active, merged = _distinct(self.active[:, kept])
        counts = np.zeros((len(active), self.targets.labels))
        np.add.at(counts, merged, self.counts)
        cells = self.cells()
        rules = self.rules[:position] + self.rules[position + 1 :]
        terms = np.concatenate((self.terms[: self.targets.labels], self.weights[kept]))
        moved = cache(lambda: merged.take(cells))
        if refit:
            return _fitted(self.targets, rules, active, counts, moved, terms)
        from evorules.methods.weighted.logistic import penalised_deviance
        probabilities = np.empty_like(counts)
        loss = penalised_deviance(active, counts, _labels(rules), terms, self.targets.l2, probabilities)
        return Scorecard(self.targets, rules, active, counts, moved, terms, loss, probabilities)


def _labels(rules: tuple[Candidate, ...]) -> Indices:
    return np.array([rule.label for rule in rules], np.int64)


def _fitted(
    targets: Targets, rules: tuple[Candidate, ...], active: Flags, counts: Floats, cells: Callable[[], Codes], terms: Floats
) -> Scorecard:
    """A rule whose weight comes out as nothing, or less, is dropped."""
    loss, probabilities = fit_weights(active, counts, _labels(rules), terms, targets.l2)
    card = Scorecard(targets, rules, active, counts, cells, terms, loss, probabilities)
    if rules and card.weights.min() < _LEAST_WEIGHT:
        return card.dropping(int(card.weights.argmin()))
    return card


def _distinct(active: Flags) -> tuple[Flags, Codes]:
    """The distinct rows, and where each row is among them."""
    if active.shape[1] < 63:
        keys = active @ (1 << np.arange(active.shape[1]))
    else:
        packed = np.ascontiguousarray(np.packbits(active, axis=1))
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return np.ascontiguousarray(active[first]), position.astype(np.int32)
