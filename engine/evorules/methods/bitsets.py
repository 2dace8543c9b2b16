"""Sets of rows as bits: row i is bit i % 64 of word i // 64, and the bits past the last row are 0."""

from typing import TYPE_CHECKING

import numba
import numpy as np
from numba.extending import intrinsic

from evorules.arrays import Bitset, Flags

if TYPE_CHECKING or numba.config.DISABLE_JIT:

    def popcount(word: np.uint64) -> int:
        return int(word).bit_count()

    def lowest_bit(word: np.uint64) -> int:
        return (int(word) & -int(word)).bit_length() - 1

else:

    @intrinsic
    def popcount(typing_context, word):
        """The number of set bits, in one instruction."""
        return numba.int64(numba.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])

    @intrinsic
    def lowest_bit(typing_context, word):
        """The position of the lowest set bit of a word that is not 0, in one instruction."""

        def generate(context, builder, signature, args):
            return builder.cttz(args[0], context.get_constant(numba.boolean, True))

        return numba.int64(numba.uint64), generate


def pack(flags: Flags) -> Bitset:
    """Packs the last axis."""
    rows = flags.shape[-1]
    packed = np.zeros((*flags.shape[:-1], (rows + 63) // 64 * 8), np.uint8)
    packed[..., : (rows + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bitset: Bitset, rows: int) -> Flags:
    """Unpacks the last axis."""
    return np.unpackbits(bitset.view(np.uint8), axis=-1, count=rows, bitorder="little").view(np.bool_)
