"""The formula of each feature, written once for NumPy and for every export."""

import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Floats
from evorules.rules.features import Feature
from evorules.tables.values.columns import CategoryColumn, Column, DateColumn, NumberColumn, NumberSpec

T = TypeVar("T")
Sign = Literal["+", "-", "*", "/"]
Columns = Mapping[str, Column | DateColumn]


@dataclass(frozen=True)
class Arithmetic(Generic[T]):
    """A language's doubles. Each operation gives a missing value for one, and `above_zero` for the rest too."""

    number: Callable[[int], T]
    apply: Callable[[Sign, T, T], T]
    floor: Callable[[T], T]
    above_zero: Callable[[T], T]


def formula(feature: Feature, inputs: Sequence[T], arithmetic: Arithmetic[T]) -> T:
    """A date is its seconds since 1970, which began on a Thursday."""
    number, apply = arithmetic.number, arithmetic.apply

    def whole(amount: T, size: int) -> T:
        return arithmetic.floor(apply("/", amount, number(size)))

    def rest(amount: T, size: int) -> T:
        return apply("-", amount, apply("*", number(size), whole(amount, size)))

    first, last = inputs[0], inputs[-1]
    match feature.op:
        case "ratio":
            return apply("/", first, arithmetic.above_zero(last))
        case "difference":
            return apply("-", first, last)
        case "hour":
            return rest(whole(first, 3600), 24)
        case "weekday":
            return apply("+", rest(apply("+", whole(first, 86_400), number(3)), 7), number(1))
        case "days_between":
            return whole(apply("-", last, first), 86_400)


_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NUMPY: Arithmetic[Any] = Arithmetic(
    float, lambda sign, *pair: _OPERATORS[sign](*pair), np.floor, lambda values: np.where(values > 0, values, np.nan)
)


def feature_values(feature: Feature, inputs: Sequence[Floats]) -> Floats:
    """NaN where it is missing. An overflow gives the largest float, which passes the same tests as infinity."""
    with np.errstate(over="ignore"):
        values: Floats = formula(feature, inputs, _NUMPY)
    return np.minimum(np.maximum(values, -sys.float_info.max), sys.float_info.max)


def array_of(column: Column | DateColumn) -> NDArray[Any]:
    """Its numbers, its categories' codes or its dates' seconds."""
    if isinstance(column, CategoryColumn):
        return column.codes
    return column.seconds if isinstance(column, DateColumn) else column.values


def work_out(feature: Feature, columns: Columns) -> NumberColumn:
    numbers = [array_of(columns[name]) for name in feature.of]
    return NumberColumn(NumberSpec(name=feature.name), feature_values(feature, numbers))


def with_features(features: Sequence[Feature], columns: Columns) -> dict[str, Column]:
    """The columns that conditions can name. A feature that is among them already is not worked out again."""
    tested = {name: column for name, column in columns.items() if not isinstance(column, DateColumn)}
    return tested | {feature.name: work_out(feature, columns) for feature in features if feature.name not in tested}
