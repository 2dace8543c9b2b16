"""The registry of metrics. The reports, their intervals, the pages and the command line all follow from it.

To add a metric, write a function that measures it on one fold, and give it a line in METRICS.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.evaluation.calibration import Coefficient, calibration_intercept, calibration_slope
from evorules.evaluation.intervals import Z, wilson
from evorules.evaluation.ranking import Ranking


@dataclass(frozen=True, eq=False)
class Answers:
    """What a classifier said of some rows, in terms of the table's labels, of which it may know only some."""

    predicted: Indices
    shares: Floats  # rows by known labels
    known: Indices  # the label of each column of `shares`
    probabilities: bool  # whether the shares are probabilities, and not just votes

    def take(self, rows: Indices) -> "Answers":
        return Answers(self.predicted[rows], self.shares[rows], self.known, self.probabilities)


@dataclass(frozen=True, eq=False)
class Tested:
    """One fold's answers and true labels. A metric that is a mean over the labels gets one of these for each `label`.

    That label has rows in the fold, and the classifier knows it. `positive` is the label of interest, if there is one.
    """

    answers: Answers
    y: Codes
    weights: Floats
    positive: int | None
    label: int = -1

    @cached_property
    def wanted(self) -> Flags:
        """The rows that have `label`."""
        return np.equal(self.y, self.label)

    @cached_property
    def ranking(self) -> Ranking | None:
        """The rows in the order of their score for `label`. None if all have that label."""
        scores = self.answers.shares[:, self.answers.known.tolist().index(self.label)]
        return None if self.wanted.all() else Ranking(scores, self.wanted, self.weights)

    @property
    def ranking_of_interest(self) -> Ranking | None:
        """The ranking, unless another label is the one of interest."""
        return self.ranking if self.positive in (None, self.label) else None

    @cached_property
    def risks(self) -> Floats | None:
        """Each row's probability of `positive`. None unless the classifier gives probabilities of two labels."""
        answers, known = self.answers, self.answers.known.tolist()
        if not (answers.probabilities and len(known) == 2 and self.positive in known):
            return None
        return np.asarray(answers.shares[:, known.index(self.positive)].clip(1e-12, 1 - 1e-12))


class Measured(NamedTuple):
    """A metric on one fold. `slopes` say how fast it moves with each row's weight, from which its variance follows.

    `optimism` is how far it is expected to lie above the truth, for each unit of a row's weight.
    """

    value: float
    slopes: Floats
    optimism: float = 0.0


class Spread(NamedTuple):
    """What a metric's interval is worked out from.

    `variance` is that of its mean over the `folds`, and `plain` what that would be for independent rows of one weight.
    `effect` is the design effect of groups and weights. `rows` has the tested rows of each label.
    """

    mean: float
    variance: float
    plain: float
    effect: float
    folds: int
    rows: Indices
    positive: int | None
    optimism: float

    @property
    def balanced_rows(self) -> float:
        """How many rows a mean over the labels rests on. Like a harmonic mean, it is ruled by the rare labels."""
        present = self.rows[self.rows > 0]
        return float(len(present) ** 2 / (1 / present).sum())

    def as_share(self, rows: float, optimism: float = 0.0) -> tuple[float, float]:
        """Wilson's interval for a share of so many rows, reaching further down by the `optimism`."""
        found = wilson(min(self.mean, 1.0), rows / max(self.effect, 1), self.variance)
        return max(found.low - optimism, 0.0), max(found.high, self.mean)


@dataclass(frozen=True)
class Metric:
    title: str
    description: str
    measure: Callable[[Tested], Measured | None]
    interval: Callable[[Spread], tuple[float, float]]
    by_label: bool = False
    """Whether it is a mean over the labels."""
    of_answers: bool = False
    """Whether it judges the labels that were given, which a cut-off moves, and not the scores. It is shown in %."""
    of_risks: bool = False
    """Whether it judges how well the probabilities of two labels are calibrated. These have a table of their own."""


def _mean(values: Floats | Flags, weights: Floats, among: Flags | slice = slice(None)) -> Measured:
    """The weighted mean of `values`, which has one for each row `among` all."""
    slopes, mean = np.zeros(len(weights)), float(np.average(values, weights=weights[among]))
    slopes[among] = (values - mean) / weights[among].sum()
    return Measured(mean, slopes)


def _accuracy(fold: Tested) -> Measured:
    return _mean(fold.answers.predicted == fold.y, fold.weights)


def _sensitivity(fold: Tested) -> Measured:
    return _mean(fold.answers.predicted[fold.wanted] == fold.label, fold.weights, fold.wanted)


def _auc(fold: Tested) -> Measured | None:
    return Measured(own.auc(), own.auc_slopes()) if (own := fold.ranking) else None


def _average_precision(fold: Tested) -> Measured | None:
    own = fold.ranking_of_interest
    return Measured(own.average_precision(), own.average_precision_slopes(), own.self_credit()) if own else None


def _average_precision_interval(spread: Spread) -> tuple[float, float]:
    rows = spread.balanced_rows / 2 if spread.positive is None else spread.rows[spread.positive]
    return spread.as_share(rows, spread.optimism)


def _ks(fold: Tested) -> Measured | None:
    own = fold.ranking_of_interest
    return Measured(own.ks(), own.ks_slopes()) if own else None


def _ks_interval(spread: Spread) -> tuple[float, float]:
    """Returns the interval of the Kolmogorov-Smirnov statistic.

    It is the best of many cut-offs, which gains it the order of a fold's rows to the power of -2/3.
    """
    fewest = spread.rows[spread.rows > 0].min() / spread.folds
    return spread.as_share(spread.balanced_rows / 2, math.sqrt(spread.plain * spread.folds) * fewest ** (-1 / 6))


def _log_loss(fold: Tested) -> Measured | None:
    """A row whose label the classifier never saw is left out."""
    answers, column_of = fold.answers, np.full(max(fold.y.max(), fold.answers.known.max()) + 1, -1)
    column_of[answers.known] = np.arange(len(answers.known))
    if not answers.probabilities or not (scored := column_of[fold.y] >= 0).any():
        return None
    return _mean(-np.log(answers.shares[scored, column_of[fold.y[scored]]].clip(1e-15)), fold.weights, scored)


def _log_scale_interval(spread: Spread) -> tuple[float, float]:
    factor = math.exp(min(Z * math.sqrt(spread.variance) / spread.mean, 5)) if spread.mean > 0 else 1.0
    return spread.mean / factor, spread.mean * factor


def _brier(fold: Tested) -> Measured | None:
    return None if fold.risks is None else _mean((fold.risks - (fold.y == fold.positive)) ** 2, fold.weights)


def _observed_over_expected(fold: Tested) -> Measured | None:
    if fold.risks is None:
        return None
    came_true, expected = fold.y == fold.positive, float(fold.weights @ fold.risks)
    ratio = float(fold.weights @ came_true) / expected
    return Measured(ratio, (came_true - ratio * fold.risks) / expected)


def _regressed(fit: Callable[[Floats, Flags, Floats], Coefficient | None], fold: Tested) -> Measured | None:
    if fold.risks is None:
        return None
    found = fit(np.log(fold.risks / (1 - fold.risks)), fold.y == fold.positive, fold.weights)
    return Measured(*found) if found else None


def _normal_interval(spread: Spread) -> tuple[float, float]:
    reach = Z * math.sqrt(spread.variance)
    return spread.mean - reach, spread.mean + reach


METRICS = {
    "accuracy": Metric(
        "Accuracy",
        "Accuracy is the share of right answers.",
        _accuracy,
        lambda spread: spread.as_share(spread.rows.sum()),
        of_answers=True,
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "Balanced accuracy gives each label an equal say.",
        _sensitivity,
        lambda spread: spread.as_share(spread.balanced_rows),
        by_label=True,
        of_answers=True,
    ),
    "auc": Metric(
        "AUC",
        "AUC tells how well rows are ranked: 1 is best, and guessing gives 0.5.",
        _auc,
        lambda spread: spread.as_share(spread.balanced_rows / 2),
        by_label=True,
    ),
    "average_precision": Metric(
        "Average precision",
        "Average precision judges the top of the ranking for the label of interest, or else for each label in turn.",
        _average_precision,
        _average_precision_interval,
        by_label=True,
    ),
    "ks": Metric(
        "KS", "KS is the widest gap between that label's rows and the others.", _ks, _ks_interval, by_label=True
    ),
    "log_loss": Metric(
        "Log loss", "Log loss judges the probabilities, and is 0 at best.", _log_loss, _log_scale_interval
    ),
    "brier": Metric(
        "Brier score",
        "The Brier score is the mean squared error of the risks, and is 0 at best.",
        _brier,
        _log_scale_interval,
        of_risks=True,
    ),
    "observed_over_expected": Metric(
        "Observed over expected",
        "Observed over expected is 1 if there are as many outcomes as the risks add up to.",
        _observed_over_expected,
        _log_scale_interval,
        of_risks=True,
    ),
    "calibration_intercept": Metric(
        "Calibration intercept",
        "The calibration intercept is 0 at best, and above 0 if the risks are too low.",
        partial(_regressed, calibration_intercept),
        _normal_interval,
        of_risks=True,
    ),
    "calibration_slope": Metric(
        "Calibration slope",
        "The calibration slope is 1 at best, and below 1 if the risks are too extreme.",
        partial(_regressed, calibration_slope),
        _normal_interval,
        of_risks=True,
    ),
}

METRICS_OF_ANSWERS = [name for name, metric in METRICS.items() if metric.of_answers]
"""The names of those that a cut-off moves."""
