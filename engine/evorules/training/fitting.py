"""Fits a model from rows and a plan. The job's folds, its final fit and the estimator all come here."""

from dataclasses import dataclass, replace
from typing import Protocol, Self, cast

import numpy as np

from evorules.arrays import Indices
from evorules.decisions.applying import apply_decision
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.patterns import PatternTable, coverage_of
from evorules.evaluation.population import expanded
from evorules.methods.examples import Examples
from evorules.methods.fitting import Fit, fit, with_fills
from evorules.methods.weighted.prior import recalibrated
from evorules.monitoring.reference import positions_among
from evorules.progress import Progress, Step, silent
from evorules.rules.card.counts import TrainingCounts
from evorules.rules.given import Given
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns, with_features
from evorules.scoring.lowering import lower
from evorules.tables.values.columns import CategoryColumn, Column, DateColumn, NumberColumn
from evorules.training.plan import Plan
from evorules.training.reject_inference import with_priors
from evorules.training.start_warnings import outvoted_warnings, unsupported_warnings
from evorules.training.warnings import identifier_warnings
from evorules.warnings import DataWarning


class Table(Protocol):
    """Typed columns by name, from a file or from a data frame."""

    def column(self, name: str) -> Column: ...
    def labels(self, name: str) -> CategoryColumn: ...
    def dates(self, name: str) -> DateColumn | None: ...


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The rows of a table that have a label and some weight, with the plan for them."""

    plan: Plan
    examples: Examples
    positions: Indices
    """Where each is in the table."""
    for_overrides: Columns
    """The columns that the overrides test, which the rules need not be allowed to."""

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def columns(self) -> Columns:
        """All that the model reads."""
        return {**self.for_overrides, **self.examples.by_name}

    @property
    def positive(self) -> int | None:
        """The position of the label of interest among the examples' labels."""
        labels, positive = self.examples.labels, self.plan.spec.positive
        return labels.index(positive) if positive in labels else None

    def take(self, rows: Indices) -> Self:
        own = {name: column.take(rows) for name, column in self.for_overrides.items()}
        return replace(self, examples=self.examples.take(rows), positions=self.positions[rows], for_overrides=own)

    def starting_from(self, given: Given) -> Self:
        return replace(self, examples=replace(self.examples, given=given))


@dataclass(frozen=True, eq=False)
class FittedModel:
    """`rule_set` has the plan's decision, but for the cut-off. `learned` is as the method gave it."""

    rule_set: RuleSet
    learned: Fit


@dataclass(frozen=True, eq=False)
class FinishedModel:
    """A rule set with its coverage and its cut-off, the patterns of its training rows, and what to say of its rules."""

    rule_set: RuleSet
    patterns: PatternTable | None
    warnings: list[DataWarning]


def read_rows(table: Table, plan: Plan, progress: Progress = silent) -> TrainingRows:
    """Reads what the plan needs of a table. The rows' own plan also has what only they could tell."""
    spec, columns = plan.spec, []
    for at, name in enumerate(plan.columns):
        progress(Step(at / len(plan.columns)))
        columns.append(table.column(name))
    target = table.labels(spec.target)
    weights = None if spec.weight is None else cast(NumberColumn, table.column(spec.weight)).values
    labelled = target.codes >= 0
    positions = np.flatnonzero(labelled if weights is None else labelled & (weights > 0))
    weightless = np.count_nonzero(labelled) - len(positions)
    if spec.count is not None:
        positions = expanded(positions, cast(NumberColumn, table.column(spec.count)).values, spec.count, len(columns))
    dates = tuple(filter(None, map(table.dates, plan.dates)))
    examples = Examples(tuple(columns), spec.target, target.spec.values, target.codes, weights, dates, plan.features)
    examples = (examples.take(positions) if spec.count or len(positions) < len(examples) else examples).by_frequency()
    if len(examples.labels) < 2:
        field = "count" if spec.count else "weight"
        fact = f"The rows with a {field} above 0 in {spec.count or spec.weight!r} have fewer than two labels"
        raise InputError(f"{fact}: all are of one class.", field=field)
    plan = plan.by_weight(examples.label_weights)
    start, known, for_overrides = plan.start and plan.start.on(examples), examples.by_name, {}
    for name in plan.policy.columns:
        column = known[name] if name in known else (table.dates(name) or table.column(name)).take(positions)
        if isinstance(column, CategoryColumn):
            column = replace(column, spec=plan.policy.widened(column.spec))
        for_overrides[name] = column
    warnings = list(plan.warnings)
    if weightless:
        message = f"{spec.weight!r} is 0 or missing in {weightless:,} of the labelled rows, which are left out."
        warnings.append(DataWarning.of("weightless_rows", message, column=spec.weight, rows=int(weightless)))
    plan = replace(plan, start=start, warnings=warnings + plan.policy.gap_warnings(for_overrides))
    examples = replace(examples, positive=plan.spec.positive, given=start.given if start else Given())
    plan = with_priors(plan, examples, {**for_overrides, **known})
    rows = TrainingRows(plan, examples, positions, for_overrides)
    return rows.starting_from(plan.start.given) if plan.start else rows


def fit_model(
    rows: TrainingRows, rng: np.random.Generator, progress: Progress = silent, threads: int = 1
) -> FittedModel:
    """Learns rules from the rows, and gives them the label of interest, the scale, the bands and the overrides."""
    progress(Step(0))
    if (start := rows.plan.start) and rows.plan.spec.recalibrate:
        learned = Fit(_recalibrated(start.rule_set, rows), [])
    else:
        learned = fit(rows.examples, rows.plan.spec.method, rows.plan.params, rng, progress, threads)
    return FittedModel(rows.plan.policy.apply(learned.rule_set, rows.for_overrides), learned)


def _recalibrated(start: RuleSet, rows: TrainingRows) -> RuleSet:
    """Returns the start's rules for these rows, and without its decision, which the plan applies anew."""
    costs = start.costs if rows.plan.params.constraints.costs else None
    plain = start.replace(bands=(), overrides=(), column_wording={}, costs=costs)
    plain = plain.replace(columns=plain.used_columns, features=plain.used_features)
    return recalibrated(with_fills(plain, rows.examples, rows.plan.params), rows.examples)


def finish_model(fitted: FittedModel, rows: TrainingRows, evidence: Evidence | None = None) -> FinishedModel:
    """Counts the rows that a model was fitted from, and solves its cut-off on them or on the held-out `evidence`.

    A model without either is not kept for later decisions, so its patterns are not counted.
    """
    rule_set, examples, cutoff = fitted.rule_set, rows.examples, rows.plan.policy.decision.only("cutoff")
    y, patterns, warnings = positions_among(rule_set, examples.y, examples.labels), None, []
    if evidence is None and cutoff.cutoff is None:
        coverage = coverage_of(rule_set, rows.columns, y)
    else:
        patterns, coverage = PatternTable.of(rule_set, rows.columns, y, examples.weights)
        evidence = (evidence or Evidence(rule_set=rule_set)).with_training(rule_set, patterns)
        rule_set = apply_decision(rule_set, cutoff, evidence)
        warnings = outvoted_warnings(rule_set, patterns, examples.given.locked) if cutoff.cutoff else []
    unsupported = unsupported_warnings(fitted.learned.rule_set.with_coverage(coverage), examples, rows.plan.params)
    read = with_features(lower(rule_set).features, rows.columns)
    counts = TrainingCounts.of(rule_set, read, y, examples.weights)
    warnings = [*unsupported, *warnings, *identifier_warnings(rule_set, read, rows.plan.spec.include)]
    return FinishedModel(rule_set.with_coverage(coverage).with_counts(counts), patterns, warnings)
