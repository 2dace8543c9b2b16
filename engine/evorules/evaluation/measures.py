"""From predictions to figures: each fold is measured alone, and then the folds are summed up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.evaluation.influence import Influence
from evorules.evaluation.intervals import Effects, design_effects, with_intervals
from evorules.evaluation.ranking import Ranking
from evorules.evaluation.report import CalibrationBin, Figure, LabelFigures, Outcomes, Performance, RocPoint, Scores
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions

# Both are finer near 0, where a rare label is decided.
_FALSE_RATES = np.array([0, 1, 2, 5, 10, 15, *range(20, 100, 10), *range(100, 1001, 25)]) / 1000
_BIN_EDGES = np.array([0, 1, 2, 5, *range(10, 100, 10), 95, 100]) / 100


@dataclass(frozen=True, eq=False)
class Answers:
    """What a classifier said of some rows, in terms of the table's labels, of which it may know only some."""

    predicted: Indices
    shares: Floats  # rows by known labels
    known: Indices  # the label of each column of `shares`
    probabilities: bool  # whether the shares are probabilities, and not just votes

    def take(self, rows: Indices) -> "Answers":
        return Answers(self.predicted[rows], self.shares[rows], self.known, self.probabilities)


def answers_of(rule_set: RuleSet, decisions: Decisions, labels: Sequence[str]) -> Answers:
    known = np.array([labels.index(label) for label in rule_set.labels])
    return Answers(known[decisions.labels], decisions.shares, known, rule_set.weighted)


@dataclass(frozen=True, eq=False)
class Measures:
    """One fold. The arrays have an entry for each label, which is NaN where the fold cannot measure it."""

    rows: Indices
    confusion: Floats
    sensitivity: Floats
    auc: Floats
    average_precision: Floats
    ks: Floats
    roc: Floats
    log_loss: float
    calibration: Floats  # for each bin: rows, weight, weighted probability, weighted outcome
    influence: Influence


def measure(answers: Answers, y: Codes, weights: Floats | None, labels: int, positive: int | None) -> Measures:
    """A label that the classifier never saw counts as an error in the confusion matrix, and in nothing else."""
    weights = np.ones(len(y)) if weights is None else weights
    rows = np.bincount(y, minlength=labels)
    confusion = np.bincount(y * labels + answers.predicted, weights, labels**2).astype(np.float64).reshape(labels, -1)
    sensitivity, auc, average_precision, ks = np.full((4, labels), np.nan)
    roc = np.full((labels, len(_FALSE_RATES)), np.nan)
    given = np.full(len(y), np.nan)  # the probability of the true label
    influence = Influence(weights)
    influence.add_mean("accuracy", answers.predicted == y)
    for column, label in enumerate(answers.known):
        if not rows[label]:
            continue
        wanted, shares = y == label, answers.shares[:, column]
        given[wanted] = shares[wanted]
        sensitivity[label] = confusion[label, label] / confusion[label].sum()
        influence.add_mean("balanced_accuracy", answers.predicted[wanted] == label, wanted)
        if rows[label] < len(y):
            ranking = Ranking(shares, wanted, weights)
            auc[label], average_precision[label], ks[label] = ranking.auc(), ranking.average_precision(), ranking.ks()
            roc[label] = ranking.roc(_FALSE_RATES)
            influence.add_ranking(ranking, of_interest=positive in (None, label))
    log_loss, calibration, scored = np.nan, np.zeros((4, len(_BIN_EDGES) - 1)), ~np.isnan(given)
    if answers.probabilities and scored.any():
        losses = -np.log(given[scored].clip(1e-15))
        log_loss = float(np.average(losses, weights=weights[scored]))
        influence.add_mean("log_loss", losses, scored)
        calibration = _calibration_sums(*_forecasts(answers, y, positive), weights)
    return Measures(rows, confusion, sensitivity, auc, average_precision, ks, roc, log_loss, calibration, influence)


def scores(folds: Sequence[Measures], positive: int | None, effects: Effects | None = None) -> Scores:
    focus = slice(None) if positive is None else slice(positive, positive + 1)
    figures = Scores(
        accuracy=figure([fold.confusion.trace() / fold.confusion.sum() for fold in folds]),
        balanced_accuracy=_over_labels([fold.sensitivity for fold in folds]),
        auc=_over_labels([fold.auc for fold in folds]),
        log_loss=_over_labels([np.array([fold.log_loss]) for fold in folds]),
        average_precision=_over_labels([fold.average_precision[focus] for fold in folds]),
        ks=_over_labels([fold.ks[focus] for fold in folds]),
    )
    return with_intervals(figures, folds, positive, effects)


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
        by_label={label: _label_figures(confusion, at, rows[at]) for at, label in enumerate(labels)},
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
        calibration=_calibration(np.sum([fold.calibration for fold in folds], axis=0)),
    )


def effects_of(folds: Sequence[Measures], units: Sequence[Indices], positive: int | None) -> dict[str, float]:
    """For folds that were measured row by row. `units` number each row's group, alike in all folds."""
    return design_effects(folds, units, scores(folds, positive))


def figure(values: Sequence[float] | Floats) -> Figure:
    return Figure(mean=float(np.mean(values)), std=float(np.std(values, ddof=1)) if len(values) > 1 else 0.0)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def _over_labels(by_fold: Sequence[Floats]) -> Figure | None:
    """A fold that lacks a label takes that label's mean from the other folds.

    Rare labels are the hard ones, so averaging only the labels at hand would flatter the folds without them.
    """
    values = np.array(by_fold)
    measured = ~np.isnan(values)
    if not measured.any():
        return None
    values = values[measured.any(axis=1)][:, measured.any(axis=0)]
    return figure(np.where(np.isnan(values), np.nanmean(values, axis=0), values).mean(axis=1))


def _label_figures(confusion: Floats, label: int, rows: int) -> LabelFigures:
    others = np.delete(confusion, label, axis=0)
    return LabelFigures(
        rows=rows,
        sensitivity=share(confusion[label, label], confusion[label].sum()),
        specificity=share(np.delete(others, label, axis=1).sum(), others.sum()),
        precision=share(confusion[label, label], confusion[:, label].sum()),
    )


def _roc(folds: Sequence[Measures], label: int) -> list[RocPoint]:
    """The folds' curves are averaged, not their scores pooled, so that the area under it is their mean AUC."""
    curves = [fold.roc[label] for fold in folds if not np.isnan(fold.auc[label])]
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


def _calibration(sums: Floats) -> list[CalibrationBin]:
    return [
        CalibrationBin(above=above, at_most=at_most, rows=rows, predicted=expected / weight, observed=seen / weight)
        for above, at_most, rows, weight, expected, seen in zip(_BIN_EDGES[:-1], _BIN_EDGES[1:], *sums, strict=True)
        if rows
    ]
