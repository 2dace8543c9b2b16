"""Tests of one value. Every condition comes down to these, and they are all that is run, worded or exported."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import and_, ge, gt, le, lt, or_
from typing import Literal, NamedTuple

import numpy as np

from evorules.arrays import Flags
from evorules.rules.phrases import Cut
from evorules.tables.values.columns import CategoryColumn, Column

Op = Literal[">", ">=", "<", "<=", "in", "not in", "missing", "present"]
COMPARISONS = {">": gt, ">=": ge, "<": lt, "<=": le}
RISING = (">", ">=")
"""The comparisons that high numbers pass."""


class Check(NamedTuple):
    """A missing value passes only `missing`. An unlisted category fails `in` and passes `not in`."""

    op: Op
    threshold: float = 0.0
    values: tuple[str, ...] = ()

    @property
    def cut(self) -> Cut:
        """Where a comparison parts the numbers: its threshold, and whether that belongs to the lower part."""
        return self.threshold, self.op in (">", "<=")


MISSING_CHECK = Check("missing")


@dataclass(frozen=True)
class ValueTest:
    """A column's value passes if it passes every check of some option."""

    column: str
    options: tuple[tuple[Check, ...], ...]

    @property
    def cuts(self) -> list[Cut]:
        return [check.cut for option in self.options for check in option if check.op in COMPARISONS]

    @property
    def thresholds(self) -> list[float]:
        return [threshold for threshold, _ in self.cuts]

    @property
    def edges(self) -> list[float]:
        """For each cut, the highest float of its lower part. For `<` and `>=` that is just under the threshold."""
        return [threshold if is_lower else math.nextafter(threshold, -math.inf) for threshold, is_lower in self.cuts]

    @property
    def values(self) -> list[str]:
        return [value for option in self.options for check in option for value in check.values]

    @property
    def passes_missing(self) -> bool:
        return (MISSING_CHECK,) in self.options

    def passes(self, column: Column) -> Flags:
        return reduce(or_, (reduce(and_, (_passes(check, column) for check in option)) for option in self.options))

    def filled(self, fill: float | str) -> "ValueTest":
        """The test that a missing value passes just when `fill` passes this one."""
        options = tuple(option for option in self.options if option != (MISSING_CHECK,))
        if any(all(_passes_value(check, fill) for check in option) for option in options):
            return ValueTest(self.column, (*options, (MISSING_CHECK,)))
        return ValueTest(self.column, options or ((MISSING_CHECK, Check("present")),))


def _passes_value(check: Check, value: float | str) -> bool:
    if check.op in COMPARISONS:
        return bool(COMPARISONS[check.op](float(value), check.threshold))
    return (value in check.values) == (check.op == "in") if check.values else check.op == "present"


def _passes(check: Check, column: Column) -> Flags:
    if check.op in ("missing", "present"):
        return column.missing() if check.op == "missing" else ~column.missing()
    if not isinstance(column, CategoryColumn):
        return np.asarray(COMPARISONS[check.op](column.values, check.threshold))
    passing = np.full(len(column.spec.values) + 2, check.op == "not in")
    passing[[column.positions[value] for value in check.values if value in column.positions]] = check.op == "in"
    passing[-1] = False  # the code of a missing value is -1
    return passing.take(column.codes)


def edges(tests: Iterable[ValueTest]) -> list[float]:
    """Returns, rising, the highest number below each place where one of the tests parts the numbers."""
    return sorted({edge for test in tests for edge in test.edges})


def cuts(tests: Iterable[ValueTest]) -> list[Cut]:
    """Returns the tests' distinct thresholds, rising, each with whether it belongs to the numbers below it."""
    return sorted({cut for test in tests for cut in test.cuts})
