"""Which tests each segment of a column passes, as the bits of one whole number.

Within a segment no test can tell two values apart. The time is in step with the tests and not with tests times
segments, since only the places where a test's outcome changes are noted.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate, chain
from operator import and_, xor
from typing import TypeVar

import numpy as np

from evorules.arrays import Flags
from evorules.rules.checks import ValueTest, edges
from evorules.rules.segments import segments
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec, NumberSpec, Spec

Name = TypeVar("Name")
TestsByBit = Mapping[int, Sequence[ValueTest]]


def segment_masks(spec: Spec, by_bit: TestsByBit, every: int | None = None) -> list[int]:
    """Returns, for each segment of a column, the bits of `every` less those whose tests it fails.

    By default `every` has the bits of `by_bit`. A number's segments run between the tests' `edges`. A category's are
    its values, and then an unlisted one. The missing value comes last.
    """
    every = sum(1 << bit for bit in by_bit) if every is None else every
    if isinstance(spec, CategorySpec):
        return _category_masks(spec, by_bit, every)
    ends = edges(chain(*by_bit.values()))
    changes = [0] * (len(ends) + 2)
    for bit, tests in by_bit.items():
        own = segments(NumberSpec(name=spec.name), tests)
        assert not isinstance(own, CategoryColumn)
        for flip in np.flatnonzero(np.diff(reduce(and_, (test.passes(own) for test in tests)), prepend=True)):
            changes[bisect_left(ends, own.values[flip - 1]) + 1 if flip else 0] ^= 1 << bit
    return list(accumulate(changes, xor, initial=every))[1:]


def unpacked_masks(masks: Sequence[int], bits: int) -> Flags:
    """Returns the masks as flags, with a row for each of so many bits and a column for each mask."""
    packed = np.frombuffer(b"".join(mask.to_bytes(bits // 8 + 1, "little") for mask in masks), np.uint8)
    return np.unpackbits(packed.reshape(len(masks), bits // 8 + 1), axis=1, count=bits, bitorder="little").T.view(bool)


def packed_masks(held: Flags) -> list[int]:
    """Returns one integer for each column of `held`, with that column's flags as its bits."""
    return [int.from_bytes(bits, "little") for bits in np.packbits(held.T, axis=1, bitorder="little").tolist()]


def named_by(mask: int, names: Sequence[Name]) -> list[Name]:
    """Returns the names whose bits are set. The first name has the lowest bit."""
    return [name for at, name in enumerate(names) if mask >> at & 1]


def _category_masks(spec: CategorySpec, by_bit: TestsByBit, every: int) -> list[int]:
    position = {value: at for at, value in enumerate(spec.values)}
    unnamed, changes = every, [0] * (len(spec.values) + 2)
    for bit, tests in by_bit.items():
        own = segments(spec, tests)
        assert isinstance(own, CategoryColumn)
        *passed, others_pass, missing_passes = reduce(and_, (test.passes(own) for test in tests)).tolist()
        codes = (*(position[value] for value in own.spec.values), MISSING)
        unnamed ^= (not others_pass) << bit
        for code, passes in zip(codes, (*passed, missing_passes), strict=True):
            if passes != others_pass:
                changes[code] ^= 1 << bit
    return [unnamed ^ change if change else unnamed for change in changes]
