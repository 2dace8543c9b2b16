"""Turns typed columns into the matrices that scikit-learn's learners take. All is learned from training rows."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from evorules.arrays import Floats
from evorules.tables.values.columns import CategoryColumn, Column, NumberColumn

Encoding = Literal["ordinal", "one_hot", "binned"]
"""`ordinal`: numbers as they are and a code for each category, NaN where missing.
`one_hot`: standardised numbers, a flag where one is missing, and a flag for each category.
`binned`: a code below MOST_CODES for every cell, with numbers cut at their deciles.
"""
MOST_CODES = 255  # scikit-learn's boosted trees take no more categories
_ONE_HOT_WIDTH = 400
_LARGEST = 1e30  # trees work in 32-bit floats, and squares must stay finite

_Block = Callable[[Floats], Floats]


class Encoder:
    """The rarest categories of a column share one code, so the width is bounded whatever the table holds."""

    def __init__(self, columns: Sequence[Column], encoding: Encoding) -> None:
        self.is_category = [isinstance(column, CategoryColumn) for column in columns]
        most = _one_hot_room(columns) if encoding == "one_hot" else MOST_CODES - 2
        self._blocks = [
            _category_block(column, encoding, most)
            if isinstance(column, CategoryColumn)
            else _number_block(_cells(column), encoding)
            for column in columns
        ]
        self.width = self.encode([column.take(np.arange(1)) for column in columns]).shape[1]

    def encode(self, columns: Sequence[Column]) -> Floats:
        return np.column_stack([block(_cells(column)) for block, column in zip(self._blocks, columns, strict=True)])


def _cells(column: Column) -> Floats:
    if isinstance(column, NumberColumn):
        return column.values.clip(-_LARGEST, _LARGEST)
    return column.codes.astype(np.float64)


def _one_hot_room(columns: Sequence[Column]) -> int:
    """The most categories that each column can keep within the width, and 4 at the least."""
    sizes = np.array([len(np.unique(column.codes)) for column in columns if isinstance(column, CategoryColumn)])
    return next((most for most in range(_ONE_HOT_WIDTH, 4, -1) if sizes.clip(max=most).sum() <= _ONE_HOT_WIDTH), 4)


def _category_block(column: CategoryColumn, encoding: Encoding, most: int) -> _Block:
    """Missing is a category like any other."""
    codes, counts = np.unique(column.codes, return_counts=True)
    kept = codes[np.argsort(-counts, kind="stable")[:most]]
    ranks = np.full(len(column.spec.values) + 2, float(len(kept)))  # the last two serve UNLISTED and MISSING
    ranks[kept] = np.arange(len(kept))
    if encoding == "one_hot":
        return lambda cells: np.equal.outer(ranks[cells.astype(np.int64)], np.arange(len(kept))).astype(np.float64)
    return lambda cells: ranks[cells.astype(np.int64)]


def _number_block(training: Floats, encoding: Encoding) -> _Block:
    present = training[~np.isnan(training)]
    if not len(present):
        return np.zeros_like
    if encoding == "ordinal":
        return lambda cells: cells
    if encoding == "binned":
        edges = np.unique(np.quantile(present, np.arange(1, 10) / 10))
        return lambda cells: np.where(np.isnan(cells), len(edges) + 1.0, np.searchsorted(edges, cells))
    centre, scale, flagged = np.median(present), present.std() or 1.0, len(present) < len(training)

    def standardise(cells: Floats) -> Floats:
        # arcsinh keeps the order, and stops a few huge amounts from swamping a network.
        values = np.nan_to_num(np.arcsinh((cells - centre) / scale))
        return np.column_stack([values, np.isnan(cells)]) if flagged else values

    return standardise
