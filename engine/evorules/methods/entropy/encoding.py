"""A rule as bits: one for each value of each column, set where the rule accepts that value."""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Bitset, Flags, Floats, Indices
from evorules.methods.bitsets import pack
from evorules.methods.decoding import decode
from evorules.methods.entropy.cuts import information
from evorules.rules.conditions import Condition
from evorules.tables.binning import BinnedTable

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
    value_rows: Bitset  # bits by words
    all_rows: Bitset
    blocks: Indices  # runs of words of one label: label, first word, end
    counts: Floats  # bits by labels: the rows that have that value and that label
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
    """`rows` are ordered by label. A value is a bin that has rows; a column with just one gets no bits."""
    y, labels = table.y[rows], len(table.labels)
    counts = {}
    for at, column in enumerate(table.columns):
        if np.count_nonzero(column.counts) > 1:
            cells = np.bincount(table.bins[at].take(rows) * np.int64(labels) + y, None, len(column.counts) * labels)
            counts[at] = cells.reshape(-1, labels)[column.counts > 0].astype(np.float64)
    columns = _most_informative(counts)
    starts = np.cumsum([0, *(len(counts[at]) for at in columns)])

    label_rows = np.bincount(y, minlength=labels)
    words = (label_rows + 63) // 64
    first_words = np.cumsum(words) - words
    used = np.zeros(64 * words.sum(), np.bool_)
    for first, size in zip(first_words, label_rows, strict=True):
        used[64 * first : 64 * first + size] = True
    row_at = np.zeros(len(used), np.int64)
    row_at[used] = rows
    all_rows = pack(used)
    value_rows = np.empty((starts[-1], len(all_rows)), np.uint64)
    for at, start in zip(columns, starts, strict=False):
        bins = table.bins[at].take(row_at)
        for bit, value in enumerate(np.flatnonzero(table.columns[at].counts).tolist(), start):
            value_rows[bit] = pack(bins == value) & all_rows
    blocks = [
        (label, start, min(start + BLOCK_WORDS, first + size))
        for label, (first, size) in enumerate(zip(first_words, words, strict=True))
        for start in range(first, first + size, BLOCK_WORDS)
    ]
    by_bit = np.concatenate([np.empty((0, labels)), *(counts[at] for at in columns)])
    return Encoding(table, columns, starts, value_rows, all_rows, np.array(blocks, np.int64), by_bit, label_rows)


def _most_informative(counts: dict[int, Floats]) -> list[int]:
    """The columns that fit in MAX_BITS, taken by their information gain for each bit."""

    def gain(at: int) -> float:
        return float(information(counts[at].sum(axis=0)) - information(counts[at]).sum()) / len(counts[at])

    kept, room = [], MAX_BITS
    for at in sorted(counts, key=gain, reverse=True):
        if len(counts[at]) <= room:
            kept.append(at)
            room -= len(counts[at])
    return sorted(kept)
