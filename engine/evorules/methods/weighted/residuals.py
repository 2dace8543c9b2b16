"""What each row would gain from a new or changed rule for one label, in the form that histograms add fastest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Bins, Codes, Floats, Indices
from evorules.methods.jit import kernel

Packed = NDArray[np.int64]
"""A gradient in the high 32 bits and a curvature in the low ones, so one addition sums both, and exactly."""

_RANGE = 2.0**30


class Rows(NamedTuple):
    """The binned rows, in both layouts: matching reads a column, and a histogram reads a row."""

    by_column: Bins
    by_row: Bins


class Residuals(NamedTuple):
    """`packed` has an entry for each row, in units of `unit`.

    With `exact`, a row's gradient is the loss that it saves by matching a rule of fixed weight.
    `noise` is how many times more a sum varies by chance in these rows than in the whole table.
    """

    packed: Packed
    unit: float
    gradient: float
    curvature: float
    l2: float
    length_price: float
    noise: float
    label: int
    exact: bool


@kernel
def gradient_of(packed: int) -> int:
    return packed >> 32


@kernel
def curvature_of(packed: int) -> int:
    return packed & 0xFFFFFFFF


@kernel
def pack_rows(
    cells: Codes, y: Codes, weights: Floats, label: int, gradients: Floats, curvatures: Floats, unit: float
) -> Packed:
    """`gradients[cell]` holds a row's gradient without the label, then with it."""
    packed = np.empty(len(y), np.int64)
    per_unit = 1 / unit
    for row in range(len(y)):
        cell, scale = np.uint32(cells[row]), weights[row] * per_unit
        gradient = gradients[cell, np.uint8(y[row] == label)] * scale
        # Never 0, so that a bin with rows differs from one without.
        packed[row] = (np.int64(np.rint(gradient)) << 32) + np.int64(curvatures[cell] * scale) + 1
    return packed


@kernel
def unit_for(gradients: Floats, curvatures: Floats, counts: Floats, label: int) -> float:
    """A unit with which no sum of rows overflows. `counts` is cells by labels."""
    total = 1e-9
    for cell in range(len(counts)):
        for other in range(counts.shape[1]):
            total += counts[cell, other] * (abs(gradients[cell, np.uint8(other == label)]) + curvatures[cell])
    return total / _RANGE


@kernel
def draw_sample(packed: Packed, size: int, start: float) -> tuple[Indices, Packed, float]:
    """About `size` rows at most, drawn by their residuals and scaled up to stand for all; and their `noise`.

    So the few rows of a rare label are all seen. `start`, from 0 to 1, places a systematic sample.
    """
    total = 0
    for entry in packed:
        total += abs(gradient_of(entry)) + curvature_of(entry)
    stride = total // size + 1
    rows, scaled = np.empty(size + 2, np.int64), np.empty(size + 2, np.int64)
    found, reached, whole, drawn = 0, int(start * stride), 1e-9, 1e-9
    for row in range(len(packed)):
        gradient, curvature = gradient_of(packed[row]), curvature_of(packed[row])
        pull = abs(gradient) + curvature
        whole += gradient * gradient
        reached += min(pull, stride)
        if reached >= stride:
            reached -= stride
            scale = max(stride / pull, 1.0)
            rows[found], scaled[found] = row, (int(gradient * scale) << 32) + int(curvature * scale)
            drawn += (gradient * scale) ** 2
            found += 1
    return rows[:found], scaled[:found], max(drawn / whole, 1.0)
