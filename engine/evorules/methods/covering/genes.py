"""A rule as genes, one for each column: a weight, an operator and a value.

A gene's test is `= value` in a category column and `<= value` in a number column. Its operator has two bits:
WITH_MISSING lets missing values pass the test too, and NEGATED then turns the outcome round.
"""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Bins, Bitset, Flags, Floats, Indices
from evorules.methods.binning import BinnedTable, ColumnBins, NumberBins
from evorules.methods.bitsets import pack
from evorules.methods.decoding import decode
from evorules.rules.conditions import Condition

WEIGHT, OPERATOR, VALUE = 0, 1, 2
"""A gene's fields. All three are kept as floats, so that a rule is one array of genes by fields."""
NEGATED, WITH_MISSING = 1, 2
FIRST, VALUES, OPERATORS, ORDERED = 0, 1, 2, 3
"""The fields of `Alleles.layout`."""

MAX_CATEGORIES = 1000
# 256 MB of bitsets. A table with too many values for that is searched on fewer rows.
MAX_BITS = 1 << 31


@dataclass(frozen=True, eq=False)
class Alleles:
    """What each gene can hold, and the searched rows that pass each of its tests."""

    columns: list[ColumnBins]
    layout: Indices  # for each gene: its first row in `passing`, its numbers of values and operators, is it a number
    passing: Bitset  # values by words
    missing: Bitset  # genes by words

    def rows(self, gene: int, fields: Floats) -> Bitset:
        """The rows that pass a gene. The bits past the last row may be set."""
        operator = int(fields[OPERATOR])
        passed: Bitset = self.passing[self.layout[gene, FIRST] + int(fields[VALUE])]
        if operator & WITH_MISSING:
            passed = passed | self.missing[gene]
        return ~passed if operator & NEGATED else passed

    def conditions(self, gene: int, fields: Floats) -> list[Condition]:
        column, operator = self.columns[gene], int(fields[OPERATOR])
        accepted = _passes(column, np.arange(len(column.counts), dtype=np.uint16), int(fields[VALUE]))
        accepted[-1] = bool(operator & WITH_MISSING)
        return decode(column, ~accepted if operator & NEGATED else accepted)


def affordable_rows(table: BinnedTable) -> int:
    return MAX_BITS // max(1, sum(len(column.counts) for column in table.columns))


def find_alleles(table: BinnedTable, rows: Indices) -> Alleles:
    """A column whose rows are all in one bin gets no gene."""
    usable = [at for at, column in enumerate(table.columns) if np.count_nonzero(column.counts) > 1]
    columns = [table.columns[at] for at in usable]
    layout = np.zeros((len(columns), 4), np.int64)
    layout[:, VALUES] = [_values(column) for column in columns]
    layout[:, FIRST] = np.cumsum(layout[:, VALUES]) - layout[:, VALUES]
    layout[:, OPERATORS] = [4 if column.counts[-1] else 2 for column in columns]
    layout[:, ORDERED] = [isinstance(column, NumberBins) for column in columns]
    words = (len(rows) + 63) // 64
    passing = np.empty((layout[:, VALUES].sum(), words), np.uint64)
    missing = np.empty((len(columns), words), np.uint64)
    for gene, (at, column) in enumerate(zip(usable, columns, strict=True)):
        bins = table.bins[at].take(rows)
        missing[gene] = pack(bins == len(column.counts) - 1)
        for value in range(layout[gene, VALUES]):
            passing[layout[gene, FIRST] + value] = pack(_passes(column, bins, value))
    return Alleles(columns, layout, passing, missing)


def _values(column: ColumnBins) -> int:
    """A value for each threshold or listed category. With missing values there is one more, for `present`."""
    return len(column.counts) - 2 + bool(column.counts[-1])


def _passes(column: ColumnBins, bins: Bins, value: int) -> Flags:
    by_order = isinstance(column, NumberBins) or value == len(column.counts) - 2
    passed: Flags = bins <= value if by_order else bins == value
    return passed
