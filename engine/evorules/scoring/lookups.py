"""The scorer's fast path: each column's values fall into segments, and a table gives each segment's terms as bits."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import accumulate, chain, repeat
from operator import and_, xor
from typing import Any

import numpy as np

from evorules.rules.checks import ValueTest
from evorules.rules.segments import segments
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec, NumberSpec
from evorules.tables.values.readers import category_reader, reader

_PLAIN = frozenset((int, float))
_EXACT = 2.0**53  # below this every whole number is a float too, so it can be compared with a threshold as it comes

TestsByTerm = Mapping[int, Sequence[ValueTest]]


class NumberLookup:
    """Segment i holds the numbers above `edges[i - 1]` and at most `edges[i]`. The last, MISSING, is apart.

    `masks[segment]` has a bit set for each term that a value there does not fail.
    """

    def __init__(self, spec: NumberSpec, by_term: TestsByTerm, every: int) -> None:
        self.spec, self.read = spec, reader(spec)
        self._has_sentinels = any(map(str.isdigit, "".join(spec.missing_markers)))
        self.edges = sorted({edge for test in chain(*by_term.values()) for edge in test.thresholds})
        # From one segment to the next few terms change, so noting the changes takes time in step with the tests.
        changes = [0] * (len(self.edges) + 2)
        for term, tests in by_term.items():
            own = segments(spec, tests)
            assert not isinstance(own, CategoryColumn)
            for flip in np.flatnonzero(np.diff(reduce(and_, (test.passes(own) for test in tests)), prepend=True)):
                changes[bisect_left(self.edges, own.values[flip - 1]) + 1 if flip else 0] ^= 1 << term
        self.masks = list(accumulate(changes, xor, initial=every))[1:]

    def segments(self, cells: Sequence[Any]) -> list[int]:
        """Raises InputError for what cannot be read. Plain numbers, the usual cells, need no reader."""
        if self._has_sentinels or not (_PLAIN.issuperset(map(type, cells)) and _are_exact(cells)):
            return [bisect_left(self.edges, value) if value == value else MISSING for value in map(self.read, cells)]
        return list(map(bisect_left, repeat(self.edges), cells))


class CategoryLookup:
    """A category's segment is its code."""

    def __init__(self, spec: CategorySpec, by_term: TestsByTerm, every: int) -> None:
        self.spec, self.read = spec, category_reader(spec)
        position = {value: at for at, value in enumerate(spec.values)}
        self._known = _Codes(spec, self.read)
        unnamed, changes = every, [0] * (len(spec.values) + 2)
        for term, tests in by_term.items():
            own = segments(spec, tests)
            assert isinstance(own, CategoryColumn)
            *passed, others_pass, missing_passes = reduce(and_, (test.passes(own) for test in tests)).tolist()
            codes = (*(position[value] for value in own.spec.values), MISSING)
            unnamed ^= (not others_pass) << term
            for code, passes in zip(codes, (*passed, missing_passes), strict=True):
                if passes != others_pass:
                    changes[code] ^= 1 << term
        self.masks = [unnamed ^ change if change else unnamed for change in changes]

    def segments(self, cells: Sequence[Any]) -> list[int]:
        """Raises InputError for what cannot be read."""
        try:
            return list(map(self._known.__getitem__, cells))
        except TypeError:  # a list or an object, for which the reader has the words
            return list(map(self.read, cells))


class _Codes(dict[object, int]):
    """Remembers the codes of the model's own values as they come, and nothing else of a record."""

    def __init__(self, spec: CategorySpec, read: Callable[[object], int]) -> None:
        self._values, self._read, self[None] = spec.values, read, MISSING

    def __missing__(self, cell: object) -> int:
        code = self._read(cell)
        if code >= 0 and self._values[code] == cell:
            self[cell] = code
        return code


def _are_exact(numbers: Sequence[float]) -> bool:
    """False too if one is NaN."""
    try:
        return sum(map(abs, numbers)) < _EXACT
    except OverflowError:
        return False
