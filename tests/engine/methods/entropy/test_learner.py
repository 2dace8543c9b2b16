from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evorules.errors import InputError
from evorules.methods.entropy.fitness import TERMS
from evorules.methods.registry import parse_params
from evorules.rules.conditions import Within, thresholds
from tests.engine.methods.paper_tables import accuracy, examples_of, fitted, mixed_tables, seeds

QUICK = {"population": 10, "generations": 8}


def noisy_table(rows=150):
    rng = np.random.default_rng(0)
    x, z = rng.random((2, rows))
    return examples_of(x + z + rng.normal(0, 0.2, rows) > 1, x=x, z=z, colour=rng.choice(list("rgb"), rows).tolist())


@settings(max_examples=40)
@given(mixed_tables(), st.sampled_from([2, 5, "mdl"]), seeds)
def test_the_fitness_has_the_error_rate_of_the_stored_rules(examples, intervals, seed):
    fit = fitted(examples, "entropy", seed, intervals=intervals, population=6, generations=3)
    assume(fit.history)
    assert fit.rule_set.policy == "majority"
    assert fit.history[-1]["error_rate"] == pytest.approx(1 - accuracy(fit.rule_set, examples))


def test_whole_weights_give_the_rules_of_repeated_rows():
    examples, times = noisy_table(), np.random.default_rng(1).integers(1, 4, 150)
    examples = examples_of(examples.y, times, x=examples.columns[0].values, z=examples.columns[1].values)
    repeated = examples.take(np.repeat(np.arange(150), times))
    repeated = examples_of(repeated.y, x=repeated.columns[0].values, z=repeated.columns[1].values)
    assert fitted(examples, "entropy", **QUICK).rule_set == fitted(repeated, "entropy", **QUICK).rule_set


def test_the_history_has_every_generation_and_its_best_never_worsens():
    history = fitted(noisy_table(), "entropy", population=20, generations=20).history
    assert [step["generation"] for step in history] == list(range(1, 21))
    best = [step["best_fitness"] for step in history]
    assert best == sorted(best, reverse=True)
    assert best[-1] < best[0]
    for step in history:
        assert step["best_fitness"] == pytest.approx(sum(step[term] for term in TERMS))
        assert step["best_fitness"] <= step["mean_fitness"]


def test_the_mutation_probability_follows_the_mean_fitness_unless_it_is_fixed():
    history = fitted(noisy_table(), "entropy", **QUICK).history
    moves = np.diff([step["mutation_probability"] for step in history])
    rose = np.diff([step["mean_fitness"] for step in history]) > 0
    assert abs(moves[0]) == pytest.approx(0.02)
    assert (moves[1:] * moves[:-1] < 0).tolist() == rose[:-1].tolist()
    fixed = fitted(noisy_table(), "entropy", adaptive=False, **QUICK).history
    assert {step["mutation_probability"] for step in fixed} == {0.5}


def test_a_number_column_has_one_threshold_by_default():
    rules = fitted(noisy_table(), "entropy", **QUICK).rule_set.rules
    used = {(c.column, cut) for rule in rules for c in rule.conditions for cut in thresholds(c)}
    assert sorted(column for column, _ in used) == ["x", "z"]


@pytest.mark.parametrize("intervals", [3, "mdl"])
def test_separate_intervals_print_and_run_as_within(intervals):
    pulse = np.arange(40, 140)
    examples = examples_of(np.where((pulse > 60) & (pulse <= 100), "well", "ill"), pulse=pulse)
    rule_set = fitted(examples, "entropy", intervals=intervals, **QUICK).rule_set
    outside = Within(column="pulse", op="within", value=((None, 60.0), (100.0, None)))
    assert ("ill", (outside,)) in [(rule.label, rule.conditions) for rule in rule_set.rules]
    assert accuracy(rule_set, examples) == 1


def test_a_table_with_too_many_values_keeps_its_most_telling_columns():
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.random(100) for at in range(12)}
    with patch("evorules.methods.entropy.encoding.MAX_BITS", 3):
        rule_set = fitted(examples_of(columns["x9"] > 0.5, **columns), "entropy", **QUICK).rule_set
    assert [spec.name for spec in rule_set.columns] == ["x9"]


def test_a_fitness_needs_a_term():
    with pytest.raises(InputError, match="all 0"):
        parse_params(
            "entropy", dict.fromkeys(["error_weight", "entropy_weight", "inconsistency_weight", "hole_weight"], 0)
        )
