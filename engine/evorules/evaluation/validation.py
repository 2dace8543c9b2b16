"""Runs a method, and the baselines, over the splits of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Floats
from evorules.evaluation.cutoffs import flagged_weights, margins
from evorules.evaluation.measures import Measures, answers_of, measure, scores
from evorules.evaluation.report import Baseline
from evorules.evaluation.splits import Split
from evorules.evaluation.stages import stage
from evorules.fitting import fit
from evorules.methods.method import Params
from evorules.progress import Progress, Step, silent
from evorules.rules.predictor import predict
from evorules.rules.rule_set import RuleSet
from evorules.rules.voting import Decisions
from evorules.tables.examples import Examples


@dataclass(frozen=True, eq=False)
class Fold:
    """The rules learned from one split's training rows, and how they did on its test rows."""

    split: Split
    rule_set: RuleSet
    measures: Measures
    flagged: Floats | None  # for the table of cut-offs


def validate(
    examples: Examples,
    splits: Sequence[Split],
    method: str,
    params: Params,
    rng: np.random.Generator,
    positive: int | None = None,
    progress: Progress = silent,
) -> list[Fold]:
    """`positive` is a position in `examples.labels`. Weights must be positive."""
    folds = []
    for at, (split, own_rng) in enumerate(zip(splits, rng.spawn(len(splits)), strict=True)):
        report = stage(progress, at / len(splits), (at + 1) / len(splits), fold=at + 1)
        report(Step(0))
        rule_set = fit(examples.take(split.train), method, params, own_rng, report).rule_set
        test = examples.take(split.test)
        decisions = predict(rule_set, test.by_name, len(test))
        answers = answers_of(rule_set, decisions, test.labels)
        measures = measure(answers, test.y, test.weights, len(test.labels), positive)
        folds.append(Fold(split, rule_set, measures, flagged_by_costs(rule_set, decisions, test, positive)))
    return folds


def flagged_by_costs(rule_set: RuleSet, decisions: Decisions, rows: Examples, positive: int | None) -> Floats | None:
    """None where there is no label of interest, or the policy takes no costs."""
    if positive is None or rule_set.policy != "weighted":
        return None
    return flagged_weights(margins(rule_set, decisions, rows.labels[positive]), rows.y == positive, rows.weights)


def validate_baselines(
    examples: Examples,
    folds: Sequence[Fold],
    rng: np.random.Generator,
    positive: int | None = None,
    progress: Progress = silent,
) -> list[Baseline]:
    """Each baseline on the same splits as the rules, and deciding with the same costs."""
    from evorules.evaluation.baselines import BASELINES, run_baseline  # scikit-learn takes a second to import

    measures: dict[str, list[Measures]] = {name: [] for name in BASELINES}
    sampled: dict[str, int] = {}
    runs = len(folds) * len(BASELINES)
    for at, fold in enumerate(folds):
        train, test = examples.take(fold.split.train), examples.take(fold.split.test)
        for run, name in enumerate(BASELINES, at * len(BASELINES)):
            report = stage(progress, run / runs, (run + 1) / runs, fold=at + 1)
            report(Step(0))
            answers, rows = run_baseline(name, train, test, rng, report, fold.rule_set.costs)
            measures[name].append(measure(answers, test.y, test.weights, len(test.labels), positive))
            if rows < len(train):
                sampled[name] = rows
    return [
        Baseline(
            name=name, title=learner.title, sampled_rows=sampled.get(name), **dict(scores(measures[name], positive))
        )
        for name, learner in BASELINES.items()
    ]
