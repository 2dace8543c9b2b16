"""Runs a method, and the baselines, over the splits of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from evorules.decisions.treatment import Treatment
from evorules.evaluation.intervals import Effects
from evorules.evaluation.measures import Measures, answers_of, measure, scores
from evorules.evaluation.report import Baseline
from evorules.evaluation.splits import Split
from evorules.evaluation.stages import stage
from evorules.evaluation.tallies import Tally, odds_of_shares
from evorules.evaluation.threads import Threads
from evorules.fitting import Fit, fit
from evorules.methods.features import offered_features, with_columns_of
from evorules.methods.method import Params
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet
from evorules.tables.examples import Examples

_Tested = tuple[Measures, Tally | None, int]


@dataclass(frozen=True, eq=False)
class Fold:
    """The rules learned from one split's training rows, and how they did on its test rows."""

    split: Split
    rule_set: RuleSet
    measures: Measures
    tally: Tally | None
    outline: Tally | None  # of its training rows
    fit: Fit  # before the treatment


def start_folds(
    examples: Examples,
    splits: Sequence[Split],
    method: str,
    params: Params,
    rng: np.random.Generator,
    positive: int | None,
    treatment: Treatment,
    progress: Progress,
    threads: Threads,
) -> Iterator[Fold]:
    """Reading the iterator waits for each fold. `positive` is a position in `examples.labels`. Weights are positive."""

    def validate(split: Split, own_rng: np.random.Generator, report: Progress) -> Fold:
        report(Step(0))
        fitted = fit(examples.take(split.train), method, params, own_rng, report)
        rule_set, test = treatment.apply(fitted.rule_set), examples.take(split.test)
        decisions = treatment.decide(rule_set, test, split.test)
        answers = answers_of(rule_set, decisions, test.labels)
        measures = measure(answers, test.y, test.weights, len(test.labels), positive)
        tally, outline = treatment.tally(rule_set, decisions, test), treatment.outline(rule_set, examples, split.train)
        return Fold(split, rule_set, measures, tally, outline, fitted)

    started = []
    for at, (split, own_rng) in enumerate(zip(splits, rng.spawn(len(splits)), strict=True)):
        report = stage(progress, at / len(splits), (at + 1) / len(splits), fold=at + 1)
        started.append(threads.start(partial(validate, split, own_rng), report))
    return (result() for result in started)


def validate_baselines(
    examples: Examples,
    folds: Sequence[Fold],
    rng: np.random.Generator,
    positive: int | None,
    effects: Effects,
    progress: Progress,
    threads: Threads,
) -> tuple[list[Baseline], dict[str, list[Tally]]]:
    """Each baseline on the same splits as the rules, and deciding with the same costs. With two labels, its tallies."""
    if folds:  # they get the features that the rules start with, or a date would serve the rules alone
        examples = with_columns_of(offered_features(examples), examples)
    if not folds or not examples.columns:
        return [], {}
    from evorules.evaluation.baselines import BASELINES, run_baseline  # scikit-learn takes a second to import

    sampled: dict[str, int] = {}
    tallies: dict[str, list[Tally]] = {}

    def validate(fold: Fold, name: str, own_rng: np.random.Generator, report: Progress) -> _Tested:
        report(Step(0))
        train, test = examples.take(fold.split.train), examples.take(fold.split.test)
        answers, rows = run_baseline(name, train, test, own_rng, report, fold.rule_set.decision_costs)
        tally = None
        if positive is not None and len(test.labels) == 2 and fold.tally is not None:
            shares = (answers.shares[:, answers.known == label].sum(axis=1) for label in (positive, 1 - positive))
            tally = Tally.of(odds_of_shares(*shares), test.y == positive, test.weights)
        return measure(answers, test.y, test.weights, len(test.labels), positive), tally, rows

    measures: dict[str, list[Measures]] = {name: [] for name in BASELINES}
    runs, started = len(folds) * len(BASELINES), []
    # BLAS has one limit for the whole process, which the first baseline to end would otherwise lift for the others.
    with threadpool_limits(1):
        for run, ((number, fold), name) in enumerate(product(enumerate(folds, 1), BASELINES)):
            report = stage(progress, run / runs, (run + 1) / runs, fold=number)
            started.append((fold, name, threads.start(partial(validate, fold, name, rng.spawn(1)[0]), report)))
        for fold, name, result in started:
            measured, tally, rows = result()
            if tally is not None:
                tallies.setdefault(name, []).append(tally)
            measured.influence.shed_rows()
            measures[name].append(measured)
            if rows < len(fold.split.train):
                sampled[name] = rows
    return [
        Baseline(
            name=name,
            title=learner.title,
            sampled_rows=sampled.get(name),
            **dict(scores(measures[name], positive, effects)),
        )
        for name, learner in BASELINES.items()
    ], tallies
