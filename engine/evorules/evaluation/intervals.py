"""95% intervals for shares and their ratios. `benchmarks/intervals.py` measures how often they hold the truth."""

import math

from evorules.evaluation.estimates import Estimate

Z = 1.959964


def wilson(share: float, rows: float, variance: float | None = None) -> Estimate:
    """Wilson's interval, which stays wide where few rows all fell one way. By default the variance is binomial."""
    variance = share * (1 - share) / rows if variance is None else variance
    centre, spread = rows * share + Z**2 / 2, Z * math.sqrt(max(rows**2 * variance, 0) + Z**2 / 4)
    low, high = (min(max((centre + side * spread) / (rows + Z**2), 0.0), 1.0) for side in (-1, 1))
    return Estimate(value=share, low=min(low, share), high=max(high, share))


def ratio(top: Estimate, bottom: Estimate) -> Estimate | None:
    """Returns the ratio of two independent shares (Donner and Zou's interval), or None if `bottom` may be 0."""
    if bottom.low <= 0:
        return None
    value, room = top.value / bottom.value, bottom.low * (2 * bottom.value - bottom.low)
    both = top.value * bottom.value

    def root(own: float, other: float) -> float:
        return math.sqrt(max(both**2 - own * (2 * top.value - own) * other * (2 * bottom.value - other), 0))

    low = top.low * (2 * top.value - top.low) / (both + root(top.low, bottom.high)) if top.value else 0.0
    return Estimate(value=value, low=low, high=(both + root(top.high, bottom.low)) / room)


def student(units: float) -> float:
    """The factor on a variance that was itself estimated from this many units."""
    from scipy.special import stdtrit  # the service imports this module, and does without SciPy

    return float(stdtrit(max(units - 1, 1), 0.975) / Z) ** 2
