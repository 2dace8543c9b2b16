from dataclasses import replace

import numpy as np
import pytest

from evorules.methods.examples import Examples
from evorules.tables.values.columns import CategoryColumn, CategorySpec, NumberColumn, NumberSpec
from evorules.training import baselines
from evorules.training.baselines import BASELINES, run_baseline
from evorules.training.encoding import Encoder

each_baseline = pytest.mark.parametrize("name", BASELINES)


def numbers(name, values):
    return NumberColumn(NumberSpec(name=name), np.array(values, float))


def categories(name, codes):
    spec = CategorySpec(name=name, values=tuple(map(str, range(max(codes) + 1))))
    return CategoryColumn(spec, np.array(codes, np.int32))


def halves(rows=600):
    """The first label has no rows, and the later half has missing values and a category that the earlier lacks."""
    rng = np.random.default_rng(0)
    x, kind, late = rng.random(rows), rng.integers(-1, 3, rows), np.arange(rows) >= rows // 2
    columns = (
        numbers("x", x),
        categories("kind", kind),
        numbers("gaps", np.where(late, np.nan, rng.random(rows))),
        numbers("empty", np.where(late, 1e300, np.nan)),
        numbers("constant", late * x),
        categories("new", late * rng.integers(3, size=rows) * (rng.random(rows) < 0.05)),
    )
    examples = Examples(columns, "y", ("unused", "no", "yes"), (1 + ((x > 0.6) | (kind == -1))).astype(np.int32))
    return examples.take(np.flatnonzero(~late)), examples.take(np.flatnonzero(late))


@each_baseline
def test_a_baseline_learns_from_numbers_categories_and_missing_values(name):
    train, test = halves()
    answers, rows = run_baseline(name, train, test, np.random.default_rng(0))
    assert rows == len(train)
    assert np.mean(answers.predicted == test.y) > 0.9
    assert np.array_equal(answers.shares, run_baseline(name, train, test, np.random.default_rng(0))[0].shares)


@each_baseline
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_baseline_bears_a_handful_of_rows(name, rows):
    examples = Examples((numbers("x", range(5)),), "y", tuple("abc"), np.array([0, 1, 0, 2, 1], np.int32))
    answers, _ = run_baseline(name, examples.take(np.arange(rows)), examples, np.random.default_rng(0))
    assert np.allclose(answers.shares.sum(axis=1), 1)


@each_baseline
def test_weights_reach_the_baseline(name):
    y = (np.arange(200) % 4 == 0).astype(np.int32)
    examples = Examples((numbers("x", np.arange(200) // 100),), "y", ("a", "b"), y)
    heavy = replace(examples, weights=np.where(y, 30.0, 1.0))
    assert not run_baseline(name, examples, examples, np.random.default_rng(0))[0].predicted.any()
    assert run_baseline(name, heavy, examples, np.random.default_rng(0))[0].predicted.all()


@pytest.mark.parametrize("name", ["tree", "boosted_trees", "neural_network"])
def test_a_baseline_can_be_stopped_in_mid_fit(name):
    def stop(step):
        raise InterruptedError(step.done)

    with pytest.raises(InterruptedError) as stopped:
        run_baseline(name, *halves(), np.random.default_rng(0), stop)
    assert stopped.value.args[0] < 0.2


def test_a_large_table_is_sampled_and_keeps_its_rarest_label(monkeypatch):
    monkeypatch.setattr(baselines, "MOST_ROWS", 50)
    train, test = halves()
    train.y[123] = 0
    answers, rows = run_baseline("naive_bayes", train, test, np.random.default_rng(0))
    assert (rows, answers.known.tolist()) == (50, [0, 1, 2])


def test_thousands_of_categories_give_a_narrow_matrix():
    columns = [categories("shop", range(5000)), categories("kind", np.arange(5000) % 3)]
    assert Encoder(columns, "one_hot").width == 400
    assert Encoder(columns, "ordinal").encode(columns).max() < 255
