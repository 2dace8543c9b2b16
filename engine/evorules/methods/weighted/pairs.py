"""Measures ratios and differences of two columns: all of them roughly, and the few that promise most exactly."""

import math
from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats
from evorules.methods.jit import kernel, summing_kernel
from evorules.methods.weighted.genes import gain
from evorules.methods.weighted.patterns import weighed_sum
from evorules.methods.weighted.residuals import Packed, Residuals, gradient_of, hessian_of

RATIO, DIFFERENCE = 0, 1
_BINS = 16
_ROWS_PER_BIN = 4  # in the sample that places their edges


class Pairing(NamedTuple):
    """What pairs are measured on."""

    values: Floats  # columns by rows
    usable: Flags  # by operation, first column and second column
    res: Residuals
    alone: Floats  # each column's own gain, or NaN until that is needed
    margin: float


@kernel
def _spaced_values(values: Floats) -> Floats:
    """Returns a sorted sample of the finite values, taken from evenly spaced rows."""
    picked, found = np.empty(_BINS * _ROWS_PER_BIN), 0
    for row in range(0, len(values), len(values) // len(picked) + 1):
        if np.isfinite(values[row]):
            at = found
            while at and picked[at - 1] > values[row]:
                picked[at], at = picked[at - 1], at - 1
            picked[at], found = values[row], found + 1
    return picked[:found]


@kernel
def value_gain(values: Floats, res: Residuals) -> float:
    """Returns the highest gain of one threshold, or of steps along the values or their ranks, in either direction."""
    picked, sums = _spaced_values(values), np.zeros(_BINS, np.int64)
    if len(picked) < 2:
        return 0.0
    places = np.zeros(len(values), np.int64)
    for at in range(1, _BINS):
        edge = picked[at * len(picked) // _BINS]
        for row in range(len(values)):
            places[row] += values[row] > edge
    for row in range(len(values)):
        sums[places[row]] += res.packed[row] if np.isfinite(values[row]) else 0
    present, below, best = 0, 0, 0.0
    for at in range(_BINS):
        present += sums[at]
    ranks, middles = np.empty(_BINS), np.empty(_BINS)
    for at in range(_BINS):
        ranks[at] = (hessian_of(below) + hessian_of(sums[at]) / 2) / max(hessian_of(present), 1)
        middles[at] = picked[(2 * at + 1) * len(picked) // (2 * _BINS)]
        below += sums[at]
        for side in (below, present - below):
            best = max(best, gain(side, res.unit, res.gradient, res.hessian, res.l2, res.exact))
    middles = (middles - middles[0]) / max(middles[-1] - middles[0], 1e-300)
    return max(best, _line_gain(ranks, sums, present, res), _line_gain(middles, sums, present, res))


@kernel
def _line_gain(heights: Floats, sums: Packed, total: int, res: Residuals) -> float:
    """Returns the gain of a rule that counts for each bin by its height, which is from 0 to 1."""
    weight = max(hessian_of(total), 1)
    pull = centre = squares = 0.0
    for at in range(len(sums)):
        hessian = hessian_of(sums[at])
        pull += heights[at] * (gradient_of(sums[at]) - gradient_of(total) / weight * hessian)
        centre, squares = centre + heights[at] * hessian, squares + heights[at] ** 2 * hessian
    found = (pull * res.unit) ** 2 / (max(squares - centre**2 / weight, 0.0) * res.unit + res.l2 / 4)
    return found if np.isfinite(found) else 0.0


@kernel
def pair_fitness(pairing: Pairing, operation: int, first: int, second: int) -> float:
    """Returns what a rule on the pair would gain beyond what rules on its two columns would."""
    values, alone = pairing.values, pairing.alone
    for column in (first, second):
        if np.isnan(alone[column]):
            alone[column] = value_gain(values[column], pairing.res)
    joined = np.empty(values.shape[1])
    for row in range(len(joined)):
        ratio = values[first, row] / values[second, row] if values[second, row] > 0 else np.nan
        joined[row] = ratio if operation == RATIO else values[first, row] - values[second, row]
    return float(value_gain(joined, pairing.res) - pairing.margin * (alone[first] + alone[second]))


@summing_kernel
def promise(pairing: Pairing) -> Floats:
    """Returns what a straight line in each pair would gain beyond one in its better column.

    The result has the shape of `pairing.usable`, with -inf for the pairs that are not. A ratio is taken as a difference
    of logarithms. All pairs then follow from each column's slope and their covariances, at a small part of the cost of
    their fitness.
    """
    values, res, usable = pairing.values, pairing.res, pairing.usable
    count, rows = values.shape
    found, scaled = np.full(usable.shape, -np.inf), np.empty((count, rows), np.float32)
    slopes, spreads, roots = np.zeros(count), np.zeros(count), np.empty(rows)
    for row in range(rows):
        roots[row] = math.sqrt(hessian_of(res.packed[row]) * res.unit)
    for operation in (RATIO, DIFFERENCE):
        for column in range(count):
            paired = False
            for other in range(count):
                paired |= usable[operation, column, other] or usable[operation, other, column]
            if paired:
                slopes[column] = _straighten(values[column], operation == RATIO, res, roots, scaled[column])
                spreads[column] = max(weighed_sum(scaled[column], scaled[column]), 1e-30)
        for first in range(count):
            for second in range(count):
                if usable[operation, first, second]:
                    both = spreads[first] + spreads[second]
                    joint = (slopes[first] - slopes[second]) ** 2 / (
                        1.001 * both - 2 * weighed_sum(scaled[first], scaled[second])
                    )
                    better = max(slopes[first] ** 2 / spreads[first], slopes[second] ** 2 / spreads[second])
                    found[operation, first, second] = joint - better if np.isfinite(joint) else 0.0
    return found


@summing_kernel
def _straighten(values: Floats, logarithm: bool, res: Residuals, roots: Floats, out: Floats) -> float:
    """Writes the values without outliers, centred, times the `roots` of their hessians. Returns their gradient."""
    picked, plain = _spaced_values(values), np.zeros(len(values))
    if len(picked):
        low, middle, high = picked[len(picked) // 32], picked[len(picked) // 2], picked[-1 - len(picked) // 32]
        for row in range(len(values)):
            plain[row] = middle if np.isnan(values[row]) else min(max(values[row], low), high)
        for row in range(len(values) if logarithm and high > 0 else 0):
            plain[row] = math.log(plain[row] + high / 1000)
    total = weight = slope = 0.0
    for row in range(len(values)):
        total, weight = total + plain[row] * roots[row] ** 2, weight + roots[row] ** 2
    centre = total / max(weight, 1e-30)
    for row in range(len(values)):
        out[row] = (plain[row] - centre) * roots[row]
    for row in range(len(values)):
        slope += (plain[row] - centre) * gradient_of(res.packed[row])
    return slope * res.unit
