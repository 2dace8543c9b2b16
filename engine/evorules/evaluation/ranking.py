"""How well a score puts the rows of one label above the rest. One sort serves every metric."""

import numpy as np

from evorules.arrays import Flags, Floats


class Ranking:
    """Rows with equal scores enter together. There must be weight both among `wanted` and outside it.

    A metric's *slopes* say, for each row, how fast the metric moves with that row's weight.
    """

    def __init__(self, scores: Floats, wanted: Flags, weights: Floats) -> None:
        level = np.unique(-scores, return_inverse=True)[1]
        hits = np.bincount(level, weights * wanted).cumsum()
        misses = np.bincount(level, weights * ~wanted).cumsum()
        self._cell, self._hits, self._misses = 2 * level + wanted, hits[-1], misses[-1]
        self._flagged = hits + misses
        self._precision = hits / self._flagged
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

    def auc_slopes(self) -> Floats:
        """Returns the AUC's slopes, from DeLong's placements: the share of the other label that a row outranks."""
        true_rate, false_rate = ((rate[1:] + rate[:-1]) / 2 for rate in (self._true_rate, self._false_rate))
        return self._by_row((true_rate - self.auc()) / self._misses, (1 - false_rate - self.auc()) / self._hits)

    def average_precision_slopes(self) -> Floats:
        """A row counts in the precision of each wanted row at its level or below."""
        reach = np.diff(self._true_rate) / self._flagged
        lowers, raises = ((reach * part)[::-1].cumsum()[::-1] for part in (self._precision, 1 - self._precision))
        return self._by_row(-lowers, raises + (self._precision - self.average_precision()) / self._hits)

    def ks_slopes(self) -> Floats:
        best = (self._true_rate - self._false_rate).argmax()
        flagged = np.arange(len(self._flagged)) < best
        return self._by_row(
            (self._false_rate[best] - flagged) / self._misses, (flagged - self._true_rate[best]) / self._hits
        )

    def self_credit(self) -> float:
        """What average precision gains, for each unit of a row's weight, by counting a row in its own precision."""
        return float(np.diff(self._true_rate) @ ((1 - self._precision) / self._flagged))

    def _by_row(self, of_others: Floats, of_wanted: Floats) -> Floats:
        found: Floats = np.column_stack([of_others, of_wanted]).ravel()[self._cell]
        return found
