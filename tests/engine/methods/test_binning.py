import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods import binning
from evorules.methods.binning import Binning, bin_table, label_totals
from evorules.methods.examples import Examples
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec, NumberColumn, NumberSpec

pytestmark = pytest.mark.kernels


def examples(column, y, weights=None):
    return Examples((column,), "y", ("a", "b", "c"), np.array(y, np.int32), weights)


def test_a_bin_owns_its_upper_edge_and_missing_values_come_last():
    seen = []

    def cutter(totals):
        seen.append(totals.tolist())
        return np.array([1])

    column = NumberColumn(NumberSpec(name="x"), np.array([2, np.nan, 1, 2, 7, 99.0]))
    table = bin_table(examples(column, [2, 2, 0, 2, 0, 1], np.array([1, 1, 1, 3, 1, 0.0])), Binning(cutter))
    assert table.labels == ("c", "a")
    assert np.array(seen) == pytest.approx(np.array([[[0, 1], [4, 0], [0, 1]]]) * 7 / 13)
    assert table.columns[0].edges.tolist() == [2]
    assert table.bins.tolist() == [[0, 2, 0, 0, 1]]


def test_rare_categories_are_pooled_and_leave_no_trace_in_the_spec():
    spec = CategorySpec(name="c", values=("Rare", "Oslo", "Bern"), spellings={"RARE": "Rare", "OSLO": "Oslo"})
    column = CategoryColumn(spec, np.array([0, 1, 1, 2, 2, 2, MISSING], np.int32))
    table = bin_table(examples(column, [0, 1] * 3 + [0]), Binning(None))
    assert table.bins.tolist() == [[2, 1, 1, 0, 0, 0, 3]]
    kept = CategorySpec(name="c", values=("Bern", "Oslo"), spellings={"OSLO": "Oslo"}, had_missing=False)
    assert table.columns[0].spec == kept
    assert label_totals(table, 0).tolist() == [[1, 2], [1, 1], [1, 0], [1, 0]]


def test_too_many_values_reach_the_cutter_in_runs(monkeypatch):
    monkeypatch.setattr(binning, "_MOST_TOTALS", 6)
    column = NumberColumn(NumberSpec(name="x"), np.array([*range(8), np.nan]))
    table = bin_table(examples(column, [0, 1] * 4 + [0]), Binning(lambda totals: np.arange(len(totals) - 1)))
    assert table.columns[0].edges.tolist() == [1, 4]
    assert table.bins.tolist() == [[0, 0, 1, 1, 1, 2, 2, 2, 3]]


@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, -0.0, 1.0]), min_size=1, max_size=130))
def test_positions_among_the_distinct_values_are_those_of_a_sort(values):
    distinct, expected = np.unique(values, return_inverse=True)
    assert binning.positions_in(distinct, np.array(values)).tolist() == expected.tolist()
