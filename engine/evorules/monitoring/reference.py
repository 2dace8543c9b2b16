"""What training looked like, kept with a model so that drift can be measured after the dataset is gone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from evorules.arrays import Codes, Floats
from evorules.evaluation.patterns import PatternTable
from evorules.evaluation.population import apportioned, representative
from evorules.monitoring.counts import Counts, Edges, count, count_decisions, thresholds, watched
from evorules.monitoring.histograms import edges_for
from evorules.rules.card.counts import TrainingCounts
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns
from evorules.scoring.lowering import lower
from evorules.tables.values.columns import Column, NumberColumn


class Reference(Counts, frozen=True):
    """The counts of the training rows. An edited or an old model may lack some of them, or the `patterns`."""

    positive: str | None = None
    patterns: PatternTable | None = None
    expected_precisions: dict[str, float] = Field(default={})  # by rule id, if the probabilities are right
    by_label: TrainingCounts = TrainingCounts()

    @property
    def for_card(self) -> TrainingCounts:
        """A column that was not counted by label still has the rows of its histogram."""
        splits = {name: histogram.as_split() for name, histogram in self.columns.items()}
        return self.by_label.model_copy(update={"columns": splits | self.by_label.columns})

    @property
    def edges(self) -> Edges:
        return {name: column.edges for name, column in self.columns.items()}


def reference_of(
    rule_set: RuleSet,
    columns: Columns,
    y: Codes,
    labels: Sequence[str],
    positive: str | None,
    bins: Edges | None = None,
    patterns: PatternTable | None = None,
    weights: Floats | None = None,
) -> Reference:
    """Counts some rows as a rule set sees them. `y` has positions in `labels`, or is negative.

    A number column has the edges of `bins` beside its own. The rows' `patterns` are counted, unless they are given.
    With `weights`, it describes the population that the rows stand for.
    """
    program = lower(rule_set)
    read: Mapping[str, Column] = watched(program, columns)
    own = positions_among(rule_set, y, labels)
    patterns = patterns or PatternTable.of(rule_set, read, own, weights)[0]
    read, own = as_population(read, own, weights)
    further = {
        name: [*(bins or {}).get(name, ()), *edges_for(column.values)]
        for name, column in read.items()
        if isinstance(column, NumberColumn)
    }
    counts = count(program, read, len(own), thresholds(program, further), own)
    # From the patterns, as those of a derived model are.
    found = _expected(patterns, rule_set) if weights is None else answer_counts(patterns, rule_set, counts.rows)
    unused: dict[str, Any] = {"expected_correct": {}, "predicted_of_labelled": {}}
    return Reference(**dict(counts) | unused | found, positive=positive, patterns=patterns)


def answer_counts(patterns: PatternTable, rule_set: RuleSet, rows: int) -> dict[str, Any]:
    """Returns the counts of the rule set's answers in a reference of so many `rows`, as far as they are known."""
    counts = count_decisions(patterns.decisions(rule_set), apportioned(np.array(patterns.weights), rows))
    names = ("scores",) if patterns.uncounted else ("scores", "predicted", "bands", "expected_errors")
    return {name: getattr(counts, name) for name in names} | _expected(patterns, rule_set)


def _expected(patterns: PatternTable, rule_set: RuleSet) -> dict[str, Any]:
    """Returns the field `expected_precisions` of a reference."""
    decisions, weights = patterns.decisions(rule_set), np.array(patterns.weights)
    found = {
        rule.id: round(
            float(np.average(decisions.shares[rows, rule_set.labels.index(rule.label)], 0, weights[rows])), 4
        )
        for rule, rows in zip(rule_set.rules, decisions.matches, strict=True)
        if rule_set.weighted and weights[rows].any()
    }
    return {"expected_precisions": found}


def as_population(
    columns: Mapping[str, Column], y: Codes, weights: Floats | None
) -> tuple[Mapping[str, Column], Codes]:
    """Returns unweighted rows that stand for the same population, since counts are whole numbers."""
    if weights is None:
        return columns, y
    keys = [each.values if isinstance(each, NumberColumn) else each.codes for each in list(columns.values())[:3]]
    rows = representative(weights, [*keys, y])
    return {name: column.take(rows) for name, column in columns.items()}, y[rows]


def positions_among(rule_set: RuleSet, y: Codes, labels: Sequence[str]) -> Codes:
    """Returns each row's label as its position among the rule set's: past them for another label, and -1 for none."""
    position = {label: at for at, label in enumerate(rule_set.labels)}
    return np.array([*(position.get(label, len(position)) for label in labels), -1], np.int32).take(y.clip(min=-1))
