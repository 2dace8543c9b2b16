"""The rules so far, with their fitted weights. Every change gives a new scorecard, so a trial needs no undoing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evorules.arrays import Codes, Floats, totals_of
from evorules.methods.weighted.candidates import Candidate
from evorules.methods.weighted.logistic import (
    LEAST_WEIGHT,
    Design,
    first_weight,
    fit_terms,
    weight_penalty,
    worth_of_rules,
)
from evorules.methods.weighted.patterns import Times, distinct_patterns, readable, split_patterns
from evorules.methods.weighted.penalties import Regularisation


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rules and the patterns into which they group the rows, before any weight is fitted."""

    y: Codes
    row_weights: Floats
    rules: tuple[Candidate, ...]
    patterns: Codes  # each row's
    design: Design

    @staticmethod
    def of(y: Codes, row_weights: Floats, rules: Sequence[Candidate]) -> "Sheet":
        by_row = np.array([rule.times for rule in rules], np.uint8).reshape(len(rules), len(y))
        patterns, firsts = distinct_patterns(by_row)
        labels = int(y.max()) + 1
        counts = np.bincount(y * np.intp(len(firsts)) + patterns, row_weights, labels * len(firsts))
        design = _design(rules, by_row.take(firsts, axis=1), counts.reshape(labels, -1).astype(np.float64))
        return Sheet(y, row_weights, tuple(rules), patterns, design)

    def against(self, target: Floats) -> "Sheet":
        """Returns the sheet with each row's weight shared among the labels as in `target`, which is labels by rows."""
        counts = np.array([totals_of(self.patterns, own * self.row_weights) for own in target])
        return replace(self, design=self.design._replace(counts=counts))

    def adding(self, rule: Candidate) -> tuple["Sheet", Codes]:
        """Returns the sheet with one more rule, and for each of its patterns the pattern here that it is part of."""
        rules, labels = (*self.rules, rule), len(self.design.counts)
        patterns, times, counts, parents = split_patterns(
            self.patterns, self.design.times, self.y, self.row_weights, labels, rule.times, rule.most_times
        )
        return Sheet(self.y, self.row_weights, rules, patterns, _design(rules, times, counts)), parents

    def keeping(self, positions: list[int]) -> "Sheet":
        rules, times = tuple(self.rules[at] for at in positions), self.design.times[positions]
        merged, firsts = distinct_patterns(times)
        counts = np.array([np.bincount(merged, of_label) for of_label in self.design.counts], np.float64)
        design = _design(rules, times.take(firsts, axis=1), counts)
        return Sheet(self.y, self.row_weights, rules, merged.take(self.patterns), design)


@dataclass(frozen=True, eq=False)
class Scorecard:
    sheet: Sheet
    regularisation: Regularisation
    terms: Floats  # the bases, then the weights
    probabilities: Floats  # labels by patterns
    loss: float  # the deviance, plus the penalty on the weights
    cost: float  # what the learner minimises: the loss, plus the price of every condition

    @staticmethod
    def fitted(sheet: Sheet, regularisation: Regularisation, start: Floats | None = None) -> "Scorecard":
        """Fits the terms, from `start` on. A rule whose weight comes to nothing or less is dropped, unless locked."""
        if start is None:
            start = np.append(np.log(sheet.design.counts.sum(axis=1)), np.zeros(len(sheet.rules)))
        terms = start.copy()
        loss, probabilities = fit_terms(sheet.design, terms, regularisation.penalty)
        cost = loss + sum([regularisation.price_of(rule.price, rule.further_conditions) for rule in sheet.rules])
        card = Scorecard(sheet, regularisation, terms, probabilities, loss, cost)
        weak = np.flatnonzero((card.weights < LEAST_WEIGHT) & ~sheet.design.locked).tolist()
        return card.dropping(*weak) if weak else card

    @property
    def rules(self) -> tuple[Candidate, ...]:
        return self.sheet.rules

    @property
    def bases(self) -> Floats:
        return self.terms[: len(self.probabilities)]

    @property
    def weights(self) -> Floats:
        return self.terms[len(self.probabilities) :]

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    @property
    def deviance(self) -> float:
        scaled = self.weights * self.sheet.design.scales
        return self.loss - sum(weight_penalty(weight, self.regularisation.penalty) for weight in scaled.tolist())

    @property
    def flawless(self) -> bool:
        """Whether every training row gets its label."""
        counts = self.sheet.design.counts
        pure = np.count_nonzero(counts) == counts.shape[1]
        return bool(pure and (self.probabilities.argmax(axis=0) == counts.argmax(axis=0)).all())

    def worth(self) -> Floats:
        """Returns an estimate of the loss that each rule saves."""
        return worth_of_rules(self.sheet.design, self.terms, self.regularisation.penalty, self.probabilities)

    def earnings(self) -> Floats:
        """Returns an estimate of what each rule saves beyond its price. A locked rule's is infinite."""
        prices = [self.regularisation.price_of(rule.price, rule.further_conditions) for rule in self.rules]
        return np.where(self.sheet.design.locked, math.inf, self.worth() - prices)

    def weakest(self) -> list[int]:
        """Returns the positions of the rules that may go, from the one that seems to earn least."""
        if self.sheet.design.locked.all():
            return []
        return [at for at in np.argsort(self.earnings(), kind="stable").tolist() if not self.rules[at].locked]

    def regularised(self, regularisation: Regularisation) -> "Scorecard":
        return Scorecard.fitted(self.sheet, regularisation, self.terms)

    def adding(self, rule: Candidate) -> "Scorecard | None":
        """Returns the scorecard with one more rule, last.

        It is None if that speaks against its label or repeats one.
        """
        sheet, parents = self.sheet.adding(rule)
        weight = first_weight(sheet.design, self.probabilities[rule.label], parents, self.regularisation.penalty)
        return self._if_readable(sheet, np.concatenate((self.terms, [weight])))

    def dropping(self, *positions: int) -> "Scorecard":
        kept = [at for at in range(len(self.rules)) if at not in positions]
        start = np.concatenate((self.bases, self.weights[kept]))
        return Scorecard.fitted(self.sheet.keeping(kept), self.regularisation, start)

    def exchanging(self, position: int, rule: Candidate) -> "Scorecard | None":
        """Returns the scorecard with `rule`, last, in place of another of its label, whose weight it starts from."""
        kept = [at for at in range(len(self.rules)) if at != position]
        start = np.concatenate((self.bases, self.weights[[*kept, position]]))
        return self._if_readable(self.sheet.keeping(kept).adding(rule)[0], start)

    def _if_readable(self, sheet: Sheet, start: Floats) -> "Scorecard | None":
        design, most = sheet.design, sheet.rules[-1].most_times
        limits = np.array([self.regularisation.near_copy[max(rule.most_times, most) > 1] for rule in sheet.rules])
        if readable(design.times, design.counts, design.labels, limits):
            return Scorecard.fitted(sheet, self.regularisation, start)
        return None


def _design(rules: Sequence[Candidate], times: Times, counts: Floats) -> Design:
    labels, scales = np.array([rule.label for rule in rules], np.int64), np.array([rule.scale for rule in rules])
    return Design(times, counts, labels, scales, np.array([rule.locked for rule in rules], np.bool_))
