"""Moves a rule's thresholds off their bins' edges, to the best round number among the raw values."""

import math

import numpy as np

from evorules.arrays import Bins, Bitset, Flags, Floats, Indices
from evorules.methods.binning import BinnedTable, ColumnBins, NumberBins
from evorules.methods.bitsets import lowest_bit, pack, unpack
from evorules.methods.jit import kernel
from evorules.methods.thresholds import shortest_between
from evorules.methods.weighted.climbing import intersect, sum_of_rows
from evorules.methods.weighted.genes import gene_rows, rule_price
from evorules.methods.weighted.residuals import Packed, Residuals, gradient_of
from evorules.methods.weighted.space import Genes, Space


def cut_of(column: NumberBins, accepted: Flags) -> int | None:
    """Returns the last bin below a condition's threshold, or None if it only asks whether a value is missing."""
    of_values = accepted[: len(column.edges) + 1].tolist()
    return None if of_values[0] == of_values[-1] else of_values.index(of_values[-1]) - 1


_SURE_GAIN = 12.0
"""Chance gives one category in two thousand this much deviance."""


def passing_rows(table: BinnedTable, genes: Genes) -> Bitset:
    """Returns, for each of a rule's slots, the rows in its accepted bins."""
    passing = np.empty((len(genes.columns), (len(table.y) + 63) // 64), np.uint64)
    for slot, column in enumerate(genes.columns.tolist()):
        if column >= 0:
            gene_rows(table.bins[column], genes.accepted[slot], passing[slot])
    return passing


def refine(
    table: BinnedTable, space: Space, genes: Genes, res: Residuals, digit_price: float
) -> tuple[dict[int, float], Bitset]:
    """Returns the rule's thresholds by slot, and its rows. `res` must be exact.

    A condition that only made up for a bin's edge then no longer pays, and is taken out of `genes`.
    """
    while True:
        thresholds, passing = _thresholds(table, genes, res, digit_price)
        matched = np.empty(passing.shape[1], np.uint64)
        intersect(passing, genes.columns, len(table.y), matched)
        slot = idle_slot(space, res, passing, matched, genes.columns, genes.accepted) if thresholds else -1
        if slot < 0:
            return thresholds, matched
        genes.columns[slot] = -1


def _thresholds(
    table: BinnedTable, genes: Genes, res: Residuals, digit_price: float
) -> tuple[dict[int, float], Bitset]:
    """Returns the best round threshold of each slot that can have one, and the rows that then pass each slot."""
    passing, rows = passing_rows(table, genes), len(table.y)
    matched = np.empty(passing.shape[1], np.uint64)
    thresholds = {}
    for slot, at in enumerate(genes.columns.tolist()):
        column, accepted = table.columns[at], genes.accepted[slot]
        if at < 0:
            continue
        others = genes.columns.copy()
        others[slot] = -1
        intersect(passing, others, rows, matched)
        if not isinstance(column, NumberBins):
            _correct_list(column, table.bins[at], accepted, np.flatnonzero(unpack(matched, rows)), res)
            passing[slot] = pack(accepted[table.bins[at]])
            continue
        if (cut := cut_of(column, accepted)) is None:
            continue
        values, gains = near_cut(table.bins[at], column.values, len(column.edges) + 1, cut, matched, res.packed)
        if len(values) < 2:
            continue
        order = np.argsort(values)
        scale = 2 * res.unit if accepted[0] else -2 * res.unit
        low, high = best_gap(values[order], gains[order] * scale, digit_price)
        if not low < high:
            continue
        thresholds[slot] = threshold = shortest_between(low, high)
        passes = column.values <= threshold if accepted[0] else column.values > threshold
        passing[slot] = pack(passes | np.isnan(column.values) if accepted[len(column.edges) + 1] else passes)
    return thresholds, passing


def _correct_list(column: ColumnBins, bins: Bins, accepted: Flags, rows: Indices, res: Residuals) -> None:
    """Moves to the other side each category whose `rows` surely belong there. A voter saw too few of them to tell."""
    listed = accepted[: len(column.counts) - 1]
    saved = 2 * res.unit * np.bincount(bins[rows], res.packed[rows] >> 32, len(column.counts))[:-1]
    listed ^= np.where(listed, -saved, saved) > _SURE_GAIN


@kernel
def idle_slot(space: Space, res: Residuals, passing: Bitset, matched: Bitset, columns: Indices, accepted: Flags) -> int:
    """Returns the slot of the condition that falls furthest short of its price, or -1 if all pay or it is alone."""
    idlest, least, size, others = -1, 0.0, 0, np.empty_like(matched)
    price = rule_price(space, columns, accepted, 1.0, res.length_price)
    for slot in range(len(columns)):
        column = columns[slot]
        if column >= 0:
            columns[slot], size = -1, size + 1
            intersect(passing, columns, len(res.packed), others)
            for word in range(len(others)):
                others[word] &= ~matched[word]
            saved = -2 * res.unit * gradient_of(sum_of_rows(res.packed, others))
            saved -= price - rule_price(space, columns, accepted, 1.0, res.length_price)
            columns[slot] = column
            if saved < least:
                idlest, least = slot, saved
    return idlest if size > 1 else -1


@kernel
def near_cut(bins: Bins, values: Floats, size: int, cut: int, matched: Bitset, packed: Packed) -> tuple[Floats, Floats]:
    """Returns the matched rows' values and gradients, in the nearest bin with such rows on each side of a cut.

    `size` is the number of bins for values. Rows in a run of one value are summed, so that they need no sorting.
    """
    counts = np.zeros(size + 1, np.int64)
    rows, found = np.empty(len(bins), np.uint32), 0
    for word in range(len(matched)):
        bits = matched[word]
        while bits:
            rows[found] = 64 * word + lowest_bit(bits)
            counts[bins[rows[found]]] += 1
            found += 1
            bits &= bits - np.uint64(1)
    low, high = cut, cut + 1
    while low > 0 and counts[low] == 0:
        low -= 1
    while high < size - 1 and counts[high] == 0:
        high += 1
    near, gains = np.empty(counts[low] + counts[high]), np.empty(counts[low] + counts[high])
    last, kept = np.full(2, -1), 0
    for row in rows[:found]:
        if bins[row] == low or bins[row] == high:
            side = int(bins[row] == high)
            if last[side] < 0 or near[last[side]] != values[row]:
                near[kept], gains[kept], last[side] = values[row], 0.0, kept
                kept += 1
            gains[last[side]] += gradient_of(packed[row])
    return near[:kept], gains[:kept]


@kernel
def best_gap(values: Floats, gains: Floats, digit_price: float) -> tuple[float, float]:
    """Returns the two neighbours among the rising `values` between which a threshold is best placed.

    There the sum of the gains below it, less a price for each digit that it needs, is highest.
    """
    best, low, high, below = -np.inf, 0.0, 0.0, 0.0
    for at in range(len(values) - 1):
        below += gains[at]
        start, end = values[at], values[at + 1]
        if start == end or below <= best:
            continue
        digits = 0
        if not start <= 0 < end:
            unit = 10.0 ** math.floor(math.log10(max(abs(start), abs(end))))
            while digits < 15 and np.ceil(start / unit - 1e-9) >= end / unit - 1e-9:
                unit, digits = unit / 10, digits + 1
        if below - digit_price * digits > best:
            best, low, high = below - digit_price * digits, start, end
    return low, high
