import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.binning import Binning, bin_table
from evorules.methods.sampling import draw_rows
from tests.engine.methods.paper_tables import examples_of, row_counts, seeds


def drawn(labels, weights, most, seed=0):
    examples = examples_of(labels, weights, x=np.zeros(len(labels)))
    table = bin_table(examples, Binning(cutter=None))
    rows = draw_rows(table, most, np.random.default_rng(seed))
    assert (np.diff(table.y[rows]) >= 0).all()
    return np.bincount(rows, minlength=len(labels))


@pytest.mark.parametrize("weights", [None, [0.3] * 4, [1e300] * 4])
def test_rows_of_equal_weight_are_drawn_once(weights):
    assert drawn(["a", "b", "a", "b"], weights, 100).tolist() == [1, 1, 1, 1]


def test_small_whole_weights_are_numbers_of_draws():
    assert drawn(["a", "b", "a", "b"], [3, 1, 2, 7], 100).tolist() == [3, 1, 2, 7]


@given(row_counts, st.sampled_from([1e-200, 1, 1e200]), st.integers(100, 3000), seeds)
def test_draws_follow_the_weights_to_within_one(rows, scale, most, seed):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=rows)
    draws = drawn(rng.integers(3, size=rows), weights * scale, most, seed)
    assert 0 < draws.sum() <= most
    assert np.abs(draws - weights / weights.sum() * draws.sum()).max() < 1 + 1e-9


def test_a_sample_keeps_the_labels_shares_and_ignores_the_order_of_the_file():
    draws = drawn(["rare"] * 20 + ["common"] * 1980, None, 1000)
    assert (draws.max(), draws.sum(), draws[:20].sum()) == (1, 1000, 10)
    assert 440 < draws[::2].sum() < 560
