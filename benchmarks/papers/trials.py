"""Runs one learner on one table under a paper's protocol."""

from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.peers import weka
from benchmarks.tables import load
from evorules.methods.examples import Examples
from evorules.methods.fitting import fit
from evorules.methods.registry import METHODS, parse_params
from evorules.scoring.scorer import predict
from evorules.tables.frames import columns_from
from evorules.training.baselines import BASELINES, run_baseline
from evorules.training.features import chosen_features
from evorules.training.splits import Split, fold_splits, holdout_splits


@dataclass(frozen=True)
class Protocol:
    """For each seed, a stratified cross-validation, or with no `folds` one stratified 80/20 split."""

    table: str
    seeds: tuple[int, ...]
    folds: int | None = None
    complete_rows: bool = False


@dataclass(frozen=True)
class Learner:
    """A method with the parameters that are not at their defaults, a baseline, or a learner of Weka's."""

    name: str
    params: tuple[tuple[str, object], ...] = ()


def learner(name: str, **params: object) -> Learner:
    return Learner(name, tuple(params.items()))


@dataclass(frozen=True)
class Result:
    """Seeds by splits. Accuracy is in per cent; conditions are NaN for a baseline."""

    accuracy: np.ndarray
    conditions: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.accuracy.mean())

    def __str__(self) -> str:
        """With the standard deviation that the papers give: among folds, or else among seeds."""
        among = int(self.accuracy.shape[1] > 1)
        return f"{self.mean:.2f} ± {self.accuracy.std(axis=among, ddof=1).mean():.2f}"


Trial = tuple[Protocol, Learner]
Results = dict[Trial, Result]


def run_all(folder: Path, trials: Iterable[Trial]) -> Results:
    distinct = list(dict.fromkeys(trials))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return dict(zip(distinct, pool.map(partial(run, folder), distinct), strict=True))


def run(folder: Path, trial: Trial) -> Result:
    protocol, tried = trial
    path = folder / f"{protocol.table}.csv"
    frame, labels, examples = _table(path, protocol.complete_rows)
    figures = []
    with threadpool_limits(1):
        for seed in protocol.seeds:
            # The splits are drawn first, so that every learner gets the same ones.
            rng = np.random.default_rng(seed)
            y = examples.y
            splits = fold_splits(y, protocol.folds, rng) if protocol.folds else holdout_splits(y, 0.2, 1, rng)
            figures.append([_test(tried, frame, labels, examples, split, rng) for split in splits])
    return Result(*np.moveaxis(np.array(figures), -1, 0))


@cache
def _table(path: Path, complete_rows: bool) -> tuple[pd.DataFrame, pd.Series, Examples]:
    frame, labels = load(path)
    if complete_rows:
        frame = frame.dropna()
        labels = labels[frame.index]
    codes, names = pd.factorize(labels)
    return frame, labels, Examples(columns_from(frame), "label", tuple(names), codes.astype(np.int32))


def _test(
    tried: Learner, frame: pd.DataFrame, labels: pd.Series, examples: Examples, split: Split, rng: np.random.Generator
) -> tuple[float, float]:
    train, test = examples.take(split.train), examples.take(split.test)
    if tried.name in METHODS:
        train = replace(train, features=chosen_features(None, tried.name, {}, []))
        rule_set = fit(train, tried.name, parse_params(tried.name, dict(tried.params)), rng).rule_set
        answers = np.take(rule_set.labels, predict(rule_set, test.by_name, len(test)).labels)
        conditions = float(rule_set.size)
    elif tried.name in BASELINES:
        answers = np.take(examples.labels, run_baseline(tried.name, train, test, rng)[0].predicted)
        conditions = np.nan
    else:
        outcome = weka(tried.name)(frame.iloc[split.train], labels.iloc[split.train], frame.iloc[split.test])
        answers, conditions = outcome.labels, outcome.conditions
    return 100 * float(np.mean(answers == labels.to_numpy()[split.test])), conditions
