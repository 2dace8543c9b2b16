"""From answers to a report: each fold is measured alone, and then the folds are summed up."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.evaluation.estimates import Figure
from evorules.evaluation.influence import Influence, effective_count, variance_by_unit
from evorules.evaluation.intervals import student
from evorules.evaluation.metrics import METRICS, Answers, Spread, Tested
from evorules.evaluation.report import CalibrationBin, LabelMetrics, Outcomes, Performance, RocPoint, Scores
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions

Effects = Mapping[str, float]
"""By metric, its design effect: how many times its variance is that of as many independent rows of one weight."""

# Both are finer near 0, where a rare label is decided.
_FALSE_RATES = np.array([0, 1, 2, 5, 10, 15, *range(20, 100, 10), *range(100, 1001, 25)]) / 1000
_BIN_EDGES = np.array([0, 1, 2, 5, *range(10, 100, 10), 95, 100]) / 100
_NOTHING = 1e-20  # a variance below this is rounding


def answers_of(rule_set: RuleSet, decisions: Decisions, labels: Sequence[str]) -> Answers:
    """Returns a rule set's decisions in terms of a table's `labels`, among which are all of its own."""
    known = np.array([labels.index(label) for label in rule_set.labels])
    return Answers(known[decisions.labels], decisions.shares, known, rule_set.weighted)


@dataclass(frozen=True, eq=False)
class Measures:
    """One fold. `values` has each metric by label, with NaN where the fold cannot measure it.

    A metric that is no mean over the labels stands at the first.
    """

    rows: Indices  # by label
    confusion: Floats
    values: dict[str, Floats]
    roc: Floats  # labels by false positive rates
    calibration: Floats  # for each bin: rows, weight, weighted probability, weighted outcome
    influence: Influence


def measure(
    answers: Answers,
    y: Codes,
    weights: Floats | None,
    labels: int,
    positive: int | None,
    metrics: Container[str] = METRICS,
) -> Measures:
    """Measures one fold. A label that the classifier never saw counts as an error in accuracy, and in nothing else."""
    weights = np.ones(len(y)) if weights is None else weights
    rows = np.bincount(y, minlength=labels)
    confusion = np.bincount(y * labels + answers.predicted, weights, labels**2).astype(np.float64).reshape(labels, -1)
    values, roc = {name: np.full(labels, np.nan) for name in METRICS}, np.full((labels, len(_FALSE_RATES)), np.nan)
    influence, known = Influence(weights), [label for label in answers.known.tolist() if rows[label]]
    for label in (-1, *known):  # one at a time, as each ranking is as long as the fold
        fold = Tested(answers, y, weights, positive, label)
        for name, metric in METRICS.items():
            if name in metrics and metric.by_label == (label >= 0) and (found := metric.measure(fold)):
                values[name][max(label, 0)] = found.value
                influence.add(name, found)
        if label >= 0 and fold.ranking:
            roc[label] = fold.ranking.roc(_FALSE_RATES)
    calibration = np.zeros((4, len(_BIN_EDGES) - 1))
    if answers.probabilities and known:
        calibration = _calibration_sums(*_forecasts(answers, y, positive), weights)
    return Measures(rows, confusion, values, roc, calibration, influence)


def scores(folds: Sequence[Measures], positive: int | None, effects: Effects | None = None) -> Scores:
    """Returns each metric's mean over the folds, with its interval."""
    rows, found = np.sum([fold.rows for fold in folds], axis=0), {}
    for name, metric in METRICS.items():
        if own := _over_labels([fold.values[name] for fold in folds]):
            plain, effect = _plain_variance(folds, name), (effects or {}).get(name, 1.0)
            # Folds that differ by more than their rows explain show how much the learner itself varies.
            variance = max(effect * plain, own.std**2 / len(folds))
            optimism = float(np.mean([fold.influence.optimism(name, fold.rows.sum()) for fold in folds]))
            low, high = metric.interval(Spread(own.mean, variance, plain, effect, len(folds), rows, positive, optimism))
            found[name] = Figure(mean=own.mean, std=own.std, low=low, high=high)
    return Scores(**found)


def outcomes(
    folds: Sequence[Measures], labels: Sequence[str], positive: int | None, effects: Effects | None = None
) -> Outcomes:
    confusion = np.sum([fold.confusion for fold in folds], axis=0)
    rows = np.sum([fold.rows for fold in folds], axis=0)
    totals = confusion.sum(axis=1)
    return Outcomes(
        **dict(scores(folds, positive, effects)),
        rows=rows.sum(),
        labels=list(labels),
        positive=None if positive is None else labels[positive],
        confusion_matrix=[[int(cell) if cell.is_integer() else cell for cell in row] for row in confusion.tolist()],
        by_label={label: _label_metrics(confusion, at, rows[at]) for at, label in enumerate(labels)},
        commonest_label=labels[totals.argmax()],
        commonest_label_accuracy=totals.max() / totals.sum(),
    )


def performance(
    folds: Sequence[Measures], labels: Sequence[str], positive: int | None, effects: Effects | None = None
) -> Performance:
    curves = {label: _roc(folds, at) for at, label in enumerate(labels) if positive in (None, at)}
    return Performance(
        **dict(outcomes(folds, labels, positive, effects)),
        roc={label: curve for label, curve in curves.items() if curve},
        calibration=calibration_bins(np.sum([fold.calibration for fold in folds], axis=0)),
    )


def design_effects(folds: Sequence[Measures], units: Sequence[Indices]) -> dict[str, float]:
    """Returns what groups, weights and rows that are tested again do to each metric's variance.

    The folds must have been measured row by row. `units` number the group of each fold's rows, alike in all folds.
    """
    sizes = np.bincount(np.concatenate(units))
    count, effects = effective_count(sizes), {}
    grouped = any(np.bincount(own).max() > 1 for own in units)
    for name in METRICS:
        if (found := _over_labels([fold.values[name] for fold in folds])) is None:
            continue
        pulled = [(fold.influence.pulls(name), own) for fold, own in zip(folds, units, strict=True)]
        pulls, tested = zip(*((pull, own) for pull, own in pulled if pull is not None), strict=True)
        plain, true = _plain_variance(folds, name), variance_by_unit(pulls, tested)
        if grouped:  # a fold of few groups hides the spread between them
            true = max(true, found.std**2 / len(pulls))
        # Where the rows show no spread, nothing says that a group is worth more than one row.
        effect = true / plain if min(plain, true) > _NOTHING else sizes.sum() / count
        effects[name] = float(effect * (student(count) if grouped else 1))
    return effects


def mean_and_std(values: Sequence[float] | Floats) -> Figure:
    return Figure(mean=float(np.mean(values)), std=float(np.std(values, ddof=1)) if len(values) > 1 else 0.0)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def _plain_variance(folds: Sequence[Measures], metric: str) -> float:
    """Returns the variance of a metric's mean over the folds that measure it, if all rows were independent."""
    found = [each for fold in folds if (each := fold.influence.variance(metric, fold.rows.sum())) is not None]
    return float(sum(found)) / len(found) ** 2


def _over_labels(by_fold: Sequence[Floats]) -> Figure | None:
    """A fold that lacks a label takes that label's mean from the other folds.

    Rare labels are the hard ones, so averaging only the labels at hand would flatter the folds without them.
    """
    values = np.array(by_fold)
    measured = ~np.isnan(values)
    if not measured.any():
        return None
    values = values[measured.any(axis=1)][:, measured.any(axis=0)]
    return mean_and_std(np.where(np.isnan(values), np.nanmean(values, axis=0), values).mean(axis=1))


def _label_metrics(confusion: Floats, label: int, rows: int) -> LabelMetrics:
    others = np.delete(confusion, label, axis=0)
    return LabelMetrics(
        rows=rows,
        sensitivity=share(confusion[label, label], confusion[label].sum()),
        specificity=share(np.delete(others, label, axis=1).sum(), others.sum()),
        precision=share(confusion[label, label], confusion[:, label].sum()),
    )


def _roc(folds: Sequence[Measures], label: int) -> list[RocPoint]:
    """The folds' curves are averaged, not their scores pooled, so that the area under it is their mean AUC."""
    curves = [fold.roc[label] for fold in folds if not np.isnan(fold.roc[label, 0])]
    if not curves:
        return []
    points = dict.fromkeys([(0.0, 0.0), *zip(_FALSE_RATES, np.mean(curves, axis=0).round(5), strict=True)])
    return [RocPoint(false_positive_rate=x, true_positive_rate=y) for x, y in points]


def _forecasts(answers: Answers, y: Codes, positive: int | None) -> tuple[Floats, Flags]:
    if positive is None:
        return answers.shares.max(axis=1), answers.known[answers.shares.argmax(axis=1)] == y
    return answers.shares[:, answers.known == positive].sum(axis=1), y == positive


def _calibration_sums(probabilities: Floats, came_true: Flags, weights: Floats) -> Floats:
    bins = np.searchsorted(_BIN_EDGES[1:-1], probabilities)
    terms = (None, weights, weights * probabilities, weights * came_true)
    return np.array([np.bincount(bins, term, len(_BIN_EDGES) - 1) for term in terms])


def calibration_bins(sums: Floats) -> list[CalibrationBin]:
    """Returns the bins that have rows. `sums` has each bin's rows, weight, and expected and observed positives."""
    return [
        CalibrationBin(above=above, at_most=at_most, rows=rows, predicted=expected / weight, observed=seen / weight)
        for above, at_most, rows, weight, expected, seen in zip(_BIN_EDGES[:-1], _BIN_EDGES[1:], *sums, strict=True)
        if rows
    ]
