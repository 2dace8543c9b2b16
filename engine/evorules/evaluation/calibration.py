"""Logistic calibration: the outcomes regressed on the log-odds that a model gave them (Cox, 1958)."""

from typing import NamedTuple

import numpy as np

from evorules.arrays import Flags, Floats

_MOST_STEPS = 50
_LONGEST_MOVE = 4.0  # in log-odds: where risks are near 0 or 1, Newton's full step overshoots


class Coefficient(NamedTuple):
    """`slopes` say how fast it moves with each row's weight."""

    value: float
    slopes: Floats


def calibration_intercept(log_odds: Floats, came_true: Flags, weights: Floats) -> Coefficient | None:
    """Returns what must be added to all log-odds for the mean risk to be right. None if all outcomes are alike."""
    if came_true.all() or not came_true.any():
        return None
    return _last_coefficient(np.ones((1, len(log_odds))), log_odds, came_true, weights)


def calibration_slope(log_odds: Floats, came_true: Flags, weights: Floats) -> Coefficient | None:
    """Returns what the log-odds must be multiplied by. None unless the outcomes' scores overlap, as it is infinite."""
    true, false = log_odds[came_true], log_odds[~came_true]
    if not (len(true) and len(false) and true.min() < false.max() and false.min() < true.max()):
        return None
    terms = np.array([np.ones(len(log_odds)), log_odds - log_odds.mean()])
    found = _last_coefficient(terms, log_odds, came_true, weights)
    return found and found._replace(value=1 + found.value)


def _last_coefficient(terms: Floats, log_odds: Floats, came_true: Flags, weights: Floats) -> Coefficient | None:
    """Fits terms, which are by rows, on top of the log-odds by Newton's method. None if that does not settle."""
    coefficients = np.zeros(len(terms))
    for _ in range(_MOST_STEPS):
        risks = (1 + np.tanh((log_odds + coefficients @ terms) / 2)) / 2
        inverse = np.linalg.pinv((terms * (weights * risks * (1 - risks))) @ terms.T)
        step = inverse @ (terms @ (weights * (came_true - risks)))
        if (longest := np.abs(step @ terms).max()) < 1e-6:
            return Coefficient(float((coefficients + step)[-1]), inverse[-1] @ terms * (came_true - risks))
        coefficients += step * min(1, _LONGEST_MOVE / longest)
    return None
