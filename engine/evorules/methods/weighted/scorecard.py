"""The rules so far, with their fitted weights. Every change gives a new scorecard, so a trial needs no undoing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from evorules.arrays import Bitset, Codes, Flags, Floats, Indices
from evorules.methods.weighted.caution import Caution
from evorules.methods.weighted.logistic import first_weight, fit_terms, weight_penalty, worth_of_rules
from evorules.methods.weighted.patterns import merge_cells, move_rows, overlaps, split_cells, tally
from evorules.methods.weighted.space import Genes

# Weights are printed to two decimals, and must be positive.
_LEAST_WEIGHT = 0.01
# Two rules that share a weight halve its penalty, so the fit would buy near copies if it could.
_NEAR_COPY = 0.8
_NEWTON_STEPS = 40

MANY_LABELS = 10
"""With more labels than this, fitting all weights again is what takes the time, so it is done sparingly."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule with its training rows. `thresholds` has, by slot, those that were refined past a bin's edge."""

    label: int
    genes: Genes
    thresholds: dict[int, float]
    matched: Bitset
    size: int
    price: float  # without the price of its length, which changes with the scorecard's caution


@dataclass(frozen=True, eq=False)
class Scorecard:
    """Rows that match the same rules share a cell. `active` is cells by rules; `counts` is cells by labels."""

    y: Codes
    row_weights: Floats
    caution: Caution
    rules: tuple[Candidate, ...]
    active: Flags
    counts: Floats
    cells: Callable[[], Codes]  # each row's cell; most trials are rejected before they need it
    terms: Floats  # the bases, then the weights
    loss: float  # the deviance, plus the penalty on the weights
    probabilities: Floats

    @staticmethod
    def empty(y: Codes, row_weights: Floats, caution: Caution) -> "Scorecard":
        counts = np.bincount(y, row_weights)[None, :].astype(np.float64)
        cells, bases, active = np.zeros(len(y), np.int32), np.log(counts[0]), np.empty((1, 0), np.bool_)
        start = Scorecard(y, row_weights, caution, (), active, counts, lambda: cells, bases, math.inf, counts)
        return start._fitted(terms=bases - bases.mean())

    @property
    def bases(self) -> Floats:
        return self.terms[: self.counts.shape[1]]

    @property
    def weights(self) -> Floats:
        return self.terms[self.counts.shape[1] :]

    @cached_property
    def labels(self) -> Indices:
        return np.array([rule.label for rule in self.rules], np.int64)

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    @property
    def deviance(self) -> float:
        return self.loss - sum(weight_penalty(weight, self.caution.l2) for weight in self.weights.tolist())

    @cached_property
    def cost(self) -> float:
        """What the learner minimises: the loss, plus the price of every condition."""
        return self.loss + sum(map(self._price, self.rules))

    @property
    def flawless(self) -> bool:
        """Whether every training row gets its label."""
        best = self.probabilities.argmax(axis=1)
        return bool(np.count_nonzero(self.counts) == np.count_nonzero(self.counts[np.arange(len(best)), best]))

    def weakest(self) -> list[int]:
        """The rules' positions, from the one that seems to earn least over its price."""
        worth = worth_of_rules(self.active, self.counts, self.labels, self.terms, self.caution.l2, self.probabilities)
        return sorted(range(len(self.rules)), key=lambda at: worth[at] - self._price(self.rules[at]))

    def with_caution(self, caution: Caution) -> "Scorecard":
        return replace(self, caution=caution)._fitted(self.terms.copy())

    def adding(self, rule: Candidate, weight: float | None = None) -> "Scorecard | None":
        """With one more rule, last, whose weight is fitted from `weight` on; None if it is not fit to be read."""
        inside, cells = np.zeros_like(self.counts), self.cells()
        tally(cells, self.y, self.row_weights, rule.matched, inside)
        if overlaps(self.active, self.counts, self.labels, inside, rule.label) > _NEAR_COPY:
            return None
        # A rule that only corrects others, and whose label is no commoner in its rows, cannot be defended alone.
        if inside[:, rule.label].sum() * self.counts.sum() <= self.counts[:, rule.label].sum() * inside.sum():
            return None
        if weight is None:
            weight = first_weight(inside, self.probabilities, rule.label, self.caution.l2)
        active, counts, moves = split_cells(self.active, self.counts, inside)
        moved = cache(lambda: move_rows(cells, moves, rule.matched))
        grown = replace(self, rules=(*self.rules, rule), active=active, counts=counts, cells=moved)
        return grown._fitted(np.append(self.terms, weight), 1 if len(self.bases) > MANY_LABELS else _NEWTON_STEPS)

    def dropping(self, position: int) -> "Scorecard":
        rest = self._without(position)
        return rest._fitted(rest.terms)

    def exchanging(self, position: int, rule: Candidate) -> "Scorecard | None":
        """With `rule`, last, in place of another, and starting from that one's weight."""
        return self._without(position).adding(rule, float(self.weights[position]))

    def _without(self, position: int) -> "Scorecard":
        """Not yet fitted: its loss and probabilities are stale."""
        active, counts, merged = merge_cells(self.active, self.counts, position)
        cells, rules = self.cells(), self.rules[:position] + self.rules[position + 1 :]
        terms, moved = np.delete(self.terms, len(self.bases) + position), cache(lambda: merged.take(cells))
        return replace(self, rules=rules, active=active, counts=counts, cells=moved, terms=terms)

    def _price(self, rule: Candidate) -> float:
        return rule.price + self.caution.length_price * (rule.size - 1)

    def _fitted(self, terms: Floats, steps: int = _NEWTON_STEPS) -> "Scorecard":
        """A rule whose weight comes out as nothing, or less, is dropped."""
        loss, probabilities = fit_terms(self.active, self.counts, self.labels, terms, self.caution.l2, steps)
        card = replace(self, terms=terms, loss=loss, probabilities=probabilities)
        if card.rules and card.weights.min() < _LEAST_WEIGHT:
            return card.dropping(int(card.weights.argmin()))
        return card
