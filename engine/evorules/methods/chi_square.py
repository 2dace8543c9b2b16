"""Cuts of a number column at the values where its labels change."""

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.jit import kernel


@kernel
def chi_square_splits(totals: Floats, most: int, least: float) -> Indices:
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
