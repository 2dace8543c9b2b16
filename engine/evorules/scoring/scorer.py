"""Runs a lowered rule set on whole columns: which terms hold, and what follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import Program, lower
from evorules.tables.values.columns import Column

DecidedBy = Literal["rules", "tie", "default"]
DECIDED_BY: tuple[DecidedBy, ...] = ("rules", "tie", "default")


@dataclass(frozen=True, eq=False)
class Decisions:
    """What a rule set says of some rows. Labels are positions in its `labels`.

    `scores` (rows by labels) are without costs: bases plus weights, or votes. `shares` are the probabilities,
    or else the shares of the votes, which are equal where no rule matches.
    """

    matches: Flags  # rules by rows
    counted: Flags  # the same, but in an ordered list only a row's first match
    labels: Indices
    scores: Floats
    shares: Floats
    decided_by: Indices  # positions in DECIDED_BY


def predict(rule_set: RuleSet, columns: Mapping[str, Column], rows: int) -> Decisions:
    """`columns` has each column that the rules use, with the type that the rule set gives it.

    Categories are compared by their text, so a column may list more values than the rule set does.
    """
    program = lower(rule_set)
    return decide(program, holding(program, columns, rows))


def holding(program: Program, columns: Mapping[str, Column], rows: int) -> Flags:
    """Terms by rows."""
    held = np.ones((len(program.terms), rows), np.bool_)
    for flags, term in zip(held, program.terms, strict=True):
        for test in term.tests:
            flags &= test.passes(columns[test.column])
    return held


def decide(program: Program, held: Flags) -> Decisions:
    unmatched, counted = np.ones(held.shape[1], np.bool_), held.copy() if program.exclusive else held
    points = np.repeat(np.array([[total.base] for total in program.totals], np.int64), held.shape[1], axis=1)
    for at in np.flatnonzero(held.any(axis=1)).tolist():
        if program.exclusive:
            counted[at] &= unmatched
        points[program.terms[at].label] += np.int64(program.terms[at].points) * counted[at]
        unmatched &= ~held[at]
    with_costs = points + np.array([[total.cost] for total in program.totals])
    leading = with_costs == with_costs.max(axis=0)
    labels = leading.argmax(axis=0)
    if program.fallback is not None:
        labels[unmatched] = program.fallback
    scores = points / program.per_score
    shares = np.exp(scores - scores.max(axis=0)) if program.calibrated else scores + unmatched
    decided_by = np.where(unmatched, 2, leading.sum(axis=0) > 1)
    return Decisions(held, counted, labels, scores.T, (shares / shares.sum(axis=0)).T, decided_by)
