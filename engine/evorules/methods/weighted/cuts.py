"""Where `weighted` cuts a number column: evenly, and also where the labels change."""

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.chi_square import chi_square_splits
from evorules.methods.jit import kernel
from evorules.methods.weighted.tuning import TUNING, Tuning


def choose_cuts(totals: Floats, tuning: Tuning = TUNING) -> Indices:
    """Returns the positions of the values after which a bin ends. `totals` has each value's weight by label.

    Even cuts alone would blur a narrow band of values, or a thin tail, that decides the label.
    """
    if len(totals) <= tuning.even_bins:
        return np.arange(len(totals) - 1)
    splits = chi_square_splits(totals, tuning.chi_square_splits, tuning.least_chi_square)
    return np.union1d(even_cuts(totals, tuning.even_bins), splits)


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
