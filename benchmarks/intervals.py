"""How often the 95% intervals hold the truth: `python -m benchmarks.intervals [TRIALS]`.

The truth is the figure on a million fresh rows. The first cases measure one fixed score, and the last train rules.
"""

import sys
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Codes, Floats, Indices
from evorules.evaluation.measures import Measures, answers_of, design_effects, measure, scores
from evorules.evaluation.metrics import METRICS, Answers
from evorules.evaluation.report import Scores
from evorules.methods.examples import Examples
from evorules.methods.fitting import fit
from evorules.methods.registry import parse_params
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import predict
from evorules.tables.values.columns import NumberColumn, NumberSpec
from evorules.training.splits import Split, fold_splits, holdout_splits


@dataclass(frozen=True)
class Case:
    rows: int
    base: float = -1.0  # the log-odds of an average row
    strength: float = 1.2
    group_size: int = 1
    weighted: bool = False
    folds: int = 5
    repeats: int = 0  # of a hold-out, in place of the folds


@dataclass(frozen=True)
class Sample:
    answers: Answers
    y: Codes
    weights: Floats | None
    units: Indices


CASES = {
    "1,000 rows": Case(1000),
    "150 rows": Case(150),
    "50 of 2,000 rows positive": Case(2000, base=-3.9, strength=0.6),
    "an AUC of 0.97": Case(400, base=-4, strength=5),
    "one test of 300 rows": Case(300, folds=1),
    "ten hold-outs": Case(1000, repeats=10),
    "weights": Case(1000, weighted=True),
    "100 groups of 20": Case(2000, group_size=20),
    "15 groups of 100": Case(1500, group_size=100),
}


def draw(case: Case, rows: int, rng: np.random.Generator) -> Sample:
    """A group's rows share most of their score and of their luck. Scores come in steps, as those of rules do."""
    units = np.arange(rows) // case.group_size

    def normal() -> Floats:
        return np.asarray(0.8 * rng.normal(size=units[-1] + 1)[units] + 0.6 * rng.normal(size=rows))

    signal = case.strength * (4 * normal()).round() / 4
    y = (case.base + signal + 1.7 * normal() > 0).astype(np.int32)
    risk = 1 / (1 + np.exp(-case.base - signal))
    answers = Answers((signal > 0.5).astype(np.int64), np.column_stack([1 - risk, risk]), np.arange(2), True)
    return Sample(answers, y, 100 * rng.lognormal(0, 0.8, rows) if case.weighted else None, units)


def figures(sample: Sample, tests: list[Indices]) -> Scores:
    weights = sample.weights
    folds = [
        measure(sample.answers.take(rows), sample.y[rows], None if weights is None else weights[rows], 2, 1)
        for rows in tests
    ]
    return scores(folds, 1, design_effects(folds, [sample.units[rows] for rows in tests]))


def holds(found: Scores, truth: Scores) -> list[bool]:
    pairs = ((getattr(found, name), getattr(truth, name)) for name in METRICS)
    return [figure is not None and figure.low <= true.mean <= figure.high for figure, true in pairs]


def coverage(case: Case, trials: int, truth_rows: int = 1_000_000) -> Floats:
    """For each of METRICS, the share of the trials whose interval holds the truth."""
    rng, held = np.random.default_rng(0), []
    world = draw(Case(0, case.base, case.strength), truth_rows, rng)
    truth = scores([measure(world.answers, world.y, None, 2, 1)], 1)
    for _ in range(trials):
        sample = draw(case, case.rows, rng)
        splits: list[Split] = []
        if case.repeats:
            splits = holdout_splits(sample.y, 0.2, case.repeats, rng, sample.units)
        elif case.folds > 1:
            splits = fold_splits(sample.y, case.folds, rng, sample.units)
        held.append(holds(figures(sample, [split.test for split in splits] or [np.arange(case.rows)]), truth))
    return np.asarray(np.mean(held, axis=0))


def trained_coverage(rows: int, trials: int) -> Floats:
    """The folds' intervals, against the true figures of the rules that are then learned from all rows."""
    rng, params, held = np.random.default_rng(0), parse_params("weighted", {}), []

    def table(count: int) -> Examples:
        x = rng.normal(size=(6, count))
        y = -2.2 + 1.6 * (x[0] > 0.3) + 0.7 * x[1] + 1.3 * (x[2] > 0) * (x[3] > 0) + rng.logistic(size=count) > 0
        columns = tuple(NumberColumn(NumberSpec(name=f"x{at}"), values) for at, values in enumerate(x))
        return Examples(columns, "y", ("no", "yes"), y.astype(np.int32))

    def tested(rule_set: RuleSet, test: Examples) -> Measures:
        return measure(
            answers_of(rule_set, predict(rule_set, test.by_name, len(test)), test.labels), test.y, None, 2, 1
        )

    world = table(100_000)
    for _ in range(trials):
        sample = table(rows)
        folds = [
            tested(fit(sample.take(split.train), "weighted", params, rng).rule_set, sample.take(split.test))
            for split in fold_splits(sample.y, 5, rng)
        ]
        held.append(holds(scores(folds, 1), scores([tested(fit(sample, "weighted", params, rng).rule_set, world)], 1)))
    return np.asarray(np.mean(held, axis=0))


def main(trials: int = 1000) -> None:
    def show(title: str, shares: Floats) -> None:
        print(f"| {title} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)

    print(f"| case | {' | '.join(METRICS)} |\n|{'---|' * (1 + len(METRICS))}")
    for title, case in CASES.items():
        show(title, coverage(case, trials))
    show("rules trained on 1,000 rows", trained_coverage(1000, 3 * trials // 10))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
