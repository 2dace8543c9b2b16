"""Names for the array types that pass between the engine's parts."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Bins = NDArray[np.uint16]
Bitset = NDArray[np.uint64]


def totals_of(positions: Codes | Indices, weights: Floats, length: int = 0) -> Floats:
    """Returns the sum of the weights at each position. It is `np.bincount`, whose own type says whole numbers."""
    return np.asarray(np.bincount(positions, weights, length), np.float64)
