"""Conditions in plain words, figures, and the axes of plots."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.rules.definition import Rule
from evorules_service.reports import numbers
from evorules_service.ui import plots, wording


def said(*conditions):
    rule = Rule(id="r1", label="a", conditions=[{"column": "x", **condition} for condition in conditions])
    return ["".join(clause.words) + ", or missing" * clause.or_missing for clause in wording.clauses(rule.conditions)]


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ({"op": ">", "value": 0.1 + 0.2}, "is above 0.30000000000000004"),
        ({"op": "<=", "value": 24, "or_missing": True}, "is at most 24, or missing"),
        (
            {"op": "within", "value": [[None, 1], [2, 3], [4, None]]},
            "is at most 1, or above 2 and at most 3, or above 4",
        ),
        ({"op": "in", "value": ["a", "b", "c"]}, "is a, b or c"),
        ({"op": "not in", "value": ["a"]}, "is not a"),
        ({"op": "not in", "value": ["a", "b"]}, "is neither a nor b"),
        ({"op": "missing"}, "is missing"),
        ({"op": "present"}, "is not missing"),
    ],
)
def test_a_condition_in_words(condition, words):
    assert said(condition) == [words]


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("upper", [True, False])
def test_a_range_passes_a_missing_value_only_if_both_its_ends_do(lower, upper):
    words = said({"op": "<=", "value": 9, "or_missing": upper}, {"op": ">", "value": 3, "or_missing": lower})
    assert words == ["is above 3 and at most 9" + ", or missing" * (lower and upper)]


def test_a_share_is_never_rounded_to_none_or_all():
    shown = [numbers.percent(share, 0) for share in (0, 0.001, 0.005, 0.5, 0.995, 0.999, 1)]
    assert shown == ["0%", "<1%", "<1%", "50%", ">99%", ">99%", "100%"]


@given(st.lists(st.floats(-1e9, 1e9), min_size=2, max_size=6))
def test_a_fitness_curve_stays_within_its_axes(values):
    steps = [{"generation": at, "best_fitness": value, "mean_fitness": value} for at, value in enumerate(values)]
    plot = plots.fitness(steps, "weighted")
    assert all(-1e-6 <= plot.up.share(value) <= 1 + 1e-6 for value in values)
    assert 2 <= len(set(plot.up.ticks.values())) == len(plot.up.ticks) <= 9


@pytest.mark.parametrize("folds", [[], [1], [1, 2, None]])
def test_there_is_no_fitness_plot_without_a_line_to_draw(folds):
    steps = [{"fold": fold, "generation": 1, "best_fitness": 0.5, "mean_fitness": 0.4} for fold in folds]
    assert plots.fitness(steps, "weighted") is None


def test_the_best_fitness_never_falls():
    steps = [{"generation": at, "best_fitness": best, "mean_fitness": 0} for at, best in enumerate((1, 3, 2, 4))]
    assert [value for _, value in plots.fitness(steps, "weighted").lines[-1].points] == [1, 3, 3, 4]


def test_millions_are_written_out():
    assert [numbers.amount(number) for number in (1169700.25, 12345.678, 1999)] == ["1,169,700", "12,345.7", "1999"]
