"""Where `weighted` cuts a number column: evenly, and also where the labels change."""

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.jit import kernel

_EVEN_BINS = 24
_TELLING_CUTS = 16
_TELLING = 10.0  # the chi-squared of a cut that is worth a bin


def choose_cuts(totals: Floats) -> Indices:
    """A Cutter. Even cuts alone would blur a narrow band of values, or a thin tail, that decides the label."""
    if len(totals) <= _EVEN_BINS:
        return np.arange(len(totals) - 1)
    return np.union1d(even_cuts(totals, _EVEN_BINS), telling_cuts(totals, _TELLING_CUTS, _TELLING))


@kernel
def even_cuts(totals: Floats, bins: int) -> Indices:
    """Cuts into about `bins` bins of equal weight. A heavy value, such as 0 among amounts, gets just one."""
    mass = np.zeros(len(totals))
    for value in range(len(totals)):
        for label in range(totals.shape[1]):
            mass[value] += totals[value, label]
    share = np.inf
    for _ in range(6):
        capped = 0.0
        for weight in mass:
            capped += min(weight, share)
        share = capped / bins
    cuts, found, filled = np.empty(len(totals), np.int64), 0, 0.0
    for value in range(len(totals) - 1):
        filled += mass[value]
        if filled >= share or mass[value + 1] >= share:
            cuts[found] = value
            found, filled = found + 1, 0.0
    return cuts[:found]


@kernel
def telling_cuts(totals: Floats, most: int, least: float) -> Indices:
    """Splits ranges breadth first, each at its highest chi-squared, while that is `least` for each label but one."""
    labels = totals.shape[1]
    starts, ends = np.zeros(2 * most + 1, np.int64), np.zeros(2 * most + 1, np.int64)
    ends[0] = len(totals)
    cuts, found, at = np.empty(most, np.int64), 0, 0
    while at <= 2 * found and found < most:
        cut, chi_squared = _best_split(totals[starts[at] : ends[at]])
        if chi_squared >= least + 2 * (labels - 2):
            cuts[found] = starts[at] + cut
            starts[2 * found + 1], ends[2 * found + 1] = starts[at], cuts[found] + 1
            starts[2 * found + 2], ends[2 * found + 2] = cuts[found] + 1, ends[at]
            found += 1
        at += 1
    return cuts[:found]


@kernel
def _best_split(totals: Floats) -> tuple[int, float]:
    labels = totals.shape[1]
    whole, left, inverse = np.zeros(labels), np.zeros(labels), np.zeros(labels)
    weight = 0.0
    for label in range(labels):
        of_label = 0.0
        for value in range(len(totals)):
            of_label += totals[value, label]
        whole[label] = of_label
        inverse[label] = 1 / of_label if of_label > 0 else 0.0
        weight += of_label
    best_cut, best, below = 0, 0.0, 0.0
    for value in range(len(totals) - 1):
        squares = 0.0
        for label in range(labels):
            left[label] += totals[value, label]
            below += totals[value, label]
            squares += left[label] ** 2 * inverse[label]
        # The 1 keeps a single odd row at either end from looking significant.
        excess, spread = (squares * weight - below**2) * weight, (below + 1) * (weight - below + 1)
        if excess > best * spread:
            best_cut, best = value, excess / spread
    return best_cut, best
