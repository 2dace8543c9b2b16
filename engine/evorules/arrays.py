"""Names for the array types that pass between the engine's parts."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Bins = NDArray[np.uint16]
Bitset = NDArray[np.uint64]
