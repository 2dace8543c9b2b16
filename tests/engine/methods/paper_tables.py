"""Small tables for the tests of `entropy` and `covering`."""

import numpy as np
from hypothesis import strategies as st

from evorules.methods.examples import Examples
from evorules.methods.fitting import fit
from evorules.methods.registry import parse_params
from evorules.progress import silent
from evorules.scoring.scorer import predict
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec, NumberColumn, NumberSpec

seeds = st.integers(0, 2**32 - 1)
row_counts = st.sampled_from([1, 2, 63, 64, 65, 127, 128, 129]) | st.integers(3, 300)


def examples_of(labels, weights=None, **columns):
    """A column of text, with None for missing, holds categories; any other holds numbers."""
    names, y = np.unique(np.asarray(labels, str), return_inverse=True)
    typed = tuple(_column(name, list(cells)) for name, cells in columns.items())
    weights = None if weights is None else np.asarray(weights, float)
    return Examples(typed, "label", tuple(names.tolist()), y.astype(np.int32), weights)


def _column(name, cells):
    if not any(isinstance(cell, str) for cell in cells):
        return NumberColumn(NumberSpec(name=name), np.array(cells, float))
    code = {value: at for at, value in enumerate(sorted({str(cell) for cell in cells if cell is not None}))}
    codes = np.array([code.get(cell, MISSING) for cell in cells], np.int32)
    return CategoryColumn(CategorySpec(name=name, values=tuple(code)), codes)


@st.composite
def mixed_tables(draw):
    """Up to five labels that the columns partly explain, with missing values, rare categories and a constant."""
    rows, labels, rng = draw(row_counts), draw(st.sampled_from([2, 3, 2, 5, 1])), np.random.default_rng(draw(seeds))
    y = rng.integers(labels, size=rows)
    gaps = rng.random((2, rows)) < draw(st.sampled_from([0.2, 0, 1]))
    shops = rng.geometric(0.3, rows) + y
    return examples_of(
        y,
        amount=np.where(gaps[0], np.nan, np.round(y + rng.normal(size=rows), 1)),
        shop=[None if gap else f"s{shop}" for gap, shop in zip(gaps[1], shops, strict=True)],
        colour=rng.choice(["red", "green"], rows).tolist(),
        age=rng.integers(5, size=rows) + y % 2,
        constant=np.ones(rows),
    )


def fitted(examples, method, seed=0, progress=silent, **params):
    return fit(examples, method, parse_params(method, params), np.random.default_rng(seed), progress)


def answers(rule_set, examples):
    return np.take(rule_set.labels, predict(rule_set, examples.by_name, len(examples)).labels)


def accuracy(rule_set, examples):
    return np.average(answers(rule_set, examples) == np.take(examples.labels, examples.y), weights=examples.weights)
