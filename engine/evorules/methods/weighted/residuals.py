"""What each row would gain from a new or changed rule for one label, in the form that histograms add fastest."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Bins, Codes, Floats, Indices
from evorules.methods.jit import kernel
from evorules.methods.weighted.patterns import Times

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
def newton_residuals(
    patterns: Codes, y: Codes, weights: Floats, label: int, counts: Floats, chances: Floats
) -> tuple[Packed, float]:
    """For a new rule, packed, and a unit with which no sum overflows. `chances` has the label's for each pattern."""
    total = 1e-9
    for other in range(len(counts)):
        for at in range(len(chances)):
            total += counts[other, at] * (abs((other == label) - chances[at]) + chances[at] * (1 - chances[at]))
    packed, per_unit = np.empty(len(y), np.int64), _RANGE / total
    for row in range(len(y)):
        chance, scale = chances[np.uint32(patterns[row])], weights[row] * per_unit
        gradient, curvature = ((y[row] == label) - chance) * scale, chance * (1 - chance) * scale
        # Never 0, so that a bin with rows differs from one without.
        packed[row] = (np.int64(np.rint(gradient)) << 32) + np.int64(curvature) + 1
    return packed, total / _RANGE


@kernel
def exact_residuals(
    patterns: Codes, y: Codes, weights: Floats, label: int, chances: Floats, now: Times, inside: Times, weight: float
) -> tuple[Packed, float]:
    """The same for other conditions of a rule of this `weight`: what each row saves if it counts `inside` times.

    `now` has how often the rule counts for each pattern as it stands, which is `inside` times or not at all.
    """
    factors = np.exp(weight * np.arange(inside.max() + 1))
    losses = np.full((len(chances), len(factors)), np.nan)  # of a row without the label, worked out as needed
    gains, total = np.empty(len(y)), 1e-9
    for row in range(len(y)):
        pattern, times = np.uint32(patterns[row]), inside[row]
        if np.isnan(losses[pattern, times]):
            change = 1 / factors[times] if now[pattern] else factors[times]
            losses[pattern, times] = abs(math.log(max(1 + chances[pattern] * (change - 1), 1e-300)))
        gains[row] = weights[row] * ((y[row] == label) * weight * times - losses[pattern, times])
        total += abs(gains[row])
    packed, per_unit = np.empty(len(y), np.int64), _RANGE / total
    for row in range(len(y)):
        packed[row] = (np.int64(np.rint(gains[row] * per_unit)) << 32) + 1
    return packed, total / _RANGE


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
