"""Tests of one value. Every condition comes down to these, and they are all that is run, worded or exported."""

from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Literal, NamedTuple

import numpy as np

from evorules.arrays import Flags
from evorules.tables.values.columns import CategoryColumn, Column

Op = Literal[">", "<=", "in", "not in", "missing", "present"]


class Check(NamedTuple):
    """A missing value passes only `missing`. An unlisted category fails `in` and passes `not in`."""

    op: Op
    threshold: float = 0.0
    values: tuple[str, ...] = ()


MISSING_CHECK = Check("missing")


@dataclass(frozen=True)
class ValueTest:
    """A column's value passes if it passes every check of some option."""

    column: str
    options: tuple[tuple[Check, ...], ...]

    @property
    def thresholds(self) -> list[float]:
        return [check.threshold for option in self.options for check in option if check.op in (">", "<=")]

    @property
    def values(self) -> list[str]:
        return [value for option in self.options for check in option for value in check.values]

    @property
    def passes_missing(self) -> bool:
        return (MISSING_CHECK,) in self.options

    def passes(self, column: Column) -> Flags:
        return reduce(or_, (reduce(and_, (_passes(check, column) for check in option)) for option in self.options))


def _passes(check: Check, column: Column) -> Flags:
    if check.op in ("missing", "present"):
        return column.missing() if check.op == "missing" else ~column.missing()
    if not isinstance(column, CategoryColumn):
        return column.values > check.threshold if check.op == ">" else column.values <= check.threshold
    passing = np.full(len(column.spec.values) + 2, check.op == "not in")
    passing[[column.positions[value] for value in check.values if value in column.positions]] = check.op == "in"
    passing[-1] = False  # the code of a missing value is -1
    return passing.take(column.codes)
