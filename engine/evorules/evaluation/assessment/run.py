"""Predicts a dataset with a stored rule set, and gathers the figures."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evorules.arrays import Codes, Flags, Indices
from evorules.evaluation.assessment.checks import check_assessment
from evorules.evaluation.assessment.comparison import compare
from evorules.evaluation.assessment.drift import drift_in
from evorules.evaluation.assessment.reading import Readable, read_for
from evorules.evaluation.assessment.result import Assessment, Interval, RuleCounts, RuleFigures, Segment
from evorules.evaluation.measures import Answers, Measures, measure, outcomes, performance, share
from evorules.evaluation.report import Outcomes, Performance
from evorules.evaluation.stages import stage
from evorules.monitoring.reference import Reference
from evorules.progress import Progress, Step, silent
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text
from evorules.scoring.scorer import predict
from evorules.tables.values.columns import CategoryColumn

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset

_Z = 1.959964  # of a 95% interval
_CELLS_AT_ONCE = 5_000_000


@dataclass(frozen=True, eq=False)
class _Run:
    """One rule set over the readable rows."""

    answers: Answers
    rule_counts: Indices  # [by itself, as the first match][rule][matched, labelled, with its label]
    table: Readable
    positive: int | None

    def performance(self) -> Performance | None:
        found = self._measures(np.arange(len(self.table.y)))
        return performance(found, self.table.labels, self.positive) if found else None

    def outcomes(self, rows: Indices) -> Outcomes | None:
        found = self._measures(rows)
        return outcomes(found, self.table.labels, self.positive) if found else None

    def predicted(self, rows: Indices | slice = slice(None)) -> dict[str, int]:
        counts = np.bincount(self.answers.predicted[rows], minlength=len(self.table.labels))
        return {self.table.labels[label]: int(counts[label]) for label in self.answers.known}

    def _measures(self, rows: Indices) -> list[Measures]:
        rows = rows[self.table.y[rows] >= 0]
        if not len(rows):
            return []
        return [measure(self.answers.take(rows), self.table.y[rows], None, len(self.table.labels), self.positive)]


def assess(
    rule_set: RuleSet,
    dataset: "Dataset",
    reference: Reference | None,
    against: RuleSet | None = None,
    by: str | None = None,
    progress: Progress = silent,
) -> Assessment:
    """Without a `reference` there is no drift, and without the target column there are only shares of rows."""
    check_assessment(rule_set, dataset.profile, against, by)
    table = read_for([rule_set] if against is None else [rule_set, against], dataset, stage(progress, 0, 0.3))
    positive = _positive(rule_set, reference)
    ours = _run(rule_set, table, 0, positive, stage(progress, 0.3, 0.5))
    theirs = comparison = None
    if against is not None:
        theirs = _run(against, table, 1, positive, stage(progress, 0.5, 0.7))
        predictions = (ours.answers.predicted, theirs.answers.predicted)
        numbers = np.asarray(dataset.row_numbers)[table.rows]
        comparison = compare((rule_set, against), predictions, table.y, table.labels, numbers, theirs.performance())
    progress(Step(0.75))
    rules = _rule_figures(rule_set, ours)
    actual = _label_counts(table.y, table.labels)
    drift, expected_error, drift_warnings = drift_in(rule_set, table, reference, actual)
    assessment = Assessment(
        rows=len(table.rows),
        labelled_rows=sum(actual.values()),
        predicted=_shares(ours.predicted()),
        evaluation=ours.performance(),
        rules=rules,
        drift=drift,
        expected_error=expected_error,
        against=comparison,
        by=by,
        segments=[] if by is None else _segments(dataset.labels(by), ours, theirs, stage(progress, 0.8, 1)),
        warnings=[*table.warnings, *drift_warnings],
    )
    progress(Step(1))
    return assessment


def wilson(hits: int, rows: int) -> Interval:
    centre = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (rows - hits) / rows + _Z**2 / 4)
    low, high = (centre - spread) / (rows + _Z**2), (centre + spread) / (rows + _Z**2)
    return Interval(low=low if hits else 0.0, high=high if hits < rows else 1.0)


def _positive(rule_set: RuleSet, reference: Reference | None) -> int | None:
    if reference is not None and reference.positive in rule_set.labels:
        return rule_set.labels.index(reference.positive)
    return 1 if len(rule_set.labels) == 2 else None


def _run(rule_set: RuleSet, table: Readable, which: int, positive: int | None, progress: Progress) -> _Run:
    """In parts, as a thousand rules by a million rows would be a gigabyte of matches."""
    y, known = table.y, table.known[which]
    spoken_for = known[[rule_set.labels.index(rule.label) for rule in rule_set.rules]][:, None]
    predicted, shares = np.empty(len(y), np.int64), np.empty((len(y), len(known)))
    counts = np.zeros((2, len(rule_set.rules), 3), np.int64)
    parts = 1 + len(y) * (len(rule_set.rules) + 8 * len(known)) // _CELLS_AT_ONCE
    for rows in np.array_split(np.arange(len(y)), parts):
        progress(Step(rows[0] / len(y)))
        columns = {name: column.take(rows) for name, column in table.columns[which].items()}
        decisions = predict(rule_set, columns, len(rows))
        predicted[rows], shares[rows] = known[decisions.labels], decisions.shares
        labelled, right = y[rows] >= 0, y[rows] == spoken_for
        counts[0] += _count(decisions.matches, labelled, right)
        counts[1] += _count(decisions.counted, labelled, right)
    return _Run(Answers(predicted, shares, known, rule_set.weighted), counts, table, positive)


def _count(matches: Flags, labelled: Flags, right: Flags) -> Indices:
    return np.stack([rows.sum(axis=1) for rows in (matches, matches & labelled, matches & right)], axis=1)


def _rule_figures(rule_set: RuleSet, run: _Run) -> list[RuleFigures]:
    rows = len(run.table.rows)
    return [
        RuleFigures(
            **dict(_rule_counts(rows, *alone)),
            id=rule.id,
            text=rule_text(rule, rule_set),
            label=rule.label,
            as_first_match=_rule_counts(rows, *first) if rule_set.ordered else None,
        )
        for rule, alone, first in zip(rule_set.rules, *run.rule_counts.tolist(), strict=True)
    ]


def _rule_counts(rows: int, matched: int, labelled: int, correct: int) -> RuleCounts:
    return RuleCounts(
        matched=matched,
        coverage=matched / rows,
        coverage_interval=wilson(matched, rows),
        labelled=labelled,
        correct=correct,
        precision=share(correct, labelled),
        precision_interval=wilson(correct, labelled) if labelled else None,
    )


def _segments(by: CategoryColumn, ours: _Run, theirs: _Run | None, progress: Progress) -> list[Segment]:
    """The largest first. Rows without a value are a segment too."""
    codes = by.codes[ours.table.rows]
    found, sizes = np.unique(codes, return_counts=True)
    segments = []
    for at, code in enumerate(found[np.argsort(-sizes, kind="stable")]):
        progress(Step(at / len(found)))
        rows = np.flatnonzero(codes == code)
        segments.append(
            Segment(
                value=by.spec.values[code] if code >= 0 else None,
                rows=len(rows),
                predicted=_shares(ours.predicted(rows)),
                evaluation=ours.outcomes(rows),
                against=theirs.outcomes(rows) if theirs else None,
            )
        )
    return segments


def _label_counts(y: Codes, labels: list[str]) -> dict[str, int]:
    return dict(zip(labels, np.bincount(y[y >= 0], minlength=len(labels)).tolist(), strict=True))


def _shares(counts: dict[str, int]) -> dict[str, float]:
    rows = sum(counts.values())
    return {label: count / rows for label, count in counts.items()}
