"""A condition on one column, as the JSON spells it, and the test that it comes down to."""

from collections.abc import Container, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import pairwise
from operator import and_
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, model_validator

from evorules.arrays import Flags
from evorules.rules.checks import MISSING_CHECK, RISING, Check, Op, ValueTest
from evorules.tables.values.columns import Column, Number

MAX_STEPS = 10

Interval = tuple[Number | None, Number | None]
"""(above, at most), with None for an open end."""


@lru_cache(maxsize=1024)  # fractions are slow, and each step of a rule asks for the whole ladder
def _ladder(*numbers: float) -> tuple[float, ...]:
    start, step, last = (Fraction(repr(number)) for number in numbers)
    return tuple(float(start + at * step) for at in range(min((last - start) // step, MAX_STEPS) + 1))


class _Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str

    def _test(self, or_missing: bool, *options: tuple[Check, ...]) -> ValueTest:
        return ValueTest(self.column, (*options, (MISSING_CHECK,)) if or_missing else options)


class Comparison(_Condition):
    """A number is above a threshold, at least that, below it, or at most that.

    With `step` and `last` there are further thresholds, and the rule counts once for each that the number passes.
    """

    op: Literal[">", ">=", "<", "<="]
    value: Number
    or_missing: StrictBool = False
    step: Annotated[Number, Field(gt=0)] | None = None
    last: Number | None = None
    missing_steps: StrictInt = Field(default=0, ge=0, description="How many of the steps a missing value passes.")

    @property
    def rising(self) -> bool:
        """Whether it is the high numbers that pass."""
        return self.op in RISING

    @property
    def thresholds(self) -> list[float]:
        """From the easiest to the hardest. They are exact decimals, so that 0.1 and a step of 0.2 give 0.3."""
        if self.step is None or self.last is None:
            return [self.value]
        return list(_ladder(self.value, self.step if self.rising else -self.step, self.last))

    @property
    def test(self) -> ValueTest:
        return self.test_at(0)

    def test_at(self, step: int) -> ValueTest:
        return self._test(self.or_missing or step < self.missing_steps, (Check(self.op, self.thresholds[step]),))

    @model_validator(mode="after")
    def _steps_fit(self) -> Self:
        if (self.step is None) != (self.last is None) or (self.missing_steps and self.step is None):
            raise ValueError("steps need both 'step' and 'last'")
        if not (count := len(self.thresholds)):
            raise ValueError(f"with {self.op!r}, 'last' must be {'above' if self.rising else 'below'} 'value'")
        if count > MAX_STEPS:
            raise ValueError(f"there may be at most {MAX_STEPS} thresholds: take a larger 'step' or a nearer 'last'")
        if self.missing_steps > count:
            raise ValueError(f"'missing_steps' must be at most the number of thresholds, {count}")
        if self.step is not None and self.or_missing:
            raise ValueError("with steps, say how many a missing value passes in 'missing_steps', not 'or_missing'")
        return self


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


def is_stepped(condition: Condition) -> bool:
    return isinstance(condition, Comparison) and condition.step is not None


def speaks_of_missing(condition: Condition) -> bool:
    """Whether the condition itself says what a missing value does."""
    return isinstance(condition, Presence) or condition.test.passes_missing


def thresholds(condition: Condition) -> list[float]:
    return condition.thresholds if isinstance(condition, Comparison) else condition.test.thresholds


def step_count(condition: Condition) -> int:
    return len(thresholds(condition)) if is_stepped(condition) else 1


def tests_at(conditions: Sequence[Condition], step: int) -> list[ValueTest]:
    """What a rule tests for one of its steps, counted from 0."""
    return [each.test_at(step) if isinstance(each, Comparison) and each.step else each.test for each in conditions]


def by_column(conditions: Sequence[Condition]) -> dict[str, tuple[Condition, ...]]:
    """The conditions on each column or feature, in the order in which they come."""
    grouped: dict[str, list[Condition]] = {}
    for condition in conditions:
        grouped.setdefault(condition.column, []).append(condition)
    return {name: tuple(own) for name, own in grouped.items()}


def size(conditions: Sequence[Condition], features: Container[str] = ()) -> int:
    """Returns how much the conditions are to read.

    Each threshold counts as one, and so does a set of categories. Steps count as two, and a feature as one more.
    """
    plain = sum(2 if is_stepped(condition) else len(thresholds(condition)) or 1 for condition in conditions)
    return plain + sum(condition.column in features for condition in conditions)


def holds(condition: Condition, column: Column) -> Flags:
    """Returns flags for the rows that pass the condition, or its first step if it has steps."""
    return condition.test.passes(column)


def match(conditions: Sequence[Condition], columns: Mapping[str, Column]) -> Flags:
    """The rows that pass all of a rule's conditions."""
    return reduce(and_, (holds(condition, columns[condition.column]) for condition in conditions))
