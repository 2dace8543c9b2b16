"""The formula of each feature, written once for the scorers and every export.

The Python export embeds this, so it uses only the standard library and what else is embedded.
"""

import math
import operator
import sys
from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from evorules.tables.values.scalars import MARK, NO_TIME

Value = TypeVar("Value")
Sign = Literal["+", "-", "*", "/"]

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
ABOVE_ALL = sys.float_info.max
"""A positive number over 0. It passes the same tests as infinity, which stands for an unreadable cell."""
SIZES = (1e-6, 1e-3, 1.0, 1e3, 1e6, 1e9, 1e12)
SCALES = (1e21, 1e18, 1e15, 1e12, 1e9, 1e6, 1e3, 1.0)
"""A number below the i-th of the SIZES is rounded to whole parts of the i-th of these, which keeps 12 to 15 digits."""
STEPS = ("in its hour", "mark", "unrounded", "size", "scale")
"""The values that a formula may keep on its way. Each may use those before it."""
# Adding this and taking it away again rounds a double to a whole number, in every language alike.
_ROUNDER = 1.5 * 2.0**52


class Formula(NamedTuple):
    """A feature as it is run. `fills` has what is read for each missing input, or None where that stays missing."""

    name: str
    op: str
    of: tuple[str, ...]
    fills: tuple[float | None, ...]
    above_over_zero: bool
    rounded: bool
    as_written: bool


class Arithmetic(Protocol[Value]):
    """A language's doubles. Unless it says otherwise, an operation gives a missing value for one."""

    def number(self, value: float) -> Value: ...

    def apply(self, sign: Sign, one: Value, other: Value) -> Value: ...

    def floor(self, value: Value) -> Value: ...

    def size(self, value: Value) -> Value:
        """The absolute value."""

    def filled(self, value: Value, fill: Value) -> Value:
        """Returns `fill` where `value` is missing, and else `value`."""

    def when(self, value: Value, test: Literal[">", "="], then: Value) -> Value:
        """Returns `then` where `value` is above 0 or equal to it, as `test` asks, and else a missing value."""

    def scale(self, size: Value) -> Value:
        """The one of the SCALES for a number of this size. Where that is missing, anything will do."""

    def kept(self, step: str, value: Value) -> Value:
        """The same value, for use in several places. A language may give it a name."""


def work_out_formula(formula: Formula, inputs: Sequence[Value], arithmetic: Arithmetic[Value]) -> Value:
    """A date is a moment, counted from 1970, which began on a Thursday."""
    number, apply = arithmetic.number, arithmetic.apply

    def whole(amount: Value, size: int) -> Value:
        return arithmetic.floor(apply("/", amount, number(size)))

    def rest(amount: Value, size: int) -> Value:
        return apply("-", amount, apply("*", number(size), whole(amount, size)))

    def rounded(amount: Value, size: Value) -> Value:
        """The double nearest to the decimal that a reader would work out, as binary errors are in the 16th digit."""
        scale = arithmetic.kept("scale", arithmetic.scale(size))
        parts = apply("-", apply("+", apply("*", amount, scale), number(_ROUNDER)), number(_ROUNDER))
        return apply("/", parts, scale)

    def mark_of(moment: Value) -> Value:
        within = arithmetic.kept("in its hour", rest(moment, 3600))  # small enough for any language's floor
        return arithmetic.kept("mark", apply("/", apply("-", within, arithmetic.floor(within)), number(MARK)))

    pairs = zip(inputs, formula.fills, strict=True)
    read = [value if fill is None else arithmetic.filled(value, number(fill)) for value, fill in pairs]
    first, last = read[0], read[-1]
    if formula.op == "ratio":
        ratio = arithmetic.kept("unrounded", apply("/", first, arithmetic.when(last, ">", last)))
        ratio = rounded(ratio, arithmetic.size(ratio)) if formula.rounded else ratio
        if not formula.above_over_zero:
            return ratio
        return arithmetic.filled(ratio, arithmetic.when(last, "=", arithmetic.when(first, ">", number(ABOVE_ALL))))
    if formula.op == "difference":
        difference = apply("-", first, last)
        if not formula.rounded:
            return difference
        return rounded(difference, arithmetic.kept("size", apply("+", arithmetic.size(first), arithmetic.size(last))))
    if formula.op == "hour":
        hour = rest(whole(first, 3600), 24)
        if formula.as_written:
            return hour
        return arithmetic.when(arithmetic.size(apply("-", mark_of(first), number(NO_TIME))), ">", hour)
    if formula.op == "weekday":
        return apply("+", rest(apply("+", whole(first, 86_400), number(3)), 7), number(1))
    marks = mark_of(first), mark_of(last)
    seconds = apply("-", apply("-", last, first), apply("*", apply("-", marks[1], marks[0]), number(MARK)))
    if not formula.as_written:  # Where both have a zone, it is the time that has passed.
        start, end = (arithmetic.when(apply("-", mark, number(NO_TIME)), ">", mark) for mark in marks)
        seconds = apply("-", seconds, arithmetic.filled(apply("*", apply("-", end, start), number(60)), number(0)))
    return whole(seconds, 86_400)


class _Floats:
    """Python's own numbers, with NaN for a missing one."""

    def number(self, value: float) -> float:
        return value

    def apply(self, sign: Sign, one: float, other: float) -> float:
        return float(OPERATORS[sign](one, other))

    def floor(self, value: float) -> float:
        return value // 1

    def size(self, value: float) -> float:
        return abs(value)

    def filled(self, value: float, fill: float) -> float:
        return value if value == value else fill

    def when(self, value: float, test: str, then: float) -> float:
        return then if (value > 0 if test == ">" else value == 0) else math.nan

    def scale(self, size: float) -> float:
        return SCALES[bisect_right(SIZES, size)]

    def kept(self, step: str, value: float) -> float:
        return value


def feature_value(formula: Formula, inputs: Sequence[float]) -> float:
    """Returns a feature's value for one record. It is NaN if missing, and an overflow gives the largest float."""
    value = work_out_formula(formula, inputs, _Floats())
    return math.copysign(ABOVE_ALL, value) if math.isinf(value) else value
