"""How a model treats the groups of a protected column, worked out from a table of scores."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from evorules.arrays import Flags, Indices
from evorules.evaluation.estimates import Estimate
from evorules.evaluation.grouping import POOLED, Grouping
from evorules.evaluation.influence import effective_count, variance_by_unit
from evorules.evaluation.intervals import ratio, student, wilson
from evorules.evaluation.report import ColumnFairness, Fairness, GroupFairness
from evorules.evaluation.score_table import ScoreTable
from evorules.warnings import DataWarning

LEAST_ROWS_OF_BEST = 30
"""A smaller group would too often come first by chance, and make all others look ill-treated."""
DISPARATE_IMPACT = "disparate_impact"

_Groups = list[tuple[str | None, float]]
"""Each group's value and design effect."""


def measure_fairness(
    rows: ScoreTable, protected: Sequence[Grouping], units: Indices, labels: Sequence[str], favourable: str | None
) -> tuple[ScoreTable, Fairness]:
    """Returns the rows counted in all and by group, and the fairness of the answers that they were given.

    `rows` has a cell for each row of `protected`. Rows that share one of the `units` are not independent. `labels` run
    from the commonest down, and by default the favourable one is the first that is not the label of interest.
    """
    positive = labels[rows.positive] if rows.positive >= 0 else None
    good = next((label for label in labels if label != positive), labels[0]) if favourable is None else favourable
    favoured, members, columns = rows.predicted == _position(good, labels), [], dict[str, _Groups]()
    for grouping in protected:
        parts = list(grouping)
        members += [own for _, own in parts]
        columns[grouping.column] = [
            (value, _design_effect(rows.take(own), favoured[own], units[own])) for value, own in parts
        ]
    table = rows.with_groups(members).counted()
    bare = Fairness(favourable=good, favourable_is_default=favourable is None, positive=positive or good, columns=[])
    return table, _with_columns(bare, columns, table, table.predicted, labels)


def fairness_at(measured: Fairness, table: ScoreTable, answers: Indices, labels: Sequence[str]) -> Fairness:
    """Returns the fairness of other `answers`, one for each cell of the table that it was `measured` on."""
    columns = {own.column: [(group.value, group.design_effect) for group in own.groups] for own in measured.columns}
    return _with_columns(measured, columns, table, answers, labels)


def disparate_impact_warnings(fairness: Fairness | None) -> list[DataWarning]:
    """Returns a warning for each column in which some group's ratio is surely under four fifths."""
    warnings = []
    for column in fairness.columns if fairness else ():
        low = [(own.ratio, own.value) for own in column.groups if own.ratio and own.ratio.high < 0.8]
        if fairness and low:
            worst, value = min(low, key=lambda pair: pair[0].value)
            fact = (
                f"Rows where {column.column!r} is {'missing' if value is None else repr(value)} get"
                f" {fairness.favourable!r} {worst.value:.2f} times as often as those where it is {column.best!r}"
                f" ({worst.low:.2f} to {worst.high:.2f}). That is surely under four fifths, a common test of disparate"
                " impact."
            )
            warnings.append(DataWarning.of(DISPARATE_IMPACT, fact, column=column.column, ratio=worst.value))
    return warnings


def _position(label: str, labels: Sequence[str]) -> int:
    """Returns one past the last for a label that no row has."""
    return labels.index(label) if label in labels else len(labels)


def _design_effect(rows: ScoreTable, favoured: Flags, units: Indices) -> float:
    """Returns what weights, and rows that share a unit, do to the variance of a group's favourable share."""
    units, weights = np.unique(units, return_inverse=True)[1], rows.weight / rows.weight.max()
    share, sizes = weights @ favoured / weights.sum(), np.bincount(units, weights)
    if len(sizes) == len(units) and not np.ptp(sizes):
        return 1.0
    plain = share * (1 - share) / len(units)
    true = variance_by_unit([weights * (favoured - share) / weights.sum()], [units])
    effective = effective_count(sizes)
    return max(float(true / plain if min(true, plain) > 1e-20 else len(units) / effective) * student(effective), 1.0)


def _with_columns(
    fairness: Fairness, columns: dict[str, _Groups], table: ScoreTable, answers: Indices, labels: Sequence[str]
) -> Fairness:
    favoured, positive, numbers = (
        answers == _position(fairness.favourable, labels),
        _position(fairness.positive, labels),
        count(1),
    )

    def share(counted: Flags, among: Flags, effect: float) -> Estimate:
        return wilson(float(np.average(counted[among], weights=table.weight[among])), table.rows[among].sum() / effect)

    def group(value: str | None, effect: float) -> GroupFairness:
        own = table.group == next(numbers)
        kinds = (own & (table.label == positive), own & (table.label >= 0) & (table.label != positive))
        true_rate, false_rate = (share(answers == positive, kind, effect) if kind.any() else None for kind in kinds)
        return GroupFairness(
            value=value,
            rows=table.rows[own].sum(),
            share=share(favoured, own, effect),
            ratio=None,
            true_positive_rate=true_rate,
            false_positive_rate=false_rate,
            design_effect=effect,
        )

    found = [_with_ratios(name, [group(*each) for each in groups]) for name, groups in columns.items()]
    return fairness.model_copy(update={"columns": found})


def _with_ratios(column: str, groups: list[GroupFairness]) -> ColumnFairness:
    """The blank and the pooled rows are no group of people, so the others are never set against them."""
    named = [each for each in groups if each.value not in (None, POOLED)]
    best = max(named, key=lambda each: (each.rows >= LEAST_ROWS_OF_BEST, each.share.value, each.rows), default=None)
    if best is None:
        return ColumnFairness(column=column, best=None, groups=groups)
    ratios = [ratio(each.share, best.share) for each in groups]
    ratios[groups.index(best)] = ratios[groups.index(best)] and Estimate(value=1, low=1, high=1)
    rated = [each.model_copy(update={"ratio": own}) for each, own in zip(groups, ratios, strict=True)]
    return ColumnFairness(column=column, best=best.value, groups=rated)
