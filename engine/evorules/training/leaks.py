"""Finds columns that give the label away, which are most often recorded after the outcome."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evorules.arrays import Codes, Flags, Indices
from evorules.methods.examples import Examples
from evorules.progress import Progress, Step, silent
from evorules.remedies import Remedy
from evorules.rules.features import Feature
from evorules.scoring.features import work_out
from evorules.tables.values.columns import Column, NumberColumn
from evorules.warnings import DataWarning

_MOST_ROWS = 20_000
_LEFT_UNEXPLAINED = 0.05
_LEAST_EVIDENCE = 15
# A column that is only filled after the outcome, such as an amount recovered, gives away just one label.
_LEAST_PRECISION, _LEAST_RECALL, _LEAST_ROWS = 0.99, 0.8, 30
_LEAST_ROWS_OF_A_CATEGORY = 5


def leak_warnings(examples: Examples, progress: Progress) -> list[DataWarning]:
    return [_leak(name, name, gives) for name, gives in _leaks(examples.columns, examples, progress)]


def feature_leak_warnings(
    features: Sequence[Feature], examples: Examples, known: Sequence[DataWarning]
) -> list[DataWarning]:
    """Warns of each of a model's features that leaks, unless it is made of a column whose leak is `known`."""
    leaking = {warning.column for warning in known}
    inputs = {feature.name: feature.of for feature in features if leaking.isdisjoint(feature.of)}
    columns = [work_out(feature, examples.by_name) for feature in features if feature.name in inputs]
    return [_leak(name, inputs[name][-1], gives) for name, gives in _leaks(columns, examples, silent)]


def _leak(name: str, column: str, gives: str) -> DataWarning:
    fact = f"{name!r} alone {gives}, which may be too good to be true."
    purpose = f"If {'it' if name == column else repr(column)} is only known after the outcome"
    return DataWarning.of("leak", fact, Remedy(purpose, "exclude", column=column), column=name)


def _leaks(columns: Sequence[Column], examples: Examples, progress: Progress) -> Iterator[tuple[str, str]]:
    """Yields the name of each column that leaks, and what it gives away."""
    whole, counts = set(_leaking(columns, examples, progress)), np.bincount(examples.y)
    is_rarer = examples.y == counts.argmin()
    for column in columns:
        if column.spec.name in whole:
            yield column.spec.name, f"gives {examples.target!r} for almost every row"
        elif len(counts) == 2 and (recall := _one_sided_recall(column, is_rarer)):
            label = examples.labels[counts.argmin()]
            yield column.spec.name, f"picks out {recall:.0%} of the {label!r} rows and almost no others"


def _one_sided_recall(column: Column, wanted: Flags) -> float:
    """Returns the share of the `wanted` rows that one test of the column finds almost without error, or 0."""
    missing = column.missing()
    tests = [missing, ~missing]
    if isinstance(column, NumberColumn):
        own = np.sort(column.values[wanted & ~missing])
        if len(own) >= (needed := math.ceil(_LEAST_RECALL * wanted.sum())):
            others = column.values[~wanted & ~missing]
            # The first two find just enough of them, and the others all that no other row comes between.
            tests += [column.values >= own[-needed], column.values <= own[needed - 1]]
            tests += [column.values > others.max(), column.values < others.min()] if len(others) else []
    else:
        codes = column.codes - column.codes.min()
        rows, hits = np.bincount(codes), np.bincount(codes, wanted)
        tests.append(((rows >= _LEAST_ROWS_OF_A_CATEGORY) & (hits >= _LEAST_PRECISION * rows))[codes])
    counted = ((np.count_nonzero(test & wanted), np.count_nonzero(test)) for test in tests)
    found = max((hits for hits, rows in counted if hits >= max(_LEAST_PRECISION * rows, _LEAST_ROWS)), default=0)
    return float(found / wanted.sum()) if found >= _LEAST_RECALL * wanted.sum() else 0.0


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
    """Returns rows in random order. A large table gives up rows of its common labels only."""
    order = rng.permutation(len(y))
    if len(y) <= _MOST_ROWS:
        return order
    labels, shuffled = np.unique(y), y[order]
    return rng.permutation(np.concatenate([order[shuffled == label][: _MOST_ROWS // len(labels)] for label in labels]))


def _label_changes(column: Column, y: Codes, chance: float) -> float:
    """Counts the neighbours whose labels differ, less the one change between each two labels that any order has."""
    values = column.values if isinstance(column, NumberColumn) else column.codes
    order = np.argsort(values, kind="stable")
    changes = np.diff(y[order]) != 0
    if isinstance(column, NumberColumn):
        return float(changes.sum() - np.count_nonzero(np.bincount(y)) + 1)
    # Categories have no order, so only neighbours of one category count, and a row alone in its own counts as a guess.
    alone = np.count_nonzero(np.unique(values, return_counts=True)[1] == 1)
    return float(changes[np.diff(values[order]) == 0].sum() + chance * alone)
