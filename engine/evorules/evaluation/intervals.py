"""95% intervals. `benchmarks/intervals.py` measures how often they hold the truth."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from evorules.arrays import Indices
from evorules.evaluation.influence import FIGURES, Influence, effective_count, variance_by_unit
from evorules.evaluation.report import Estimate, Figure, Scores

Z = 1.959964
Effects = Mapping[str, float]
"""By figure, how many times its variance is that of as many independent rows of one weight."""

_NOTHING = 1e-20  # a variance below this is rounding


class Tested(Protocol):
    """One fold, with its `rows` by label."""

    @property
    def rows(self) -> Indices: ...
    @property
    def influence(self) -> Influence: ...


def wilson(share: float, rows: float, variance: float | None = None) -> Estimate:
    """Wilson's interval, which stays wide where few rows all fell one way. By default the variance is binomial."""
    variance = share * (1 - share) / rows if variance is None else variance
    centre, spread = rows * share + Z**2 / 2, Z * math.sqrt(max(rows**2 * variance, 0) + Z**2 / 4)
    low, high = (min(max((centre + side * spread) / (rows + Z**2), 0.0), 1.0) for side in (-1, 1))
    return Estimate(value=share, low=min(low, share), high=max(high, share))


def ratio(top: Estimate, bottom: Estimate) -> Estimate | None:
    """Of two independent shares, from their own intervals (Donner and Zou). None where the lower one may be 0."""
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


def design_effects(folds: Sequence[Tested], units: Sequence[Indices], figures: Scores) -> dict[str, float]:
    """What groups, weights and rows that are tested again do to each figure. `units` are each fold's rows' groups."""
    sizes = np.bincount(np.concatenate(units))
    count, effects = effective_count(sizes), {}
    grouped = any(np.bincount(own).max() > 1 for own in units)
    for name in FIGURES:
        pulled = [(fold.influence.pulls(name), own) for fold, own in zip(folds, units, strict=True)]
        if (figure := getattr(figures, name)) is None:
            continue
        pulls, tested = zip(*((pull, own) for pull, own in pulled if pull is not None), strict=True)
        plain, true = _plain_variance(folds, name), variance_by_unit(pulls, tested)
        if grouped:  # a fold of few groups hides the spread between them
            true = max(true, figure.std**2 / len(pulls))
        # Where the rows show no spread, nothing says that a group is worth more than one row.
        effect = true / plain if min(plain, true) > _NOTHING else sizes.sum() / count
        effects[name] = float(effect * (student(count) if grouped else 1))
    return effects


def with_intervals(figures: Scores, folds: Sequence[Tested], positive: int | None, effects: Effects | None) -> Scores:
    found = {name: getattr(figures, name) for name in FIGURES}
    return Scores(
        **{
            name: figure and _bounded(name, figure, folds, positive, (effects or {}).get(name, 1.0))
            for name, figure in found.items()
        }
    )


def _bounded(name: str, figure: Figure, folds: Sequence[Tested], positive: int | None, effect: float) -> Figure:
    plain = _plain_variance(folds, name)
    # Folds that differ by more than their rows explain show how much the learner itself varies.
    variance = max(effect * plain, figure.std**2 / len(folds))
    rows = np.sum([fold.rows for fold in folds], axis=0)
    if name == "log_loss":
        factor = math.exp(min(Z * math.sqrt(variance) / figure.mean, 5)) if figure.mean > 0 else 1.0
        return figure.model_copy(update={"low": figure.mean / factor, "high": figure.mean * factor})
    present = rows[rows > 0]
    # A figure that weighs the labels alike rests on the rare ones, as the harmonic mean does.
    balanced = len(present) ** 2 / (1 / present).sum()
    count = rows.sum() if name == "accuracy" else balanced if name == "balanced_accuracy" else balanced / 2
    if name == "average_precision" and positive is not None:
        count = rows[positive]
    found = wilson(min(figure.mean, 1.0), count / max(effect, 1), variance)
    # Two figures flatter a small fold, so they reach further down. KS is the best of many cut-offs, which gains
    # the order of rows^(-2/3).
    flattery = 0.0
    if name == "ks":
        flattery = math.sqrt(plain * len(folds)) * (present.min() / len(folds)) ** (-1 / 6)
    elif name == "average_precision":
        flattery = float(np.mean([fold.influence.self_credit(fold.rows.sum()) for fold in folds]))
    return figure.model_copy(update={"low": max(found.low - flattery, 0.0), "high": max(found.high, figure.mean)})


def _plain_variance(folds: Sequence[Tested], name: str) -> float:
    """Of the mean over the folds that measure it."""
    found = [each for fold in folds if (each := fold.influence.variance(name, fold.rows.sum())) is not None]
    return float(sum(found)) / len(found) ** 2
