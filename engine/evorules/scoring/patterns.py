"""Groups rows by the terms that hold for them. Such patterns are few, so work is done once for each."""

import numpy as np

from evorules.arrays import Flags, Indices


def distinct_patterns(held: Flags) -> tuple[Indices, Indices]:
    """Groups the rows that have the same flags in `held`, which is terms by rows.

    Returns the first row of each such pattern, and each row's pattern.
    """
    words = np.zeros((held.shape[1], len(held) // 64 + 1), np.uint64)
    for at, flags in enumerate(held):
        words[:, at // 64] |= flags.astype(np.uint64) << np.uint64(at % 64)
    keys = words if words.shape[1] == 1 else words.view(f"V{8 * words.shape[1]}")  # numbers sort far faster than bytes
    _, firsts, pattern_of = np.unique(keys[:, 0], return_index=True, return_inverse=True)
    return firsts, pattern_of
