"""Runs a lowered rule set on whole columns: which terms hold, and what follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Flags, Floats, Indices
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns, with_features
from evorules.scoring.lowering import Program, Tests, lower

DecidedBy = Literal["rules", "tie", "default", "override"]
DECIDED_BY: tuple[DecidedBy, ...] = get_args(DecidedBy)


@dataclass(frozen=True, eq=False)
class Decisions:
    """What a rule set says of some rows. Labels and bands are positions.

    `scores` (rows by labels) are without costs: bases plus weights, or votes. `shares` are the probabilities,
    or else the shares of the votes, which are equal where no rule matches. Overrides change neither.
    """

    program: Program
    held: Flags  # terms, then overrides, then any tests for the reasons, by rows
    labels: Indices
    scores: Floats
    shares: Floats
    decided_by: Indices  # positions in DECIDED_BY
    leads: Indices  # on the program's scale; 0 without one
    bands: Indices  # 0 without bands
    overrides: Indices  # the one that decided, or -1

    @cached_property
    def matches(self) -> Flags:
        """Rules by rows."""
        return self.held[self.program.first_terms]

    @cached_property
    def counted(self) -> Flags:
        """The matches, but in an ordered list only each row's first."""
        return self.matches & (self.matches.cumsum(axis=0) == 1) if self.program.exclusive else self.matches

    @cached_property
    def steps(self) -> NDArray[np.uint8]:
        """Rules by rows: how many of its steps a row passes, which without steps is 0 or 1."""
        return np.add.reduceat(self.held[: len(self.program.terms)], self.program.first_terms, dtype=np.uint8)

    def score(self, row: int) -> float | None:
        """Returns a row's points, or else its log-odds of `positive`. It is None without two labels and weights."""
        return self.program.scale.score(int(self.leads[row])) if self.program.scale else None

    def band(self, row: int) -> str | None:
        return self.program.bands[self.bands[row]] if self.program.bands else None


def predict(rule_set: RuleSet, columns: Columns, rows: int) -> Decisions:
    """Returns each row's decision. `columns` has each column that the rules use, in the type that they give it.

    Categories are compared by their text, so a column may list more values than the rule set does. A row that
    an override would refuse is taken not to match it: `findings.refusals` tells which rows those are.
    """
    program = lower(rule_set)
    return decide(program, holding(program, columns, rows))


def holding(program: Program, columns: Columns, rows: int, asked: Sequence[Tests] | None = None) -> Flags:
    """Tests by rows: those that are `asked` for, or else the program's terms and then its overrides."""
    asked = program.tested if asked is None else asked
    held, tested = np.ones((len(asked), rows), np.bool_), with_features(program.features, columns)
    for flags, by_column in zip(held, asked, strict=True):
        for name, tests in by_column.items():
            for test in tests:
                flags &= test.passes(tested[name])
    return held


def decide(program: Program, held: Flags) -> Decisions:
    rows, terms = held.shape[1], len(program.terms)
    counted, unmatched = held[:terms], ~held[:terms].any(axis=0)
    if program.exclusive:
        counted = counted.copy()
        counted[1:] &= ~np.logical_or.accumulate(counted[:-1])
    points = np.empty((len(program.totals), rows), np.int64)
    for own, total, (positions, worths) in zip(points, program.totals, program.terms_by_label, strict=True):
        own[:] = total.base + np.einsum("t,tr->r", worths, counted[positions])
    with_costs = points + np.array([[total.cost] for total in program.totals])
    leading = with_costs == with_costs.max(axis=0)
    labels = leading.argmax(axis=0)
    if program.fallback is not None:
        labels[unmatched] = program.fallback
    decided_by = np.where(unmatched, DECIDED_BY.index("default"), leading.sum(axis=0) > 1)
    scores = points / program.per_score + np.array([[total.offset] for total in program.totals])
    shares = np.exp(scores - scores.max(axis=0)) if program.calibrated else scores + unmatched

    scale = program.scale
    leads = points[scale.positive] - points[1 - scale.positive] if scale else np.zeros(rows, np.int64)
    bands = np.searchsorted(np.array(program.band_leads, np.int64), leads, side="right")
    overrides = _deciding_overrides(program, held)
    for at in np.unique(overrides[overrides >= 0]).tolist() if program.rulings else ():
        ruling, ruled = program.rulings[at], overrides == at
        beyond = bands > ruling.band if ruling.raises else bands < ruling.band
        # Where the score alone gives that label and goes further, the override changes nothing.
        decided_by[ruled & ~(beyond & (labels == ruling.label))] = DECIDED_BY.index("override")
        labels[ruled], bands[ruled & ~beyond] = ruling.label, ruling.band
    shares /= shares.sum(axis=0)
    return Decisions(program, held, labels, scores.T, shares.T, decided_by, leads, bands, overrides)


def _deciding_overrides(program: Program, held: Flags) -> Indices:
    """Returns for each row the position of the override that decides it, or -1.

    That is the one that goes furthest, of those that match and have the label of the first to match.
    """
    labels, deciding = np.full((2, held.shape[1]), -1)
    for ruling in reversed(program.rulings):
        labels[held[ruling.term]] = ruling.label
    for ruling in reversed(program.by_reach):
        deciding[held[ruling.term] & (labels == ruling.label)] = ruling.term - len(program.terms)
    return np.asarray(deciding)
