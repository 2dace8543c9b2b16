"""Stepped conditions: the round, evenly spaced thresholds that a number column offers, and the best of them."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.binning import ColumnBins, NumberBins
from evorules.methods.jit import kernel, summing_kernel
from evorules.methods.weighted.patterns import Times
from evorules.methods.weighted.residuals import Packed, Residuals, gradient_of, hessian_of
from evorules.methods.weighted.space import Space
from evorules.methods.weighted.tuning import Tuning
from evorules.rules.conditions import MAX_STEPS

# Enough rows to place quantiles that are then rounded to one digit.
_SAMPLE_ROWS = 1000
# The places in a ladder's row of `Ladders.grid`. Its thresholds are (FIRST + i) * DIGIT * 10 ** POWER for i < COUNT.
FIRST, DIGIT, POWER, COUNT = range(4)


class Steps(NamedTuple):
    """A stepped condition on the column at a position."""

    column: int
    above: bool
    missing: int
    grid: tuple[int, ...]

    @property
    def thresholds(self) -> list[Decimal]:
        """Rising."""
        first, digit, power, count = self.grid
        return [Decimal((first + at) * digit).scaleb(power) for at in range(count)]

    def times(self, values: Floats) -> Times:
        return times_passed(values, np.array(self.thresholds, np.float64), self.above, self.missing)


class Ladders(NamedTuple):
    """The evenly spaced thresholds on offer. A rule's `steps` gene is a ladder, whether it rises, and `missing`."""

    columns: Indices
    grid: Indices
    passed: Floats  # by ladder and bin, how many thresholds the bin's mean row is above
    scales: Floats  # by ladder, for `<=` and for `>`

    def steps(self, gene: Indices) -> Steps:
        ladder, above, missing = gene.tolist()
        return Steps(int(self.columns[ladder]), bool(above), missing, tuple(self.grid[ladder].tolist()))


def ladders_of(columns: Sequence[ColumnBins], tuning: Tuning, most: int, known: Ladders | None) -> Ladders:
    """Returns each number column's ladders, of at `most` so many steps. Those that are `known` are kept."""
    width, ranges = tuning.even_bins + tuning.chi_square_splits + 8, np.array(tuning.step_ranges)
    empty = Ladders(np.empty(0, np.int64), np.empty((0, 4), np.int64), np.empty((0, width)), np.empty((0, 2)))
    parts = [known or empty]
    for at in range(int(parts[0].columns.max(initial=-1)) + 1, len(columns)):
        column = columns[at]
        if not isinstance(column, NumberBins) or not 2 <= len(column.edges) < width:
            continue
        sample = np.sort(column.values[:: len(column.values) // _SAMPLE_ROWS + 1])
        sample = sample[: np.count_nonzero(~np.isnan(sample))]
        grid = round_ladders(sample, ranges, most)
        passed, scales = passed_by_bin(sample, column.edges, grid, width)
        parts.append(Ladders(np.full(len(grid), at), grid, passed, scales))
    return Ladders(*map(np.concatenate, zip(*parts, strict=True)))


def typical_times(times: Times) -> float:
    """Returns how often a rule counts for the mean row that it matches."""
    return max(int(times.sum()) / max(int(np.count_nonzero(times)), 1), 1.0)


@kernel
def round_ladders(values: Floats, ranges: Floats, most: int) -> Indices:
    """Returns a ladder for each range of quantiles: the multiples in it of 1, 2 or 5 times a power of ten.

    The `values` must rise. The step is the least that gives at `most` thresholds, and no more than there are gaps
    between values. The first range comes once more, last, with a step of any one digit, which may be twice as fine. A
    range is left out if it would have fewer than two, or just those of an earlier one.
    """
    grid, found = np.empty((len(ranges) + 1, 4), np.int64), 0
    for turn in range(len(ranges) + 1 if len(values) else 0):
        at, any_digit = turn % len(ranges), turn == len(ranges)
        start, end = int(ranges[at, 0] * len(values)), int(ranges[at, 1] * (len(values) - 1))
        low, high, gaps = values[start], values[end], 0
        for place in range(start, end):
            gaps += values[place] < values[place + 1]
        # Past these bounds, thresholds are not exact in doubles.
        if gaps < 2 or not 1e-12 < high / 2 - low / 2 < 1e14 or max(-low, high) > 1e9 * (high - low):
            continue
        least = (high - low) / min(gaps, most) * (1 - 1e-9)
        power = math.floor(math.log10(least))
        digit = math.ceil(least / 10.0**power)
        if not any_digit and digit > 2:
            digit = 5 if digit <= 5 else 10
        step = digit * 10.0**power
        first = math.ceil(low / step - 1e-9)
        count = min(math.ceil(high / step - 1e-9) - first, most)
        grid[found, FIRST], grid[found, DIGIT], grid[found, POWER], grid[found, COUNT] = first, digit, power, count
        new = count >= 2
        for other in range(found):
            same = grid[other, DIGIT] * 10.0 ** grid[other, POWER] == step
            new &= not (same and grid[other, FIRST] == first and grid[other, COUNT] == count)
        found += new
    return grid[:found]


@kernel
def passed_by_bin(values: Floats, edges: Floats, grid: Indices, width: int) -> tuple[Floats, Floats]:
    """Returns how many of each ladder's thresholds each bin's mean row is above, and each ladder's two scales.

    A scale is how often the rule counts for the mean row that it matches, falling or rising. `values` is a sorted
    sample.
    """
    passed, scales = np.zeros((len(grid), width)), np.empty((len(grid), 2))
    for ladder in range(len(grid)):
        count, step = grid[ladder, COUNT], grid[ladder, DIGIT] * 10.0 ** grid[ladder, POWER]
        first = grid[ladder, FIRST] + 1e-9
        at = times = every = some = not_all = 0
        for place in range(len(edges) + 1):
            start, total = at, 0
            while at < len(values) and (place == len(edges) or values[at] <= edges[place]):
                while times < count and values[at] > (first + times) * step:
                    times += 1
                total, some, not_all, at = total + times, some + (times > 0), not_all + (times < count), at + 1
            every += total
            passed[ladder, place] = total / (at - start) if at > start else times
        scales[ladder, 0] = (count * len(values) - every) / max(not_all, 1)
        scales[ladder, 1] = every / max(some, 1)
    return passed, np.maximum(scales, 1.0)


@kernel
def times_passed(values: Floats, thresholds: Floats, above: bool, missing: int) -> Times:
    times, padded = np.empty(len(values), np.uint8), np.full(MAX_STEPS, np.inf)  # a fixed length is unrolled
    for at in range(len(thresholds)):
        padded[at] = thresholds[at]
    for row in range(len(values)):
        passed = 0
        for at in range(MAX_STEPS):
            passed += values[row] > padded[at]
        times[row] = missing if np.isnan(values[row]) else passed if above else len(thresholds) - passed
    return times


@kernel
def steps_price(space: Space, ladders: Ladders, steps: Indices) -> float:
    column = ladders.columns[steps[0]]
    price = space.step_prices[column]
    return float(price + (space.missing_prices[column] if steps[2] else 0.0) + 2 * space.floor)


@summing_kernel
def best_steps(space: Space, ladders: Ladders, res: Residuals, sums: Packed, steps: Indices) -> float:
    """Writes to `steps` the gene whose gain less its price is highest for the rows of a histogram, and returns that."""
    best = -np.inf
    for ladder in range(len(ladders.columns)):
        column, count = ladders.columns[ladder], ladders.grid[ladder, COUNT]
        of_values, missing = (
            sums[space.offsets[column] : space.offsets[column + 1]],
            sums[space.offsets[column + 1] - 1],
        )
        total, pull, weight, squares = 0, 0.0, 0.0, 0.0
        for at in range(len(of_values) - 1):
            passed, hessian = ladders.passed[ladder, at], hessian_of(of_values[at])
            total, pull = total + of_values[at], pull + passed * gradient_of(of_values[at])
            weight, squares = weight + passed * hessian, squares + passed**2 * hessian
        for above in (1, 0):
            if not above:  # falling steps count the thresholds that rising ones do not
                squares += count**2 * hessian_of(total) - 2 * count * weight
                pull, weight = count * gradient_of(total) - pull, count * hessian_of(total) - weight
            if not space.allowed[column, min(res.label, 1), above]:
                continue
            price = res.noise * space.step_prices[column] + 2 * space.floor
            for times in range(count + 1 if missing and space.missing_prices[column] < np.inf else 1):
                share = (weight + times * hessian_of(missing)) * res.unit / res.hessian
                excess = (pull + times * gradient_of(missing)) * res.unit - share * res.gradient
                spread = (squares + times**2 * hessian_of(missing)) * res.unit - share**2 * res.hessian
                found = excess * abs(excess) / (max(spread, 0.0) + res.l2 * ladders.scales[ladder, above] ** 2) - price
                found -= res.noise * space.missing_prices[column] if times else 0.0
                if found > best + 1e-9:
                    best, steps[0], steps[1], steps[2] = found, ladder, above, times
    return best
