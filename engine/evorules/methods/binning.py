"""Bins the training rows. A bin owns its upper edge, and a column's last bin is for missing values."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evorules.arrays import Bins, Codes, Floats, Indices
from evorules.methods.examples import Examples
from evorules.methods.features import offered_features, with_columns_of
from evorules.methods.jit import kernel
from evorules.rules.features import Feature
from evorules.tables.specs import enough_rows
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, NumberColumn, NumberSpec

Cutter = Callable[[Floats], Indices]
"""Chooses the cuts of a number column from the weight of each label at each distinct value, in rising order
(shape: values by labels, two values at least). It returns rising indices i, each a cut between i and i + 1.
"""

# Values times labels that a cutter is shown, which bounds the memory for a column.
_MOST_HASHED = 300_000
_MOST_TOTALS = 4_000_000


@dataclass(frozen=True)
class Binning:
    """How a method wants its columns binned."""

    cutter: Cutter
    max_categories: int = 2000


@dataclass(frozen=True, eq=False)
class NumberBins:
    """Bin i holds edges[i - 1] < value <= edges[i]. Every edge is a training value."""

    spec: NumberSpec
    edges: Floats
    values: Floats
    counts: Indices


@dataclass(frozen=True, eq=False)
class CategoryBins:
    """A bin for each of `spec.values`, commonest first, then the pool of rare values."""

    spec: CategorySpec
    counts: Indices


ColumnBins = NumberBins | CategoryBins
"""`counts` has the number of rows in each bin. Only the pool and the bin for missing values can be empty,
unless the whole column is missing."""


@dataclass(frozen=True, eq=False)
class BinnedTable:
    """`bins` has a row for each column. Labels run from the commonest down; weights are positive.

    The last columns, here and in `examples`, are those of the `features`.
    """

    examples: Examples
    columns: tuple[ColumnBins, ...]
    bins: Bins
    features: tuple[Feature, ...] = ()

    @property
    def y(self) -> Codes:
        return self.examples.y

    @property
    def labels(self) -> tuple[str, ...]:
        return self.examples.labels

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.y)) if self.examples.weights is None else self.examples.weights

    def feature_at(self, position: int) -> Feature | None:
        place = position - len(self.columns) + len(self.features)
        return self.features[place] if place >= 0 else None


def bin_table(examples: Examples, binning: Binning, threads: int = 1) -> BinnedTable:
    examples = _weighed(examples).by_frequency()
    features = offered_features(examples)
    examples = with_columns_of(features, examples)
    return BinnedTable(examples, *_bin_columns(examples.columns, examples, binning, threads), tuple(features))


def with_features(table: BinnedTable, features: Sequence[Feature], binning: Binning) -> BinnedTable:
    """Returns the table with a column for each feature. They come last, so the others keep their positions."""
    examples = with_columns_of(features, table.examples)
    columns, bins = _bin_columns(examples.columns[len(table.columns) :], examples, binning, 1)
    return BinnedTable(examples, table.columns + columns, np.vstack([table.bins, bins]), (*table.features, *features))


def label_totals(table: BinnedTable, position: int) -> Floats:
    """The weight of a column's rows, as bins by labels."""
    totals = np.zeros((len(table.columns[position].counts), len(table.labels)))
    _add_rows(table.bins[position], table.y, table.weights, totals)
    return totals


@kernel
def positions_in(distinct: Floats, values: Floats) -> Indices:
    """Returns the position of each value among the `distinct` ones, of which NaN is the last."""
    bits = 2 + int(math.log2(len(distinct)))
    slots, positions = np.full(1 << bits, -1, np.int32), np.empty(len(values), np.int64)
    keys, wanted = (distinct + 0.0).view(np.uint64), (values + 0.0).view(np.uint64)  # adding 0 makes 0 of -0
    for at in range(len(keys)):
        slot = _first_slot(keys[at], bits)
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = at
    for row in range(len(values)):
        slot = _first_slot(wanted[row], bits)
        while not np.isnan(values[row]) and keys[slots[slot]] != wanted[row]:
            slot = (slot + 1) & (len(slots) - 1)
        positions[row] = len(keys) - 1 if np.isnan(values[row]) else slots[slot]
    return positions


@kernel
def _first_slot(key: np.uint64, bits: int) -> np.int64:
    return np.int64(((key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits))


@kernel
def _add_rows(bins: Bins, y: Codes, weights: Floats, totals: Floats) -> None:
    for row in range(len(y)):
        totals[bins[row], np.uint32(y[row])] += weights[row]


def _bin_columns(
    columns: Sequence[Column], examples: Examples, binning: Binning, threads: int
) -> tuple[tuple[ColumnBins, ...], Bins]:
    bins = np.empty((len(columns), len(examples)), np.uint16)

    def bin_column(column: Column, out: Bins) -> ColumnBins:
        if isinstance(column, NumberColumn):
            return _bin_numbers(column, examples, binning.cutter, out)
        return _bin_categories(column, binning.max_categories, out)

    with ThreadPoolExecutor(threads) as pool:
        return tuple((pool.map if threads > 1 else map)(bin_column, columns, bins)), bins


def _weighed(examples: Examples) -> Examples:
    """Returns the examples without those of weight 0, so that those shape nothing, not even a bin.

    The other weights are scaled to sum to Kish's effective number of rows: their unit must not pass for evidence.
    """
    if examples.weights is None:
        return examples
    rows = np.flatnonzero(examples.weights)
    weights = np.maximum(examples.weights[rows] / examples.weights.max(), 1e-12)
    kept = examples if len(rows) == len(examples) else examples.take(rows)
    return replace(kept, weights=weights * (weights.sum() / np.square(weights).sum()))


def _distinct(values: Floats) -> tuple[Floats, Indices]:
    """Returns the distinct values in order, with NaN last and once, and each value's position among them."""
    sample = values[:: max(len(values) // 2000, 1)]
    # Hashing beats an indirect sort only while its table fits into the processor's cache.
    if len(values) > _MOST_HASHED and len(np.unique(sample)) > 0.995 * len(sample):
        return np.unique(values, return_inverse=True)
    return (distinct := np.unique(values)), positions_in(distinct, values)


def _bin_numbers(column: NumberColumn, examples: Examples, cutter: Cutter, out: Bins) -> NumberBins:
    distinct, position = _distinct(column.values)
    had_missing = bool(np.isnan(distinct[-1]))
    present, labels = len(distinct) - had_missing, len(examples.labels)
    if (run := -(-present * labels // _MOST_TOTALS)) > 1:
        # Runs of neighbouring values count as their highest one.
        highest = distinct[:present][::-run][::-1]
        position = np.where(position < present, len(highest) - 1 - (present - 1 - position) // run, len(highest))
        distinct, present = np.append(highest, distinct[present:]), len(highest)
    totals = np.bincount(position * labels + examples.y, examples.weights, len(distinct) * labels)
    by_value = totals.reshape(-1, labels)[:present].astype(np.float64)
    cuts = cutter(by_value) if present > 1 else np.empty(0, np.int64)
    bin_of = np.searchsorted(cuts, np.arange(len(distinct))).astype(np.uint16)
    bin_of[present:] = len(cuts) + 1
    out[:] = bin_of[position]
    sizes = np.bincount(out, minlength=len(cuts) + 2)
    spec = column.spec.model_copy(update={"had_missing": bool(sizes[-1] >= enough_rows(len(out)))})
    return NumberBins(spec, distinct[cuts], column.values, sizes)


def _bin_categories(column: CategoryColumn, most: int, out: Bins) -> CategoryBins:
    values = column.spec.values
    counts = np.bincount(column.codes + 2, minlength=len(values) + 2)[2:]
    # A handful of rows is rare, but in a tiny table a handful is all that any value has.
    common = np.flatnonzero(counts >= np.clip(len(out) // 50, 2, 5))
    listed = sorted(common.tolist(), key=lambda code: (-counts[code], values[code]))[:most]
    bin_of = np.full(len(values) + 2, len(listed), np.uint16)  # the last two serve UNLISTED and MISSING
    bin_of[listed] = np.arange(len(listed))
    bin_of[-1] = len(listed) + 1
    out[:] = bin_of[column.codes]
    sizes = np.bincount(out, minlength=len(listed) + 2)
    kept = dict.fromkeys(values[code] for code in listed)
    spellings = {spelling: value for spelling, value in column.spec.spellings.items() if value in kept}
    update = {"values": tuple(kept), "spellings": spellings, "had_missing": bool(sizes[-1] >= enough_rows(len(out)))}
    return CategoryBins(column.spec.model_copy(update=update), sizes)
