"""Turns a cut between two training values into the number that is printed and run."""

import math
from decimal import Decimal, localcontext

import numpy as np

from evorules.arrays import Floats


def shortest_between(low: float, high: float) -> float:
    """The shortest decimal t with low <= t < high; of equally short ones, the nearest to the middle."""
    if low <= 0 < high:
        return 0.0
    with localcontext(prec=60):
        start, end = Decimal(repr(low)), Decimal(repr(high))
        middle = (start + end) / 2
        for power in range(max(abs(start), abs(end)).adjusted(), middle.adjusted() - 18, -1):
            unit = Decimal(10) ** power
            below = math.floor(middle / unit) * unit
            for candidate in sorted((below, below + unit), key=lambda value: abs(value - middle)):
                if low <= float(candidate) < high:
                    return float(candidate)
    return low


def round_threshold(values: Floats, edge: float) -> float:
    """The shortest decimal t for which `values <= t` picks the same rows as `values <= edge`.

    There must be a value on each side of `edge`. NaN is on neither.
    """
    low = np.where(values <= edge, values, -np.inf).max()
    high = np.where(values > edge, values, np.inf).min()
    return shortest_between(float(low), float(high))
