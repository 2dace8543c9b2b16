"""Measures the learner, and the baselines, on the held-out rows of each split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from evorules.evaluation.measures import Effects, Measures, answers_of, measure, scores
from evorules.evaluation.metrics import Answers
from evorules.evaluation.report import Baseline
from evorules.evaluation.score_table import ScoreTable, log_odds_of, log_odds_of_shares
from evorules.methods.features import offered_features, with_columns_of
from evorules.methods.fitting import with_fills
from evorules.progress import Progress, Step, stage
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import predict
from evorules.training.fitting import FittedModel, TrainingRows, fit_model
from evorules.training.splits import Split
from evorules.training.threads import Threads

_ROWS_FOR_QUANTILES = 100_000


@dataclass(frozen=True, eq=False)
class Fold:
    """The model that was fitted on one split's training rows, and how it did on the test rows."""

    split: Split
    model: FittedModel
    measures: Measures
    held_out: ScoreTable
    """The scores of the test rows. If columns are protected it has a cell for each row, so that groups can be told."""
    training: ScoreTable | None
    """The quantiles of the scores of its training rows, if a cut-off could be asked for as a share."""
    by_size: dict[int, Measures]
    """The AUC of each rule set on its front."""


def start_folds(
    rows: TrainingRows, splits: Sequence[Split], rng: np.random.Generator, progress: Progress, threads: Threads
) -> Iterator[Fold]:
    """Starts to fit and test a model on each split. Reading the iterator waits for each in turn."""
    rows = rows.starting_from(rows.plan.start.for_folds) if rows.plan.start else rows

    def validate(number: int, split: Split, own_rng: np.random.Generator, report: Progress) -> Fold:
        train, test = rows.take(split.train), rows.take(split.test)
        model = fit_model(train, own_rng, report)
        answers, held_out = _scored(model.rule_set, test, number)
        measures = measure(answers, test.examples.y, test.examples.weights, len(test.examples.labels), rows.positive)
        training = None
        if len(rows.examples.labels) == 2 and model.rule_set.weighted and rows.positive is not None:
            sample = rows.take(split.train[:: 1 + len(split.train) // _ROWS_FOR_QUANTILES])
            training = _scored(model.rule_set, sample, number)[1].quantiles()
        held_out = held_out if rows.plan.spec.protected else held_out.counted()
        return Fold(split, model, measures, held_out, training, _front_measures(model, measures, train, test))

    started = []
    for at, (split, own_rng) in enumerate(zip(splits, rng.spawn(len(splits)), strict=True)):
        report = stage(progress, at / len(splits), (at + 1) / len(splits), fold=at + 1)
        started.append(threads.start(partial(validate, at, split, own_rng), report))
    return (result() for result in started)


def _front_measures(model: FittedModel, own: Measures, train: TrainingRows, test: TrainingRows) -> dict[int, Measures]:
    """Measures the AUC of each size on a fold's front. That of the chosen one is the fold's `own`."""
    if (front := model.learned.front) is None:
        return {}
    examples, found = test.examples, {front.chosen: own}
    has_gaps = any(column.missing().any() for column in examples.by_name.values())
    for size, rule_set in front.rule_sets.items():
        if size != front.chosen:
            if has_gaps or rule_set.features:
                rule_set = with_fills(rule_set, train.examples, train.plan.params)
            answers = answers_of(rule_set, predict(rule_set, examples.by_name, len(test)), examples.labels)
            found[size] = measure(answers, examples.y, examples.weights, len(examples.labels), test.positive, ["auc"])
            found[size].influence.shed_rows()
    return found


def _scored(rule_set: RuleSet, rows: TrainingRows, fold: int) -> tuple[Answers, ScoreTable]:
    """Returns a fold's answers for some rows, and their scores with a cell for each."""
    examples, decisions = rows.examples, predict(rule_set, rows.columns, len(rows))
    answers = answers_of(rule_set, decisions, examples.labels)
    # A fold that lacks a label lacks that label's overrides, and the table counts them as the whole model has them.
    ids = [each.id for each in rows.plan.spec.overrides or ()]
    override = np.array([*(ids.index(each.id) for each in rule_set.overrides), -1])[decisions.overrides]
    log_odds = log_odds_of(rule_set, decisions, None if rows.positive is None else rows.plan.spec.positive)
    table = ScoreTable.of_rows(log_odds, examples.y, rows.positive, examples.weights, override, answers.predicted, fold)
    return answers, table


def validate_baselines(
    rows: TrainingRows,
    folds: Sequence[Fold],
    rng: np.random.Generator,
    effects: Effects,
    progress: Progress,
    threads: Threads,
) -> tuple[list[Baseline], dict[str, ScoreTable]]:
    """Returns each baseline's metrics on the folds' splits and at their costs, and with two labels its scores."""
    # They get the features that the rules start with, or a date would serve the rules alone.
    examples, positive = with_columns_of(offered_features(rows.examples), rows.examples), rows.positive
    if not examples.columns:
        return [], {}
    from evorules.training.baselines import BASELINES, run_baseline  # scikit-learn takes a second to import

    def validate(
        at: int, name: str, own_rng: np.random.Generator, report: Progress
    ) -> tuple[Measures, ScoreTable | None, int]:
        report(Step(0))
        fold, table = folds[at], None
        train, test = examples.take(fold.split.train), examples.take(fold.split.test)
        answers, used = run_baseline(name, train, test, own_rng, report, fold.model.rule_set.decision_costs)
        if positive is not None and fold.training is not None:
            shares = (answers.shares[:, answers.known == label].sum(axis=1) for label in (positive, 1 - positive))
            table = ScoreTable.of_rows(log_odds_of_shares(*shares), test.y, positive, test.weights, fold=at).counted()
        return measure(answers, test.y, test.weights, len(test.labels), positive), table, used

    measures: dict[str, list[Measures]] = {name: [] for name in BASELINES}
    tables: dict[str, list[ScoreTable]] = {}
    sampled: dict[str, int] = {}
    runs, started = len(folds) * len(BASELINES), []
    # BLAS has one limit for the whole process, which the first baseline to end would otherwise lift for the others.
    with threadpool_limits(1):
        for run, (at, name) in enumerate(product(range(len(folds)), BASELINES)):
            report = stage(progress, run / runs, (run + 1) / runs, fold=at + 1)
            started.append((folds[at], name, threads.start(partial(validate, at, name, rng.spawn(1)[0]), report)))
        for fold, name, result in started:
            measured, table, used = result()
            if table is not None:
                tables.setdefault(name, []).append(table)
            measured.influence.shed_rows()
            measures[name].append(measured)
            if used < len(fold.split.train):
                sampled[name] = used
    baselines = [
        Baseline(
            name=name,
            title=learner.title,
            sampled_rows=sampled.get(name),
            **dict(scores(measures[name], positive, effects)),
        )
        for name, learner in BASELINES.items()
    ]
    return baselines, {name: ScoreTable.joined(own) for name, own in tables.items()}
