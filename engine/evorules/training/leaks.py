"""Finds columns that give the label away, which are most often recorded after the outcome."""

from collections.abc import Iterator, Sequence

import numpy as np

from evorules.arrays import Codes, Indices
from evorules.progress import Progress, Step, silent
from evorules.remedies import Remedy
from evorules.rules.features import Feature
from evorules.scoring.features import work_out
from evorules.tables.examples import Examples
from evorules.tables.values.columns import Column, NumberColumn
from evorules.warnings import DataWarning

_MOST_ROWS = 20_000
_LEFT_UNEXPLAINED = 0.05
_LEAST_EVIDENCE = 15


def leak_warnings(examples: Examples, progress: Progress) -> list[DataWarning]:
    return [_leak(name, name, examples) for name in _leaking(examples.columns, examples, progress)]


def feature_leak_warnings(
    features: Sequence[Feature], examples: Examples, known: Sequence[DataWarning]
) -> list[DataWarning]:
    """For the features of a model, but for those of a column whose leak is `known`."""
    leaking = {warning.column for warning in known}
    inputs = {feature.name: feature.of for feature in features if leaking.isdisjoint(feature.of)}
    columns = [work_out(feature, examples.by_name) for feature in features if feature.name in inputs]
    return [_leak(name, inputs[name][-1], examples) for name in _leaking(columns, examples, silent)]


def _leak(name: str, column: str, examples: Examples) -> DataWarning:
    fact = f"{name!r} alone gives {examples.target!r} for almost every row, which may be too good to be true."
    purpose = f"If {'it' if name == column else repr(column)} is only known after the outcome"
    return DataWarning.of("leak", fact, Remedy(purpose, "exclude", column=column), column=name)


def _leaking(columns: Sequence[Column], examples: Examples, progress: Progress) -> Iterator[str]:
    """Sorts the rows by each column, and counts the neighbours whose labels differ.

    That is the error of predicting each row from its nearest other row, so a column of many values earns nothing by
    memorising. It is set against the count for a random order, so a rare label is no easier than a common one.
    """
    if not columns:
        return
    rows = _sample(examples.y, np.random.default_rng(0))
    y = examples.y[rows]
    counts = np.bincount(y).astype(np.float64)
    chance = 1 - float(counts @ counts) / len(y) ** 2
    if chance * len(y) < _LEAST_EVIDENCE:
        return
    for at, column in enumerate(columns):
        progress(Step(at / len(columns)))
        if _label_changes(column.take(rows), y, chance) <= _LEFT_UNEXPLAINED * chance * len(y):
            yield column.spec.name


def _sample(y: Codes, rng: np.random.Generator) -> Indices:
    """Rows in random order. A large table gives up rows of its common labels only."""
    order = rng.permutation(len(y))
    if len(y) <= _MOST_ROWS:
        return order
    labels, shuffled = np.unique(y), y[order]
    return rng.permutation(np.concatenate([order[shuffled == label][: _MOST_ROWS // len(labels)] for label in labels]))


def _label_changes(column: Column, y: Codes, chance: float) -> float:
    """Less those that any order must have, one between each two labels."""
    values = column.values if isinstance(column, NumberColumn) else column.codes
    order = np.argsort(values, kind="stable")
    changes = np.diff(y[order]) != 0
    if isinstance(column, NumberColumn):
        return float(changes.sum() - np.count_nonzero(np.bincount(y)) + 1)
    # Categories have no order, so only neighbours of one category count, and a row alone in its own counts as a guess.
    alone = np.count_nonzero(np.unique(values, return_counts=True)[1] == 1)
    return float(changes[np.diff(values[order]) == 0].sum() + chance * alone)
