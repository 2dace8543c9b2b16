import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from evorules.methods.binning import Binning, bin_table
from evorules.methods.decoding import Draft, assemble, decode
from evorules.methods.examples import Examples
from evorules.rules.conditions import Comparison, Membership, match
from evorules.tables.values.columns import CategoryColumn, CategorySpec, NumberColumn, NumberSpec

EVERY_OTHER = Binning(lambda totals: np.arange(0, len(totals) - 1, 2))


def binned(numbers, codes):
    columns = (
        NumberColumn(NumberSpec(name="x"), np.array(numbers, float)),
        CategoryColumn(CategorySpec(name="c", values=tuple("abcde")), np.array(codes, np.int32)),
    )
    return bin_table(Examples(columns, "y", ("no", "yes"), np.arange(len(codes), dtype=np.int32) % 2), EVERY_OTHER)


rows = st.lists(st.tuples(st.floats(allow_infinity=False) | st.integers(0, 9), st.integers(-1, 4)), min_size=2)


@given(rows, st.integers(0, 1), st.randoms(use_true_random=False))
def test_conditions_pick_the_rows_of_their_bins(rows, at, random):
    table = binned(*zip(*rows, strict=True))
    accepted = np.array([random.random() < 0.6 for _ in table.columns[at].counts])
    expected = accepted[table.bins[at]]
    assume(expected.any())
    conditions = decode(table.columns[at], accepted)
    assert bool(conditions) != expected.all()
    if conditions:
        assert match(conditions, table.examples.by_name).tolist() == expected.tolist()


def test_not_in_is_written_exactly_when_the_pool_is_accepted():
    column = binned(range(7), [0, 0, 1, 1, 2, 2, 3]).columns[1]
    assert column.spec.values == ("a", "b", "c")
    assert decode(column, np.array([1, 0, 0, 1, 0], bool)) == [Membership(column="c", op="not in", value=("b", "c"))]
    assert decode(column, np.array([1, 1, 1, 0, 0], bool)) == [Membership(column="c", op="in", value=("a", "b", "c"))]


def test_a_condition_that_excludes_no_further_row_goes_with_its_column():
    above = Comparison(column="x", op=">", value=3)
    table = binned(range(6), [0, 0, 1, 1, 1, 1])
    rule_set = assemble(table, "majority", [Draft(1, [Membership(column="c", op="in", value=("b",)), above])])
    assert rule_set.rules[0].conditions == (above,)
    assert [spec.name for spec in rule_set.columns] == ["x"]
