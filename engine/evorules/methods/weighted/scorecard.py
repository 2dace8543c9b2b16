"""The rules so far, with their fitted weights. Every change gives a new scorecard, so a trial needs no undoing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evorules.arrays import Codes, Floats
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
from evorules.methods.weighted.prices import Restraint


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

    def adding(self, rule: Candidate) -> tuple["Sheet", Codes]:
        """Also gives the pattern here that each new one is part of."""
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
    restraint: Restraint
    terms: Floats  # the bases, then the weights
    probabilities: Floats  # labels by patterns
    loss: float  # the deviance, plus the penalty on the weights
    cost: float  # what the learner minimises: the loss, plus the price of every condition

    @staticmethod
    def fitted(sheet: Sheet, restraint: Restraint, start: Floats | None = None) -> "Scorecard":
        """From the terms `start` on. A rule whose weight comes out as nothing, or less, is dropped unless locked."""
        if start is None:
            start = np.append(np.log(sheet.design.counts.sum(axis=1)), np.zeros(len(sheet.rules)))
        terms = start.copy()
        loss, probabilities, weak = fit_terms(sheet.design, terms, restraint.penalty)
        cost = loss + sum([restraint.price_of(rule.price, rule.further_conditions) for rule in sheet.rules])
        stepped = {rule.sole_column for rule in sheet.rules if rule.most_times > 1} - {None}
        cost += restraint.repeat_price * (sum([rule.sole_column in stepped for rule in sheet.rules]) - len(stepped))
        card = Scorecard(sheet, restraint, terms, probabilities, loss, cost)
        return card.dropping(*np.flatnonzero(card.weights < LEAST_WEIGHT).tolist()) if weak else card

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
        return self.loss - sum(weight_penalty(weight, self.restraint.penalty) for weight in scaled.tolist())

    @property
    def flawless(self) -> bool:
        """Whether every training row gets its label."""
        counts = self.sheet.design.counts
        pure = np.count_nonzero(counts) == counts.shape[1]
        return bool(pure and (self.probabilities.argmax(axis=0) == counts.argmax(axis=0)).all())

    def worth(self) -> Floats:
        """An estimate of the loss that each rule saves."""
        return worth_of_rules(self.sheet.design, self.terms, self.restraint.penalty, self.probabilities)

    def earnings(self) -> Floats:
        """An estimate of what each rule saves beyond its price. A locked rule's is infinite."""
        prices = [self.restraint.price_of(rule.price, rule.further_conditions) for rule in self.rules]
        return np.where(self.sheet.design.locked, math.inf, self.worth() - prices)

    def weakest(self) -> list[int]:
        """The positions of the rules that may go, from the one that seems to earn least."""
        return [at for at in np.argsort(self.earnings(), kind="stable").tolist() if not self.rules[at].locked]

    def restrained(self, restraint: Restraint) -> "Scorecard":
        return Scorecard.fitted(self.sheet, restraint, self.terms)

    def discounted(self, share: float, most: float) -> "Scorecard":
        """With each found rule's weight held back by the part of its worth that is `share` of its price, or `most`."""
        design, penalty = self.sheet.design, self.restraint.penalty
        worth = np.maximum(self.worth(), 1e-9)
        prices = [
            0 if rule.given else self.restraint.price_of(rule.price, rule.further_conditions) for rule in self.rules
        ]
        lost = np.minimum(share * np.array(prices) / worth, most)
        # The further L2 that would do so to each rule alone. A released weight is beyond doubt.
        further = lost / (1 - lost) * worth / self.weights**2
        further[(penalty.l2 - penalty.least_l2) * (self.weights * design.scales) ** 2 > penalty.release_price] = 0
        scales = np.sqrt(design.scales**2 + further / penalty.l2).tolist()
        rules = tuple(replace(rule, scale=scale) for rule, scale in zip(self.rules, scales, strict=True))
        sheet = replace(self.sheet, rules=rules, design=_design(rules, design.times, design.counts))
        return Scorecard.fitted(sheet, self.restraint, self.terms * np.append(np.ones(len(self.bases)), 1 - lost))

    def adding(self, rule: Candidate) -> "Scorecard | None":
        """With one more rule, last; None if that is not fit to be read."""
        sheet, parents = self.sheet.adding(rule)
        weight = first_weight(sheet.design, self.probabilities[rule.label], parents, self.restraint.penalty)
        return self._if_readable(sheet, np.concatenate((self.terms, [weight])))

    def dropping(self, *positions: int) -> "Scorecard":
        kept = [at for at in range(len(self.rules)) if at not in positions]
        start = np.concatenate((self.bases, self.weights[kept]))
        return Scorecard.fitted(self.sheet.keeping(kept), self.restraint, start)

    def exchanging(self, position: int, rule: Candidate) -> "Scorecard | None":
        """With `rule`, last, in place of another, whose weight it starts from; for another label, its opposite."""
        kept, old = [at for at in range(len(self.rules)) if at != position], self.rules[position]
        start = np.concatenate((self.bases, self.weights[[*kept, position]]))
        start[old.label] += start[-1] * old.most_times * (rule.label != old.label)
        return self._if_readable(self.sheet.keeping(kept).adding(rule)[0], start)

    def _if_readable(self, sheet: Sheet, start: Floats) -> "Scorecard | None":
        design, most = sheet.design, sheet.rules[-1].most_times
        limits = np.array([self.restraint.near_copy[max(rule.most_times, most) > 1] for rule in sheet.rules])
        if readable(design.times, design.counts, design.labels, limits):
            return Scorecard.fitted(sheet, self.restraint, start)
        return None


def _design(rules: Sequence[Candidate], times: Times, counts: Floats) -> Design:
    labels, scales = np.array([rule.label for rule in rules], np.int64), np.array([rule.scale for rule in rules])
    return Design(times, counts, labels, scales, np.array([rule.locked for rule in rules], np.bool_))
