"""What a model keeps of its training rows: fills, ranges, and the means behind its reasons."""

from collections.abc import Callable, Container, Sequence
from typing import TypeVar

import numpy as np

from evorules.arrays import Floats
from evorules.rules.checks import ValueTest
from evorules.rules.conditions import by_column, step_count
from evorules.rules.definition import Mean
from evorules.rules.features import Feature
from evorules.rules.gaps import fillable
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns, formula_of, work_out
from evorules.scoring.formulas import ABOVE_ALL
from evorules.scoring.lowering import lower_conditions
from evorules.tables.specs import enough_rows
from evorules.tables.values.columns import (
    CategoryColumn,
    CategorySpec,
    Column,
    DateColumn,
    DateSpec,
    NumberColumn,
    Spec,
)

_Filled = TypeVar("_Filled", bound=Spec | Feature)


def fill_of(column: Column, weights: Floats | None) -> float | str | None:
    """The median or the commonest category, by weight. None where there are enough gaps to learn from, or no values."""
    missing = column.missing()
    if (gaps := np.count_nonzero(missing)) >= min(enough_rows(len(missing)), len(missing)):
        return None
    if isinstance(column, CategoryColumn):
        listed = column.codes >= 0
        totals = np.bincount(column.codes[listed], None if weights is None else weights[listed], 1)
        return min((column.spec.values[at] for at in np.flatnonzero(totals == totals.max())), default=None)
    present = ~missing if gaps else slice(None)
    return _median(capped(column.values)[present], None if weights is None else weights[present])


def capped(values: Floats, least: float = -np.inf) -> Floats:
    """Returns the values with the highest of the others, or `least`, in place of each positive number divided by 0.

    No threshold is then learned between that and the others, which would be a number of 300 digits.
    """
    if not (above := values == ABOVE_ALL).any():
        return values
    return np.where(above, max(np.fmax.reduce(values[~above], initial=0.0), least), values)


def filled_in(column: Column, weights: Floats | None) -> Column:
    """The column with its few gaps read as its fill. One with no gaps, or with enough to learn from, stays as it is."""
    missing = column.missing()
    if not missing.any() or (fill := fill_of(column, weights)) is None:
        return column
    if isinstance(column, CategoryColumn):
        return CategoryColumn(column.spec, np.where(missing, np.int32(column.positions[str(fill)]), column.codes))
    return NumberColumn(column.spec, np.where(missing, float(fill), column.values))


def with_range(spec: Spec, column: Column | DateColumn) -> Spec:
    if not isinstance(column, NumberColumn) or np.isnan(lowest := np.fmin.reduce(column.values)):
        return spec
    return spec.model_copy(update={"range": (float(lowest), float(np.fmax.reduce(column.values)))})


def with_typical_values(
    rule_set: RuleSet, columns: Columns, weights: Floats | None, unfilled: Container[str]
) -> RuleSet:
    """The rule set with the fills, ranges and means of these rows. Those named in `unfilled` get no fill."""
    names = [name for name in fillable(rule_set) if name not in unfilled]
    tested = {name: column for name, column in columns.items() if not isinstance(column, DateColumn)}
    fills = rule_set.fills
    fills |= {name: fill for name in names if name in tested and (fill := fill_of(tested[name], weights)) is not None}
    for feature in rule_set.features:
        tested[feature.name] = work_out(formula_of(feature, fills), columns)
        if feature.name in names and (fill := fill_of(tested[feature.name], weights)) is not None:
            fills[feature.name] = fill

    def share(tests: Sequence[ValueTest]) -> float:
        passed = np.logical_and.reduce([test.passes(tested[test.column]) for test in tests])
        return float(np.count_nonzero(passed) / len(passed) if weights is None else weights @ passed / weights.sum())

    ranged = rule_set.model_copy(
        update={"columns": [with_range(spec, columns[spec.name]) for spec in rule_set.columns]}
    )
    return with_fills_and_means(ranged, fills, share)


def with_fills_and_means(
    rule_set: RuleSet, fills: dict[str, float | str], share: Callable[[Sequence[ValueTest]], float]
) -> RuleSet:
    """Returns the rule set with these fills added to its own, and with how often its conditions count on average.

    `share` gives the share of the training rows that pass some tests of one column.
    """
    columns = [_with_fill(spec, fills) for spec in rule_set.columns]
    features = [_with_fill(feature, fills) for feature in rule_set.features]
    fills, means = rule_set.fills | fills, {}
    for rule in rule_set.rules if rule_set.scale else ():
        for name, conditions in by_column(rule.conditions).items():
            steps = range(max(map(step_count, conditions)))
            mean = sum(share(lower_conditions(conditions, step, fills)[name]) for step in steps)
            means[conditions] = Mean(conditions=conditions, mean=round(mean, 6))
    return rule_set.replace(columns=columns, features=features, means=list(means.values()))


def without_rare_fills(rule_set: RuleSet) -> RuleSet:
    """Returns the rule set without the fills of columns that training seldom lacked.

    Those change next to nothing that was counted then.
    """
    gaps = {spec.name for spec in rule_set.columns if spec.had_missing and not isinstance(spec, DateSpec)}
    return without_fills(rule_set, {name for name in rule_set.fills if gaps.isdisjoint(rule_set.inputs_of(name))})


def without_fills(rule_set: RuleSet, names: Container[str]) -> RuleSet:
    """Returns the rule set without the fills of these columns and features."""

    def bare(part: _Filled) -> _Filled:
        is_kept = isinstance(part, DateSpec) or part.name not in names
        return part if is_kept else part.model_copy(update={"fill": None})  # type: ignore[return-value]

    return rule_set.model_copy(
        update={"columns": tuple(map(bare, rule_set.columns)), "features": tuple(map(bare, rule_set.features))}
    )


def _with_fill(part: _Filled, fills: dict[str, float | str]) -> _Filled:
    if isinstance(part, DateSpec) or (fill := fills.get(part.name)) is None:
        return part
    listed = {"values": tuple(dict.fromkeys((*part.values, fill)))} if isinstance(part, CategorySpec) else {}
    return part.model_copy(update={"fill": fill, **listed})  # type: ignore[return-value]


def _median(values: Floats, weights: Floats | None) -> float:
    if weights is None:
        middle = [(len(values) - 1) // 2, len(values) // 2]
        lower, upper = np.partition(values, middle)[middle].tolist()
    else:
        order = np.argsort(values)
        below = np.cumsum(weights[order])
        halves = below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12])
        lower, upper = values[order[below.searchsorted(halves)]].tolist()
    return float(lower if lower == upper else f"{lower / 2 + upper / 2:.15g}")
