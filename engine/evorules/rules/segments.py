"""Splits a column into segments within which no condition can tell two values apart."""

from collections.abc import Iterable

import numpy as np

from evorules.rules.conditions import Condition, thresholds
from evorules.tables.values.columns import (
    MISSING,
    UNLISTED,
    CategoryColumn,
    CategorySpec,
    Column,
    NumberColumn,
    NumberSpec,
)


def segments(spec: NumberSpec | CategorySpec, conditions: Iterable[Condition]) -> Column:
    """A column with one value from each segment, and a missing value last.

    Numbers: every threshold, rising, then infinity. Categories: every listed value, then an unlisted one.
    """
    if isinstance(spec, CategorySpec):
        return CategoryColumn(spec, np.array([*range(len(spec.values)), UNLISTED, MISSING], np.int32))
    edges = sorted({edge for condition in conditions for edge in thresholds(condition)})
    return NumberColumn(spec, np.array([*edges, np.inf, np.nan]))
