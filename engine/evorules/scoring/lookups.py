"""The scorer's fast path: each column's values fall into segments, and a table gives each segment's terms as bits."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Floats, Indices
from evorules.rules.checks import edges
from evorules.scoring.masks import TestsByBit, segment_masks
from evorules.tables.values.columns import MISSING, CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.readers import category_reader, reader

_PLAIN = frozenset((int, float))
_PLAIN_OR_NULL = _PLAIN | {type(None)}
_EXACT = 2.0**53  # below this every whole number is a float too, so it can be compared with a threshold as it comes


class _Lookup:
    """`masks[segment]` has a bit set for each term that a value there does not fail."""

    def __init__(self, spec: Spec, by_term: TestsByBit, every: int) -> None:
        self.masks = segment_masks(spec, by_term, every)
        self._words = every.bit_length() // 64 + 1

    @cached_property
    def mask_array(self) -> NDArray[np.uint64]:
        """The same as segments by words of 64 bits, the lowest first."""
        packed = b"".join(mask.to_bytes(8 * self._words, "little") for mask in self.masks)
        return np.frombuffer(packed, "<u8").reshape(-1, self._words)


class NumberLookup(_Lookup):
    """Segment i holds the numbers above `edges[i - 1]` and at most `edges[i]`. The last, MISSING, is apart."""

    dtype = np.float64

    def __init__(self, spec: NumberSpec | DateSpec, by_term: TestsByBit, every: int) -> None:
        self.spec, self._read = spec, reader(spec)
        # Unless some number stands for a missing value, a number needs no reader.
        self._takes_numbers = spec.type == "number" and not any(map(str.isdigit, "".join(spec.missing_markers)))
        self.edges = edges([*chain(*by_term.values())])
        super().__init__(spec, by_term, every)

    def values(self, cells: Sequence[Any]) -> Floats:
        """Numbers, with NaN for a missing one. Raises InputError for what cannot be read."""
        if self._takes_numbers and _PLAIN_OR_NULL.issuperset(map(type, cells)):
            with suppress(OverflowError):
                numbers = np.array(cells, np.float64)
                if not (np.abs(numbers) >= _EXACT).any():
                    return numbers
        return np.fromiter(map(self._read, cells), np.float64, len(cells))

    def place(self, cell: Any) -> tuple[float, int]:
        """Returns a cell's value, and the segment between the thresholds that it falls in."""
        if not (self._takes_numbers and type(cell) in _PLAIN and -_EXACT < cell < _EXACT):
            cell = self._read(cell)
        return cell, bisect_left(self.edges, cell) if cell == cell else MISSING

    def segment_array(self, numbers: Floats) -> Indices:
        return np.where(np.isnan(numbers), MISSING, np.searchsorted(self.edges, numbers))

    def example(self, segment: int) -> float:
        """A value in the segment."""
        return math.nan if segment == MISSING else self.edges[segment] if segment < len(self.edges) else math.inf


class CategoryLookup(_Lookup):
    """A category's segment is its code."""

    dtype = np.int64

    def __init__(self, spec: CategorySpec, by_term: TestsByBit, every: int) -> None:
        self.spec, self._read = spec, category_reader(spec)
        self._known = _Codes(spec, self._read)
        super().__init__(spec, by_term, every)

    def values(self, cells: Sequence[Any]) -> Indices:
        """Returns the code of each cell's category. Raises InputError for what cannot be read."""
        try:
            return np.fromiter(map(self._known.__getitem__, cells), np.int64, len(cells))
        except TypeError:  # a list or an object, for which the reader has the words
            return np.fromiter(map(self._read, cells), np.int64, len(cells))

    def place(self, cell: Any) -> tuple[float, int]:
        code = self._known[cell] if type(cell) is str else self._read(cell)
        return code, code

    def segment_array(self, codes: Indices) -> Indices:
        return codes

    def example(self, segment: int) -> float | str | None:
        """The category; NaN for a missing one, and None for one that is not listed."""
        return math.nan if segment == MISSING else self.spec.values[segment] if segment >= 0 else None


Lookup = NumberLookup | CategoryLookup


def lookup_for(spec: Spec, by_term: TestsByBit, every: int) -> Lookup:
    """Returns the lookup that suits a column's type. `every` is a mask with the bit of each term set."""
    if isinstance(spec, CategorySpec):
        return CategoryLookup(spec, by_term, every)
    return NumberLookup(spec, by_term, every)


class _Codes(dict[object, int]):
    """Remembers the codes of the model's own values as they come, and nothing else of a record."""

    def __init__(self, spec: CategorySpec, read: Callable[[object], int]) -> None:
        self._values, self._read, self[None] = spec.values, read, MISSING

    def __missing__(self, cell: object) -> int:
        code = self._read(cell)
        if code >= 0 and self._values[code] == cell:
            self[cell] = code
        return code
