"""Splits a column into segments within which no test can tell two values apart."""

from collections.abc import Iterable

import numpy as np

from evorules.rules.checks import ValueTest, edges
from evorules.tables.values.columns import (
    MISSING,
    UNLISTED,
    CategoryColumn,
    CategorySpec,
    Column,
    NumberColumn,
    NumberSpec,
)


def segments(spec: NumberSpec | CategorySpec, tests: Iterable[ValueTest]) -> Column:
    """A column with one value from each segment, and a missing value last.

    Numbers: every edge of a test, rising, then infinity.
    Categories: every value that a test names, then one that none does.
    """
    if isinstance(spec, CategorySpec):
        named = tuple(dict.fromkeys(value for test in tests for value in test.values))
        codes = np.array([*range(len(named)), UNLISTED, MISSING], np.int32)
        return CategoryColumn(spec.model_copy(update={"values": named}), codes)
    return NumberColumn(spec, np.array([*edges(tests), np.inf, np.nan]))
