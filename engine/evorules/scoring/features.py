"""Works out features for whole columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Floats
from evorules.rules.features import Feature
from evorules.scoring.formulas import ABOVE_ALL, OPERATORS, SCALES, SIZES, Formula, Sign, work_out_formula
from evorules.tables.values.columns import CategoryColumn, Column, DateColumn, NumberColumn, NumberSpec

Columns = Mapping[str, Column | DateColumn]

_SIZES, _SCALES = np.array(SIZES), np.array(SCALES)


class _Arrays:
    """NumPy's arithmetic, with NaN for a missing value."""

    def number(self, value: float) -> Any:
        return value

    def apply(self, sign: Sign, one: Any, other: Any) -> Any:
        return OPERATORS[sign](one, other)

    def floor(self, value: Any) -> Any:
        return np.floor(value)

    def size(self, value: Any) -> Any:
        return np.abs(value)

    def filled(self, value: Any, fill: Any) -> Any:
        return np.where(np.isnan(value), fill, value)

    def when(self, value: Any, test: str, then: Any) -> Any:
        return np.where(value > 0 if test == ">" else value == 0, then, np.nan)

    def scale(self, size: Any) -> Any:
        return _SCALES[_SIZES.searchsorted(size, side="right")]

    def kept(self, step: str, value: Any) -> Any:
        return value


def formula_of(feature: Feature, fills: Mapping[str, float | str] | None = None) -> Formula:
    """Returns how a feature is worked out.

    `fills` has, by column, what to read for a missing input. An input without one makes the feature missing.
    """
    own = tuple(float(fills[name]) if fills and name in fills else None for name in feature.of)
    return Formula(
        feature.name, feature.op, feature.of, own, feature.over_zero == "above", feature.rounded, feature.as_written
    )


def feature_values(formula: Formula, inputs: Sequence[Floats]) -> Floats:
    """Returns a feature's value for each row, which is NaN where it is missing.

    An overflow gives the largest float, which passes the same tests as infinity.
    """
    with np.errstate(over="ignore"):
        values: Floats = work_out_formula(formula, inputs, _Arrays())
    return np.minimum(np.maximum(values, -ABOVE_ALL), ABOVE_ALL)


def array_of(column: Column | DateColumn) -> NDArray[Any]:
    """Returns a column's numbers, its categories' codes or its dates' moments."""
    if isinstance(column, CategoryColumn):
        return column.codes
    return column.moments if isinstance(column, DateColumn) else column.values


def work_out(feature: Feature | Formula, columns: Columns) -> NumberColumn:
    formula = feature if isinstance(feature, Formula) else formula_of(feature)
    numbers = [array_of(columns[name]) for name in feature.of]
    return NumberColumn(NumberSpec(name=feature.name), feature_values(formula, numbers))


def with_features(features: Iterable[Feature | Formula], columns: Columns) -> dict[str, Column]:
    """The columns that conditions can name. A feature that is among them already is not worked out again."""
    tested = {name: column for name, column in columns.items() if not isinstance(column, DateColumn)}
    return tested | {feature.name: work_out(feature, columns) for feature in features if feature.name not in tested}
