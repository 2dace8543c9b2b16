"""What each row would gain from a new or changed rule for one label, in the form that histograms add fastest."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Bins, Codes, Floats, Indices
from evorules.methods.jit import kernel
from evorules.methods.weighted.patterns import Times

Packed = NDArray[np.int64]
"""A gradient in the high 32 bits and a hessian in the low ones, so one addition sums both, and exactly."""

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
    hessian: float
    l2: float
    length_price: float
    noise: float
    label: int
    exact: bool


@kernel
def gradient_of(packed: int) -> int:
    return packed >> 32


@kernel
def hessian_of(packed: int) -> int:
    return packed & 0xFFFFFFFF


@kernel
def newton_residuals(
    patterns: Codes, y: Codes, weights: Floats, label: int, counts: Floats, chances: Floats
) -> tuple[Packed, float]:
    """Returns each row's gradient and hessian for a new rule, packed, and a unit with which no sum overflows.

    `chances` has the label's probability for each pattern.
    """
    total = 1e-9
    for other in range(len(counts)):
        for at in range(len(chances)):
            total += counts[other, at] * (abs((other == label) - chances[at]) + chances[at] * (1 - chances[at]))
    packed, per_unit = np.empty(len(y), np.int64), _RANGE / total
    for row in range(len(y)):
        chance, scale = chances[np.uint32(patterns[row])], weights[row] * per_unit
        gradient, hessian = ((y[row] == label) - chance) * scale, chance * (1 - chance) * scale
        # Never 0, so that a bin with rows differs from one without.
        packed[row] = (np.int64(np.rint(gradient)) << 32) + np.int64(hessian) + 1
    return packed, total / _RANGE


@kernel
def exact_residuals(
    patterns: Codes, y: Codes, weights: Floats, label: int, chances: Floats, now: Times, weight: float
) -> tuple[Packed, float]:
    """Returns, packed, the loss that each row saves by matching a rule of this `weight`, and their unit.

    `now` tells for each pattern whether the rule matches it as it stands.
    """
    losses, factor = np.empty(len(chances)), math.exp(weight)  # of a row without the label
    for at in range(len(chances)):
        losses[at] = abs(math.log(max(1 + chances[at] * ((1 / factor if now[at] else factor) - 1), 1e-300)))
    gains, total = np.empty(len(y)), 1e-9
    for row in range(len(y)):
        gains[row] = weights[row] * ((y[row] == label) * weight - losses[np.uint32(patterns[row])])
        total += abs(gains[row])
    packed, per_unit = np.empty(len(y), np.int64), _RANGE / total
    for row in range(len(y)):
        packed[row] = (np.int64(np.rint(gains[row] * per_unit)) << 32) + 1
    return packed, total / _RANGE


@kernel
def draw_sample(packed: Packed, size: int, start: float) -> tuple[Indices, Packed, float]:
    """Draws up to about `size` rows, each with a chance in step with its residual, so a rare label's are all seen.

    Returns the rows, their residuals scaled up to stand for all, and how many times more a sum of those varies by
    chance. `start`, from 0 to 1, places the systematic sample.
    """
    total = 0
    for entry in packed:
        total += abs(gradient_of(entry)) + hessian_of(entry)
    stride = total // size + 1
    rows, scaled = np.empty(size + 2, np.int64), np.empty(size + 2, np.int64)
    found, reached, whole, drawn = 0, int(start * stride), 1e-9, 1e-9
    for row in range(len(packed)):
        gradient, hessian = gradient_of(packed[row]), hessian_of(packed[row])
        pull = abs(gradient) + hessian
        whole += gradient * gradient
        reached += min(pull, stride)
        if reached >= stride:
            reached -= stride
            scale = max(stride / pull, 1.0)
            rows[found], scaled[found] = row, (int(gradient * scale) << 32) + int(hessian * scale)
            drawn += (gradient * scale) ** 2
            found += 1
    return rows[:found], scaled[:found], max(drawn / whole, 1.0)
