"""How well a score puts the rows of one label above the rest. One sort serves every figure."""

import numpy as np

from evorules.arrays import Flags, Floats


class Ranking:
    """Rows with equal scores enter together. There must be weight both among `wanted` and outside it."""

    def __init__(self, scores: Floats, wanted: Flags, weights: Floats) -> None:
        level = np.unique(-scores, return_inverse=True)[1]
        hits = np.bincount(level, weights * wanted).cumsum()
        misses = np.bincount(level, weights * ~wanted).cumsum()
        self._precision = hits / (hits + misses)
        self._true_rate = np.append(0.0, hits / hits[-1])
        self._false_rate = np.append(0.0, misses / misses[-1])

    def auc(self) -> float:
        return float(np.trapezoid(self._true_rate, self._false_rate))

    def average_precision(self) -> float:
        return float(np.diff(self._true_rate) @ self._precision)

    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic, one-sided: a score that points the wrong way earns nothing."""
        return float((self._true_rate - self._false_rate).max())

    def roc(self, false_rates: Floats) -> Floats:
        """The highest true positive rate at each false positive rate."""
        return np.asarray(np.interp(false_rates, self._false_rate, self._true_rate))
