"""How much each tested row moves each metric, from which the metric's variance follows without resampling."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evorules.arrays import Codes, Floats, Indices
from evorules.evaluation.metrics import Measured


class Influence:
    """One fold's slopes by metric: how fast it moves with each row's weight (the infinitesimal jackknife).

    A metric that is a mean over labels is added once for each of them. One that was never added is not measured.
    """

    def __init__(self, weights: Floats) -> None:
        self._weights, self._total = weights, float(weights.sum())
        self._sums: dict[str, Floats] = {}
        self._optimism: dict[str, list[float]] = defaultdict(list)  # one for each time that it was added

    def add(self, metric: str, measured: Measured) -> None:
        self._sums[metric] = self._sums.get(metric, 0) + measured.slopes
        self._optimism[metric].append(measured.optimism)

    def pulls(self, metric: str) -> Floats | None:
        """Returns what each row adds to the metric's error. They sum to 0."""
        return self._weights * self._slopes(metric) if metric in self._sums else None

    def variance(self, metric: str, rows: int) -> float | None:
        """Returns the variance for `rows` independent rows of one weight. Like rows may have come as one."""
        return self._squares[metric] * self._total / rows if metric in self._squares else None

    def optimism(self, metric: str, rows: int) -> float:
        """Returns how far the metric is expected to lie above the truth, for `rows` rows of one weight."""
        return float(np.mean(self._optimism.get(metric) or [0]) * self._total / rows)

    def shed_rows(self) -> None:
        """Keeps only what the variances need, and gives no more pulls."""
        self._squares, self._sums, self._weights = self._squares, {}, np.empty(0)

    def _slopes(self, metric: str) -> Floats:
        return self._sums[metric] / len(self._optimism[metric])

    @cached_property
    def _squares(self) -> dict[str, float]:
        return {name: float(self._weights @ self._slopes(name) ** 2) for name in self._sums}


def units_of(groups: Codes | Indices) -> Indices:
    """Numbers from 0 what is sampled independently: each group, and each row without one."""
    return np.unique(np.where(groups >= 0, groups, -1 - np.arange(len(groups))), return_inverse=True)[1]


def effective_count(sizes: Floats | Indices) -> float:
    """Returns how many units of one size say as much as these (Kish's effective sample size)."""
    relative = sizes / sizes.max()
    return float(relative.sum() ** 2 / (relative @ relative))


def variance_by_unit(pulls: Sequence[Floats], units: Sequence[Indices]) -> float:
    """Returns the variance of a mean over folds. A unit's rows pull together, in every fold that tests them."""
    totals = np.zeros(1 + max(int(own.max()) for own in units))
    for pull, own in zip(pulls, units, strict=True):
        count = effective_count(np.bincount(own))
        # Pulls are measured from the fold's own metric, which takes one degree of freedom.
        totals += np.bincount(own, pull, len(totals)) * np.sqrt(count / max(count - 1, 1))
    return float(totals @ totals) / len(pulls) ** 2
