import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.methods.thresholds import shortest_between


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (137, 138, 137),
        (95, 130, 100),
        (0.1, 0.30000000000000004, 0.2),
        (-3, 7, 0),
        (-2.5, 0, -1),
        (1.2345, 1.2361, 1.235),
    ],
)
def test_the_shortest_decimal_nearest_the_middle_is_taken(low, high, threshold):
    assert shortest_between(low, high) == threshold


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_threshold_keeps_its_two_values_apart(pair):
    assert pair[0] <= shortest_between(*pair) < pair[1]
