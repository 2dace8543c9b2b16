"""How much each tested row moves each figure, from which the figure's variance follows without resampling."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.evaluation.ranking import Ranking

FIGURES = ("accuracy", "balanced_accuracy", "auc", "log_loss", "average_precision", "ks")


class Influence:
    """One fold's slopes by figure: how fast it moves with each row's weight (the infinitesimal jackknife).

    A figure that is a mean over labels is added once for each of them. One that was never added is not measured.
    """

    def __init__(self, weights: Floats) -> None:
        self._weights, self._total = weights, float(weights.sum())
        self._sums: dict[str, Floats] = {}
        self._terms: dict[str, int] = {}
        self._credits: list[float] = []

    def add_mean(self, figure: str, values: Floats | Flags, among: Flags | slice = slice(None)) -> None:
        """For the weighted mean of `values`, one for each row `among` all."""
        weights, slopes = self._weights[among], np.zeros(len(self._weights))
        slopes[among] = (values - np.average(values, weights=weights)) / weights.sum()
        self._add(figure, slopes)

    def add_ranking(self, ranking: Ranking, of_interest: bool) -> None:
        self._add("auc", ranking.auc_slopes())
        if of_interest:
            self._add("average_precision", ranking.average_precision_slopes())
            self._add("ks", ranking.ks_slopes())
            self._credits.append(ranking.self_credit())

    def pulls(self, figure: str) -> Floats | None:
        """What each row adds to the figure's error. They sum to 0."""
        return self._weights * self._sums[figure] / self._terms[figure] if figure in self._sums else None

    def variance(self, figure: str, rows: int) -> float | None:
        """If these were `rows` independent rows of one weight. Rows that are alike may come as one, of their weight."""
        return self._squares[figure] * self._total / rows if figure in self._terms else None

    def self_credit(self, rows: int) -> float:
        return float(np.mean(self._credits or [0]) * self._total / rows)

    def shed_rows(self) -> None:
        """Keeps only what the variances need, and gives no more pulls."""
        self._squares, self._sums, self._weights = self._squares, {}, np.empty(0)

    @cached_property
    def _squares(self) -> dict[str, float]:
        return {name: float(self._weights @ (sums / self._terms[name]) ** 2) for name, sums in self._sums.items()}

    def _add(self, figure: str, slopes: Floats) -> None:
        self._sums[figure] = self._sums.get(figure, 0) + slopes
        self._terms[figure] = self._terms.get(figure, 0) + 1


def units_of(groups: Codes | Indices) -> Indices:
    """Numbers from 0 what is sampled independently: each group, and each row without one."""
    return np.unique(np.where(groups >= 0, groups, -1 - np.arange(len(groups))), return_inverse=True)[1]


def effective_count(sizes: Floats | Indices) -> float:
    """How many units of one size say as much as these (Kish)."""
    relative = sizes / sizes.max()
    return float(relative.sum() ** 2 / (relative @ relative))


def variance_by_unit(pulls: Sequence[Floats], units: Sequence[Indices]) -> float:
    """Of a mean over folds. A unit's rows pull together, in every fold that tests them."""
    totals = np.zeros(1 + max(int(own.max()) for own in units))
    for pull, own in zip(pulls, units, strict=True):
        count = effective_count(np.bincount(own))
        # Pulls are measured from the fold's own figure, which takes one degree of freedom.
        totals += np.bincount(own, pull, len(totals)) * np.sqrt(count / max(count - 1, 1))
    return float(totals @ totals) / len(pulls) ** 2
