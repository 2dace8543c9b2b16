"""How a model treats the groups of a protected column. Training, derived models and evaluate jobs all come here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.errors import InputError
from evorules.evaluation.grouping import Grouping
from evorules.evaluation.influence import effective_count, variance_by_unit
from evorules.evaluation.intervals import ratio, student, wilson
from evorules.evaluation.report import ColumnFairness, Estimate, Fairness, GroupFairness
from evorules.evaluation.tallies import Tally
from evorules.rules.rule_set import RuleSet
from evorules.training.target import positive_label

LEAST_ROWS_OF_BEST = 30
"""A smaller group would too often come first by chance, and make all others look ill-treated."""


@dataclass(frozen=True, eq=False)
class Treated:
    """One group's outcomes, with an entry for each row, or for each set of `rows` that fare alike."""

    value: str | None
    favoured: Flags
    flagged: Flags  # given the label whose true and false positive rates are wanted
    wanted: Flags  # truly of that label
    labelled: Flags
    weights: Floats
    rows: Indices


@dataclass(frozen=True, eq=False)
class Rated:
    """Rows and their answers. `labels` run from the commonest down, and `y` is negative without a label."""

    labels: Sequence[str]
    predicted: Indices
    y: Codes
    weights: Floats | None
    units: Indices  # rows of one unit are not independent


def named_label(favourable: str | None, labels: Sequence[str]) -> str | None:
    """As the labels spell it. Raises InputError."""
    try:
        return None if favourable is None else positive_label(favourable, dict.fromkeys(labels, 0))
    except InputError as error:
        raise InputError(error.fact, field="favourable") from None


def fairness_of_rows(
    protected: Sequence[Grouping], rated: Rated, favourable: str | None, positive: str | None
) -> Fairness:
    """By default the favourable label is the commonest that is not `positive`."""
    labels, y, predicted = list(rated.labels), rated.y, rated.predicted
    good = next((label for label in labels if label != positive), labels[0]) if favourable is None else favourable
    favoured = predicted == (labels.index(good) if good in labels else -1)
    at = labels.index(positive or good) if (positive or good) in labels else len(labels)
    weights = np.ones(len(y)) if rated.weights is None else rated.weights / rated.weights.max()

    def treated(value: str | None, rows: Indices) -> Treated:
        ones = np.ones(len(rows), np.int64)
        return Treated(value, favoured[rows], predicted[rows] == at, y[rows] == at, y[rows] >= 0, weights[rows], ones)

    columns = []
    for grouping in protected:
        parts = [(treated(value, rows), rated.units[rows]) for value, rows in grouping]
        effects = [design_effect(*part) for part in parts]
        columns.append(column_fairness(grouping.column, [group for group, _ in parts], effects))
    return Fairness(
        favourable=good, favourable_is_default=favourable is None, positive=positive or good, columns=columns
    )


def fairness_of_tallies(measured: Fairness, tallies: Sequence[Sequence[Tally]], rule_set: RuleSet) -> Fairness:
    """At the decision of a rule set with two labels, from a tally for each of the measured columns' groups."""

    def treated(value: str | None, tally: Tally) -> Treated:
        flagged = tally.flagged(rule_set)
        favoured = flagged == (measured.favourable == measured.positive)
        return Treated(value, favoured, flagged, tally.positive > 0, tally.rows > 0, tally.weight, tally.rows)

    columns = [
        column_fairness(
            column.column,
            [treated(group.value, tally) for group, tally in zip(column.groups, own, strict=True)],
            [group.design_effect for group in column.groups],
        )
        for column, own in zip(measured.columns, tallies, strict=True)
    ]
    return measured.model_copy(update={"columns": columns})


def design_effect(group: Treated, units: Indices) -> float:
    """What weights, and rows that share one of the `units`, do to the variance of the group's favourable share."""
    units, total = np.unique(units, return_inverse=True)[1], group.weights.sum()
    share, sizes = group.weights @ group.favoured / total, np.bincount(units, group.weights)
    if len(sizes) == len(units) and not np.ptp(sizes):
        return 1.0
    plain = share * (1 - share) / len(units)
    true = variance_by_unit([group.weights * (group.favoured - share) / total], [units])
    count = effective_count(sizes)
    return max(float(true / plain if min(true, plain) > 1e-20 else len(units) / count) * student(count), 1.0)


def column_fairness(column: str, groups: Sequence[Treated], effects: Sequence[float]) -> ColumnFairness:
    pairs = list(zip(groups, effects, strict=True))
    shares = [_share(group, group.favoured, group.rows > 0, effect) for group, effect in pairs]
    sizes = [group.rows.sum() for group in groups]
    best = max(range(len(groups)), key=lambda at: (sizes[at] >= LEAST_ROWS_OF_BEST, shares[at].value, sizes[at]))
    ratios = [ratio(share, shares[best]) for share in shares]
    ratios[best] = ratios[best] and Estimate(value=1, low=1, high=1)
    found = [
        GroupFairness(
            value=group.value,
            rows=group.rows.sum(),
            share=share,
            ratio=to_best,
            true_positive_rate=_rate(group, group.wanted, effect),
            false_positive_rate=_rate(group, group.labelled & ~group.wanted, effect),
            design_effect=effect,
        )
        for (group, effect), share, to_best in zip(pairs, shares, ratios, strict=True)
    ]
    return ColumnFairness(column=column, best=groups[best].value, groups=found)


def _rate(group: Treated, among: Flags, effect: float) -> Estimate | None:
    return _share(group, group.flagged, among, effect) if among.any() else None


def _share(group: Treated, counted: Flags, among: Flags, effect: float) -> Estimate:
    return wilson(float(np.average(counted[among], weights=group.weights[among])), group.rows[among].sum() / effect)
