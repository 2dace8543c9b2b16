"""Predicts a dataset with a stored rule set, and gathers the metrics."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.assessment.calibration import calibration_warnings
from evorules.assessment.checks import MOST_SEGMENTS, NO_ROLES, Roles, check_assessment
from evorules.assessment.comparison import compare
from evorules.assessment.drift import drift_in
from evorules.assessment.reading import Readable, read_for
from evorules.assessment.result import Assessment, Interval, RuleCounts, RuleMetrics, Segment
from evorules.assessment.verdict import Units, auc_difference, cost_comparisons, verdict
from evorules.decisions.applying import towards
from evorules.evaluation import intervals
from evorules.evaluation.fairness import disparate_impact_warnings, measure_fairness
from evorules.evaluation.grouping import Grouping, grouping
from evorules.evaluation.influence import effective_count, units_of
from evorules.evaluation.measures import Effects, Measures, design_effects, measure, outcomes, performance, share
from evorules.evaluation.metrics import Answers
from evorules.evaluation.patterns import held_in_parts, rule_counts
from evorules.evaluation.report import Fairness, Outcomes, Performance
from evorules.evaluation.score_table import ScoreTable, log_odds_of
from evorules.evaluation.tradeoffs import decision_tables
from evorules.monitoring.reference import Reference, positions_among
from evorules.progress import Progress, Step, silent, stage
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import decide
from evorules.tables.labels import named_label
from evorules.tables.profile.left_out import choose_group
from evorules.tables.profile.schema import Profile

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class _Run:
    """One rule set over the readable rows."""

    answers: Answers
    rule_counts: Indices  # [by itself, as the first match][rule][matched, labelled, with its label]
    rule_weights: Floats  # the same by weight
    table: Readable
    positive: int | None
    units: Indices | None  # each row's group, if there are groups
    tables: dict[str, Any]  # the cut-offs, the gains and the bands

    def performance(self) -> Performance | None:
        found, effects = self.whole
        if not found:
            return None
        return performance(found, self.table.labels, self.positive, effects).model_copy(update=self.tables)

    @cached_property
    def whole(self) -> tuple[list[Measures], Effects]:
        return self._measures(np.arange(len(self.table.y)))

    def outcomes(self, rows: Indices) -> Outcomes | None:
        found, effects = self._measures(rows)
        return outcomes(found, self.table.labels, self.positive, effects) if found else None

    def predicted(self, rows: Indices | slice = slice(None)) -> dict[str, float]:
        """Returns each label's share of the answers for some rows."""
        totals = np.bincount(self.answers.predicted[rows], self.table.weight[rows], len(self.table.labels))
        return {self.table.labels[label]: float(totals[label] / totals.sum()) for label in self.answers.known}

    def _measures(self, rows: Indices) -> tuple[list[Measures], Effects]:
        rows = rows[self.table.y[rows] >= 0]
        if not len(rows):
            return [], {}
        table = self.table
        found = [measure(self.answers.take(rows), table.y[rows], table.weight[rows], len(table.labels), self.positive)]
        if self.units is None and table.weights is None:
            return found, {}
        return found, design_effects(found, [rows if self.units is None else self.units[rows]])


def assess(
    rule_set: RuleSet,
    dataset: "Dataset",
    reference: Reference | None,
    against: RuleSet | None = None,
    by: str | None = None,
    progress: Progress = silent,
    roles: Roles = NO_ROLES,
) -> Assessment:
    """Measures a rule set on a dataset. Without a `reference` there is no drift,
    and without the target column there are only shares of rows.

    The intervals heed the group of `roles`, or else an identifier that repeats.
    """
    check_assessment(rule_set, dataset.profile, against, by, roles)
    table = read_for([rule_set] if against is None else [rule_set, against], dataset, stage(progress, 0, 0.3), roles)
    positive = _positive(rule_set, reference)
    favourable = named_label(roles.favourable, rule_set.labels, "favourable")
    group = _group(roles.group, rule_set, dataset.profile)
    units = None if group is None else units_of(dataset.labels(group).codes[table.rows])
    ours = _run(rule_set, table, 0, positive, units, stage(progress, 0.3, 0.5))
    theirs = comparison = None
    if against is not None:
        theirs = _run(against, table, 1, positive, units, stage(progress, 0.5, 0.7))
        predictions = (ours.answers.predicted, theirs.answers.predicted)
        numbers = np.asarray(dataset.row_numbers)[table.rows]
        comparison = compare((rule_set, against), predictions, table.y, table.labels, numbers, theirs.performance())
        comparison = comparison.model_copy(update=_judged((rule_set, against), ours, theirs))
    progress(Step(0.75))
    rules = _rule_metrics(rule_set, ours)
    drift, expected_error, drift_warnings = drift_in(rule_set, table, reference)
    fairness = None if by is None else _fairness(grouping(dataset, by), ours, favourable)
    evaluation = ours.performance()
    assessment = Assessment(
        rows=len(table.rows),
        labelled_rows=np.count_nonzero(table.y >= 0),
        predicted=ours.predicted(),
        evaluation=evaluation,
        rules=rules,
        drift=drift,
        expected_error=expected_error,
        against=comparison,
        by=by,
        group=group,
        segments=[] if by is None else _segments(_segmenting(dataset, by), ours, theirs, stage(progress, 0.8, 1)),
        fairness=fairness,
        warnings=[
            *table.warnings,
            *calibration_warnings(evaluation),
            *drift_warnings,
            *disparate_impact_warnings(fairness if by in roles.protected else None),
        ],
    )
    progress(Step(1))
    return assessment


def wilson(found_share: float, rows: float) -> Interval:
    found = intervals.wilson(min(found_share, 1.0), rows)
    return Interval(low=found.low, high=found.high)


def _positive(rule_set: RuleSet, reference: Reference | None) -> int | None:
    if reference is not None and reference.positive in rule_set.labels:
        return rule_set.labels.index(reference.positive)
    return None if rule_set.label_of_interest is None else rule_set.labels.index(rule_set.label_of_interest)


def _group(named: str | None, rule_set: RuleSet, profile: Profile) -> str | None:
    if any(column.name == named for column in profile.columns):
        return named
    taken = {rule_set.target, *(spec.name for spec in rule_set.columns)}
    return choose_group((column for column in profile.columns if column.name not in taken), profile.rows)


def _judged(rule_sets: tuple[RuleSet, RuleSet], ours: _Run, theirs: _Run) -> dict[str, object]:
    """The fields of a comparison that say which model is better. There are none without labels."""
    rows = np.flatnonzero(ours.table.y >= 0)
    if not len(rows):
        return {}
    units = Units(rows if ours.units is None else ours.units[rows])
    predictions = [run.answers.predicted[rows] for run in (ours, theirs)]
    costs = cost_comparisons(
        rule_sets, predictions, ours.table.y[rows], ours.table.labels, units, ours.table.weight[rows]
    )
    auc = auc_difference(ours.whole[0][0], theirs.whole[0][0], units)
    found, conclusion = verdict(costs, auc)
    return {"costs": costs, "auc_difference": auc, "verdict": found, "conclusion": conclusion}


def _fairness(by: Grouping, run: _Run, favourable: str | None) -> Fairness:
    table = run.table
    rows = ScoreTable.of_rows(
        np.zeros(len(table.y)), table.y, run.positive, table.weights, predicted=run.answers.predicted
    )
    units = np.arange(len(table.rows)) if run.units is None else run.units
    return measure_fairness(rows, [by.take(table.rows)], units, table.labels, favourable)[1]


def _run(
    rule_set: RuleSet, table: Readable, which: int, positive: int | None, units: Indices | None, progress: Progress
) -> _Run:
    """Predicts the readable rows with one of the rule sets, a part at a time."""
    y, known, program = table.y, table.known[which], lower(rule_set)
    own_y = positions_among(rule_set, y, table.labels)
    predicted, shares = np.empty(len(y), np.int64), np.empty((len(y), len(known)))
    counts, weights = np.zeros((2, len(rule_set.rules), 3), np.int64), np.zeros((2, len(rule_set.rules), 3))
    # The tables are of the model that is measured, and not of the one that it is set against.
    flagged = table.labels[positive] if positive is not None and rule_set.weighted and not which else None
    scored, weight = [], table.weight
    for rows, held in held_in_parts(program, table.columns[which], len(y)):
        progress(Step(rows[0] / len(y)))
        decisions, labelled = decide(program, held), y[rows] >= 0
        predicted[rows], shares[rows] = known[decisions.labels], decisions.shares
        counts += (found := rule_counts(decisions, own_y[rows]))
        weights += found if table.weights is None else rule_counts(decisions, own_y[rows], table.weights[rows])
        if flagged is not None and labelled.any():
            log_odds = log_odds_of(rule_set, decisions, flagged)
            part = ScoreTable.of_rows(log_odds, y[rows], positive, weight[rows], override=decisions.overrides)
            scored.append(part.take(labelled).counted())
    tables = decision_tables(towards(rule_set, flagged), ScoreTable.joined(scored)) if scored else {}
    return _Run(Answers(predicted, shares, known, rule_set.weighted), counts, weights, table, positive, units, tables)


def _rule_metrics(rule_set: RuleSet, run: _Run) -> list[RuleMetrics]:
    table, labelled = run.table, run.table.y >= 0
    actual = dict(
        zip(table.labels, np.bincount(table.y[labelled], table.weight[labelled], len(table.labels)), strict=True)
    )
    total, evidence = float(table.weight.sum()), effective_count(table.weight) / len(table.y)

    def counted(rows: Indices, weights: Floats) -> RuleCounts:
        """Counts are of rows, and shares are by weight. `evidence` is what a row is worth beside an unweighted one."""
        precision = share(weights[2], weights[1])
        return RuleCounts(
            matched=rows[0],
            coverage=weights[0] / total,
            coverage_interval=wilson(weights[0] / total, len(table.y) * evidence),
            labelled=rows[1],
            correct=rows[2],
            precision=precision,
            precision_interval=None if precision is None else wilson(precision, rows[1] * evidence),
        )

    return [
        RuleMetrics(
            **dict(counted(run.rule_counts[0, at], run.rule_weights[0, at])),
            id=rule.id,
            text=rule_text(rule, rule_set),
            label=rule.label,
            lift=share(
                run.rule_weights[0, at, 2] * sum(actual.values()), run.rule_weights[0, at, 1] * actual[rule.label]
            ),
            as_first_match=counted(run.rule_counts[1, at], run.rule_weights[1, at]) if rule_set.ordered else None,
        )
        for at, rule in enumerate(rule_set.rules)
    ]


def _segmenting(dataset: "Dataset", by: str) -> Grouping:
    """Groups the rows by a column's values, or, if a protected column has too many, as its fairness does."""
    if dataset.profile.column(by).distinct > MOST_SEGMENTS:
        return grouping(dataset, by)
    column = dataset.labels(by)
    return Grouping(by, (*column.spec.values, None), np.where(column.codes < 0, len(column.spec.values), column.codes))


def _segments(by: Grouping, ours: _Run, theirs: _Run | None, progress: Progress) -> list[Segment]:
    """The largest first. Rows without a value are a segment too."""
    parts = sorted(by.take(ours.table.rows), key=lambda part: -len(part[1]))
    segments = []
    for at, (value, rows) in enumerate(parts):
        progress(Step(at / len(parts)))
        segments.append(
            Segment(
                value=value,
                rows=len(rows),
                predicted=ours.predicted(rows),
                evaluation=ours.outcomes(rows),
                against=theirs.outcomes(rows) if theirs else None,
            )
        )
    return segments
