"""All that is kept of some rows: whole numbers, so that they add up exactly. Training, jobs and calls share them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from pydantic import BaseModel

from evorules.arrays import Codes, Flags, Indices
from evorules.evaluation.patterns import held_in_parts, rule_counts
from evorules.monitoring.histograms import Histogram, added
from evorules.rules.checks import edges
from evorules.scoring.features import Columns, with_features
from evorules.scoring.lowering import Program
from evorules.scoring.scorer import Decisions, decide
from evorules.tables.values.columns import CategorySpec, Column, DateSpec

Edges = Mapping[str, Sequence[float]]

SCORE_STEP = 0.05
"""Scores are counted on a fixed grid of the log-odds, so that no reference is needed to count them."""
_FARTHEST_STEP = 300
_MILLION = 1_000_000


class Counts(BaseModel, frozen=True):
    """Rows count without weights. What is not known is left out, and what is known to be 0 is there."""

    rows: int = 0
    columns: dict[str, Histogram] = {}  # and features. Of a date there is only whether it is missing
    matched: dict[str, int] = {}  # by rule id
    further_steps: dict[str, int] = {}  # by the id of a rule with steps: how often it counted beyond its first
    overridden: dict[str, int] = {}  # by override id: the rows that it matches
    predicted: dict[str, int] = {}  # by label
    bands: dict[str, int] = {}
    scores: dict[int, int] = {}  # by the number of whole SCORE_STEPs in the log-odds
    expected_errors: int | None = None  # in millionths of a row
    actual: dict[str, int] = {}  # by label
    labelled: dict[str, int] = {}  # by rule id: the rows with a label for which it counted
    correct: dict[str, int] = {}  # by rule id: those of them that have its label
    expected_correct: dict[str, int] = {}  # by rule id: what `correct` is if the probabilities are right, in millionths
    predicted_of_labelled: dict[str, int] = {}  # by label

    @property
    def expected_error(self) -> float | None:
        """The share of wrong labels, if the probabilities are right."""
        return self.expected_errors / _MILLION / self.rows if self.expected_errors is not None and self.rows else None

    def expected_precision(self, rule: str) -> float | None:
        """A rule's precision on the labelled rows, if the probabilities are right."""
        return self.expected_correct[rule] / _MILLION / self.labelled[rule] if rule in self.expected_correct else None

    def __add__(self, other: "Counts") -> "Counts":
        """Adds the counts of two sets of rows. Both must be of one rule set."""
        if not (self.rows and other.rows):
            return self if self.rows else other
        total: dict[str, Any] = {name: added([getattr(self, name), getattr(other, name)]) for name in _BY_KEY}
        if self.expected_errors is not None:
            total["expected_errors"] = self.expected_errors + (other.expected_errors or 0)
        columns = {name: own + other.columns[name] for name, own in self.columns.items() if name in other.columns}
        return Counts.model_construct(rows=self.rows + other.rows, columns=columns, **total)


_BY_KEY = Counts.model_fields.keys() - {"rows", "columns", "expected_errors"}


def thresholds(program: Program, further: Edges) -> dict[str, list[float]]:
    """The edges of each column's bins: the rules' own thresholds and the further ones."""
    found = defaultdict(set, {name: set(own) for name, own in further.items()})
    for by_column in program.tested:
        for name, tests in by_column.items():
            found[name].update(edges(tests))
    return {name: sorted(own) for name, own in found.items()}


def count(program: Program, columns: Columns, rows: int, bins: Edges, y: Codes | None = None) -> Counts:
    """Counts the values of these rows, and the decisions that they get.

    `y` has positions among the program's labels: past them for another label, and negative for none.
    """
    read = watched(program, columns)
    parts = (
        count_decisions(decide(program, held), None, None if y is None else y[part])
        for part, held in held_in_parts(program, read, rows)
    )
    histograms = {name: Histogram.of(column, bins.get(name, ())) for name, column in read.items()}
    for spec in program.inputs:
        if isinstance(spec, CategorySpec):
            histograms[spec.name] = histograms[spec.name].listing(spec.values)
        elif isinstance(spec, DateSpec) and (gaps := _gaps(spec.name, program, read)) is not None:
            histograms[spec.name] = Histogram(numbers=(rows - gaps,), missing=gaps)
    return reduce(add, parts).model_copy(update={"columns": histograms})


def watched(program: Program, columns: Columns) -> dict[str, Column]:
    """The program's inputs but for dates, which always move on, and then its features."""
    names = [each.name for each in (*program.inputs, *program.features) if not isinstance(each, DateSpec)]
    every = with_features(program.features, columns)
    return {name: every[name] for name in names}


def count_decisions(decisions: Decisions, times: Indices | None, y: Codes | None = None) -> Counts:
    """Returns all counts but the columns' histograms. Each decision stands for as many rows as `times` says, or one."""
    program, each = decisions.program, np.ones(len(decisions.labels), np.int64) if times is None else times

    def by_name(names: Sequence[str], flags: Flags) -> dict[str, int]:
        return dict(zip(names, (flags.sum(axis=1) if times is None else flags @ times).tolist(), strict=True))

    def by_position(names: Sequence[str], found: Indices | Codes) -> dict[str, int]:
        counts = np.bincount(found, times if len(found) else None, minlength=len(names))
        return dict(zip(names, counts.astype(np.int64).tolist(), strict=False))

    further: dict[str, int] = {}
    for at, term in enumerate(program.terms):
        if at != program.first_terms[term.rule]:
            name = program.rule_ids[term.rule]
            further[name] = further.get(name, 0) + int(each[decisions.held[at]].sum())
    found: dict[str, Any] = {
        "matched": by_name(program.rule_ids, decisions.matches),
        "overridden": by_name([ruling.id for ruling in program.rulings], decisions.held[len(program.terms) :]),
        "predicted": by_position(program.labels, decisions.labels),
        "bands": by_position(program.bands, decisions.bands),
    }
    if program.calibrated:
        right = np.take_along_axis(decisions.shares, decisions.labels[:, None], axis=1)[:, 0]
        found["expected_errors"] = int(np.rint((1 - right) * _MILLION).astype(np.int64) @ each)
    if scale := program.scale:
        steps = np.floor((scale.intercept + decisions.leads / scale.units) / SCORE_STEP + 1e-9)
        counts = np.bincount(steps.clip(-_FARTHEST_STEP, _FARTHEST_STEP).astype(np.int64) + _FARTHEST_STEP, times)
        found["scores"] = {at - _FARTHEST_STEP: int(counts[at]) for at in np.flatnonzero(counts).tolist()}
    if y is not None:
        by_rule = rule_counts(decisions, y)[1].T.tolist()
        found["actual"] = by_position(program.labels, y[y >= 0])
        found["labelled"], found["correct"] = (dict(zip(program.rule_ids, own, strict=True)) for own in by_rule[1:])
        found["predicted_of_labelled"] = by_position(program.labels, decisions.labels[y >= 0])
        if program.calibrated:
            chances = np.rint(decisions.shares.T * _MILLION).astype(np.int64) * (y >= 0)
            own = zip(program.rule_ids, program.first_terms, decisions.matches, strict=True)
            found["expected_correct"] = {rule: int(chances[program.terms[at].label] @ rows) for rule, at, rows in own}
    return Counts.model_construct(rows=int(each.sum()), further_steps=further, **found)


def _gaps(date: str, program: Program, read: Mapping[str, Column]) -> int | None:
    """How often a date is missing, which a feature of it alone tells."""
    alone = (read[feature.name] for feature in program.features if feature.of == (date,))
    return next((int(column.missing().sum()) for column in alone), None)
