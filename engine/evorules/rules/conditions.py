"""A condition on one column, as the JSON spells it, and the test that it comes down to."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise
from operator import and_
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from evorules.arrays import Flags
from evorules.rules.checks import MISSING_CHECK, Check, Op, ValueTest
from evorules.tables.values.columns import Column

Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Interval = tuple[Number | None, Number | None]
"""(above, at most), with None for an open end."""


class _Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str

    def _test(self, or_missing: bool, *options: tuple[Check, ...]) -> ValueTest:
        return ValueTest(self.column, (*options, (MISSING_CHECK,)) if or_missing else options)


class Comparison(_Condition):
    """A number is above a threshold, or at most that."""

    op: Literal[">", "<="]
    value: Number
    or_missing: StrictBool = False

    @property
    def test(self) -> ValueTest:
        return self._test(self.or_missing, (Check(self.op, self.value),))


class Membership(_Condition):
    """A category is among some values, or is not. An unlisted one fails `in` and passes `not in`."""

    op: Literal["in", "not in"]
    value: tuple[str, ...] = Field(min_length=1)
    or_missing: StrictBool = False

    @property
    def test(self) -> ValueTest:
        return self._test(self.or_missing, (Check(self.op, values=self.value),))


class Within(_Condition):
    """A number is in one of several rising, separate intervals."""

    op: Literal["within"]
    value: tuple[Interval, ...] = Field(min_length=1)
    or_missing: StrictBool = False

    @property
    def test(self) -> ValueTest:
        ends: list[tuple[tuple[Op, float | None], ...]] = [((">", low), ("<=", high)) for low, high in self.value]
        options = (tuple(Check(op, end) for op, end in pair if end is not None) for pair in ends)
        return self._test(self.or_missing, *options)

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

    @property
    def test(self) -> ValueTest:
        return self._test(False, (Check(self.op),))


Condition = Annotated[Comparison | Membership | Within | Presence, Field(discriminator="op")]


def thresholds(condition: Condition) -> list[float]:
    return condition.test.thresholds


def size(conditions: Sequence[Condition]) -> int:
    """Each threshold counts as one condition, and so does a set of categories."""
    return sum(len(thresholds(condition)) or 1 for condition in conditions)


def holds(condition: Condition, column: Column) -> Flags:
    return condition.test.passes(column)


def match(conditions: Sequence[Condition], columns: Mapping[str, Column]) -> Flags:
    """The rows that pass all of a rule's conditions."""
    return reduce(and_, (holds(condition, columns[condition.column]) for condition in conditions))
