"""Rows that stand for others: lines with a count, and sampled rows with a weight."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evorules.arrays import Floats, Indices
from evorules.errors import InputError, LimitError
from evorules.evaluation.influence import effective_count

_MOST_ROWS, _MOST_CELLS = 10_000_000, 100_000_000


def expanded(lines: Indices, counts: Floats, name: str, columns: int) -> Indices:
    """Returns each of the lines' positions as often as the column of `counts` says. Raises InputError if it cannot."""
    own = counts[lines]
    if not ((own >= 0) & (own == np.floor(own))).all():
        raise InputError(f"{name!r} must hold a whole number for every line, and none below 0.", field="count")
    if own.sum() > (most := min(_MOST_ROWS, _MOST_CELLS // max(columns, 1))):
        fact = f"{name!r} adds up to {own.sum():,.0f} rows, and the limit is {most:,}. Divide the counts by a number."
        raise LimitError(fact, field="count")
    return np.repeat(lines, own.astype(np.int64))


def apportioned(weights: Floats, rows: int) -> Indices:
    """Returns whole numbers that add up to `rows`. Any run of them is within one of its share by weight."""
    reached: Indices = np.rint(weights.cumsum() * (rows / weights.sum())).astype(np.int64)
    return np.diff(reached, prepend=0)


def representative(weights: Floats, keys: Sequence[ArrayLike]) -> Indices:
    """Returns the positions of rows that look like the population, and say as much about it as the weighted ones.

    Rows that are alike in the `keys` are drawn together, so their shares are nearly exact. The last counts most.
    """
    order = np.lexsort(keys)  # type: ignore[arg-type]
    return np.repeat(order, apportioned(weights[order], round(effective_count(weights))))
