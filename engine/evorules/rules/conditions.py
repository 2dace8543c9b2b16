"""A condition on one column, and which values pass it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from evorules.arrays import Flags
from evorules.tables.values.columns import Column, NumberColumn

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Interval = tuple[Number | None, Number | None]
"""(above, at most), with None for an open end."""


class _Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str


class Comparison(_Condition):
    """A number is above a threshold, or at most that."""

    op: Literal[">", "<="]
    value: Number
    or_missing: StrictBool = False


class Membership(_Condition):
    """A category is among some values, or is not. An unlisted one fails `in` and passes `not in`."""

    op: Literal["in", "not in"]
    value: tuple[str, ...] = Field(min_length=1)
    or_missing: StrictBool = False


class Within(_Condition):
    """A number is in one of several rising, separate intervals."""

    op: Literal["within"]
    value: tuple[Interval, ...] = Field(min_length=1)
    or_missing: StrictBool = False

    @model_validator(mode="after")
    def _rising(self) -> Self:
        ends = [
            end
            for above, at_most in self.value
            for end in (-np.inf if above is None else above, np.inf if at_most is None else at_most)
        ]
        if any(first >= second for first, second in pairwise(ends)):
            raise ValueError("the [above, at most] pairs of 'within' must rise, and not touch or overlap")
        if ends == [-np.inf, np.inf]:
            raise ValueError("[null, null] holds every number: use the op 'present'")
        return self


class Presence(_Condition):
    """A value is missing, or is not."""

    op: Literal["missing", "present"]


Condition = Annotated[Comparison | Membership | Within | Presence, Field(discriminator="op")]


def passes_missing(condition: Condition) -> bool:
    return condition.op == "missing" if isinstance(condition, Presence) else condition.or_missing


def thresholds(condition: Condition) -> list[float]:
    if isinstance(condition, Within):
        return [end for interval in condition.value for end in interval if end is not None]
    return [condition.value] if isinstance(condition, Comparison) else []


def size(conditions: Sequence[Condition]) -> int:
    """Each threshold counts as one condition, and so does a set of categories."""
    return sum(len(thresholds(condition)) or 1 for condition in conditions)


def holds(condition: Condition, column: Column) -> Flags:
    """Which rows pass. This is the one definition of a condition's meaning; the predictor is built from it."""
    if isinstance(condition, Presence):
        return column.missing() if condition.op == "missing" else ~column.missing()
    if isinstance(column, NumberColumn):
        assert not isinstance(condition, Membership)
        passed = _numbers_pass(condition, column)
        return passed | column.missing() if condition.or_missing else passed
    assert isinstance(condition, Membership)
    named, inside = set(condition.value), condition.op == "in"
    listed = [(value in named) == inside for value in column.spec.values]
    return np.array([*listed, not inside, condition.or_missing]).take(column.codes)  # UNLISTED, MISSING


def _numbers_pass(condition: Comparison | Within, column: NumberColumn) -> Flags:
    values = column.values
    if isinstance(condition, Comparison):
        return values > condition.value if condition.op == ">" else values <= condition.value
    # Each threshold below a value takes it into an interval, or out of one.
    crossed = np.searchsorted(thresholds(condition), values, side="left")
    starts_inside = condition.value[0][0] is None
    passed: Flags = (crossed % 2 != starts_inside) & ~column.missing()
    return passed
