"""The three policies: from the rules that match a row to its label."""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.rules.rule_set import RuleSet, thousandths

DECIDED_BY = ("rules", "tie", "default")


@dataclass(frozen=True, eq=False)
class Decisions:
    """What a rule set says of some rows. Labels are positions in its `labels`.

    `scores` (rows by labels) are without costs: bases plus weights, or votes. `shares` are the probabilities
    of `weighted`, or else the shares of the votes, which are equal where no rule matches.
    """

    matches: Flags  # rules by rows
    labels: Indices
    scores: Floats
    shares: Floats
    decided_by: Indices  # positions in DECIDED_BY


class Ballot:
    """A rule set's policy, as arrays."""

    def __init__(self, rule_set: RuleSet) -> None:
        position = {label: at for at, label in enumerate(rule_set.labels)}
        self._policy = rule_set.policy
        self._fallback = position[rule_set.fallback]
        self._labels = [position[rule.label] for rule in rule_set.rules]
        self._points = [np.int64(thousandths(rule.weight or 1.0)) for rule in rule_set.rules]
        self._base = np.array(rule_set.base_points(), np.int64)[:, None]
        self._costs = np.array(rule_set.cost_points(), np.int64)[:, None]

    def decide(self, matches: Flags) -> Decisions:
        points = np.repeat(self._base, matches.shape[1], axis=1)
        unmatched = np.ones(matches.shape[1], np.bool_)
        for rule in np.flatnonzero(matches.any(axis=1)).tolist():
            matched, label, worth = matches[rule], self._labels[rule], self._points[rule]
            points[label] += worth * (matched & unmatched if self._policy == "first_match" else matched)
            unmatched &= ~matched
        totals = points + self._costs
        leading = totals == totals.max(axis=0)
        labels = leading.argmax(axis=0)
        decided_by = np.where(unmatched, 2, leading.sum(axis=0) > 1)
        scores = points / 1000
        if self._policy == "weighted":
            shares = np.exp(scores - scores.max(axis=0))
        else:
            labels[unmatched] = self._fallback
            shares = scores + unmatched
        return Decisions(matches, labels, scores.T, (shares / shares.sum(axis=0)).T, decided_by)
