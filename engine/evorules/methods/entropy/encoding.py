"""A rule as bits: one for each value of each column, set where the rule accepts that value."""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Bitset, Flags, Indices
from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.bitsets import pack
from evorules.methods.decoding import decode
from evorules.methods.entropy.cuts import information
from evorules.rules.conditions import Condition

# The population and the bitsets grow with the bits of a rule, so this bounds the memory of any search.
MAX_BITS = 4096
MAX_CATEGORIES = 1000
# A block's vote counts fit in the processor's first cache.
BLOCK_WORDS = 256


@dataclass(frozen=True, eq=False)
class Encoding:
    """The searched rows as bitsets. Each label's rows start on a new word, so no word holds two labels."""

    table: BinnedTable
    columns: list[int]  # positions in the table
    starts: Indices  # column i has the bits from starts[i] up to starts[i + 1]
    ordered: Flags  # for each column, whether it holds numbers
    value_rows: Bitset  # bits by words
    all_rows: Bitset
    blocks: Indices  # runs of words of one label: label, first word, end
    counts: Indices  # bits by labels: the rows that have that value and that label
    label_rows: Indices

    def conditions(self, rule: Flags) -> list[Condition]:
        found = []
        for at, start, stop in zip(self.columns, self.starts, self.starts[1:], strict=False):
            column = self.table.columns[at]
            accepted = np.zeros(len(column.counts), np.bool_)
            accepted[column.counts > 0] = rule[start:stop]
            found += decode(column, accepted)
        return found


def encode(table: BinnedTable, rows: Indices) -> Encoding:
    """Returns the `rows`, which are ordered by label, as a bitset for each value of each column.

    A value is a bin that has rows, and a column with just one gets no bits.
    """
    y = table.y[rows]
    label_rows = np.bincount(y, minlength=len(table.labels))
    usable = [at for at, column in enumerate(table.columns) if np.count_nonzero(column.counts) > 1]
    columns = _most_informative(table, usable, rows)
    values = [np.flatnonzero(table.columns[at].counts).tolist() for at in columns]
    starts = np.cumsum([0, *map(len, values)])
    used, blocks = _lay_out(label_rows)
    row_at = np.zeros(len(used), np.int64)
    row_at[used] = rows
    all_rows = pack(used)
    value_rows = np.empty((starts[-1], len(all_rows)), np.uint64)
    for at, start, of_column in zip(columns, starts, values, strict=False):
        bins = table.bins[at].take(row_at)
        for bit, value in enumerate(of_column, start):
            value_rows[bit] = pack(bins == value) & all_rows
    counts = np.zeros((starts[-1], len(label_rows)), np.int64)
    for label, start, stop in blocks:
        counts[:, label] += np.bitwise_count(value_rows[:, start:stop]).sum(axis=1, dtype=np.int64)
    ordered = np.array([isinstance(table.columns[at], NumberBins) for at in columns], np.bool_)
    return Encoding(table, columns, starts, ordered, value_rows, all_rows, blocks, counts, label_rows)


def _lay_out(label_rows: Indices) -> tuple[Flags, Indices]:
    """Returns flags for the bits that stand for a row, and the blocks of words, each as its label, start and end."""
    words = (label_rows + 63) // 64
    used = np.zeros(64 * words.sum(), np.bool_)
    blocks = []
    for label, end in enumerate(np.cumsum(words)):
        first = end - words[label]
        used[64 * first : 64 * first + label_rows[label]] = True
        blocks += [(label, start, min(start + BLOCK_WORDS, end)) for start in range(first, end, BLOCK_WORDS)]
    return used, np.array(blocks, np.int64)


def _most_informative(table: BinnedTable, columns: list[int], rows: Indices) -> list[int]:
    """Returns those of the columns that fit in MAX_BITS, taken by their information gain for each bit."""
    bits = {at: int(np.count_nonzero(table.columns[at].counts)) for at in columns}
    if sum(bits.values()) <= MAX_BITS:
        return columns
    y, labels = table.y[rows], len(table.labels)

    def gain(at: int) -> float:
        cells = np.bincount(
            table.bins[at].take(rows) * np.int64(labels) + y, None, len(table.columns[at].counts) * labels
        )
        counts = cells.reshape(-1, labels).astype(np.float64)
        return float(information(counts.sum(axis=0)) - information(counts).sum()) / bits[at]

    kept, room = [], MAX_BITS
    for at in sorted(columns, key=gain, reverse=True):
        if bits[at] <= room:
            kept.append(at)
            room -= bits[at]
    return sorted(kept)
