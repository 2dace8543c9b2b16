from itertools import groupby
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings

from evorules.methods.covering.learner import even_cuts
from evorules.scoring.scorer import predict
from tests.engine.methods.paper_tables import accuracy, examples_of, fitted, mixed_tables, seeds

QUICK = {"population": 20, "generations": 15}


def three_bands():
    score = np.arange(180) % 15
    return examples_of(np.digitize(score, [3, 8]), score=score, colour=["red", "green"] * 90)


def test_rules_cover_the_rows_in_turn_and_the_rest_get_the_default():
    rule_set = fitted(three_bands(), "covering", **QUICK).rule_set
    assert rule_set.policy == "first_match"
    assert accuracy(rule_set, three_bands()) == 1
    assert sorted([*(rule.label for rule in rule_set.rules), rule_set.default]) == ["0", "1", "2"]
    assert rule_set.size == 2


def test_the_limits_on_rules_and_conditions_hold():
    assert len(fitted(three_bands(), "covering", max_rules=1, **QUICK).rule_set.rules) == 1
    a, b, c = (np.arange(160) // step % 2 for step in (1, 2, 4))
    for most in (2, 3):
        rules = fitted(examples_of(a & b & c, a=a, b=b, c=c), "covering", max_conditions=most, **QUICK).rule_set.rules
        assert max(len(rule.conditions) for rule in rules) <= most
    assert [len(rule.conditions) for rule in rules] == [3]


def test_columns_that_tell_nothing_give_no_rule():
    a, b, label = (np.arange(240) // step % size for step, size in ((1, 2), (2, 2), (4, 3)))
    rule_set = fitted(examples_of(label == 0, a=a, b=b), "covering", **QUICK).rule_set
    assert (rule_set.rules, rule_set.fallback) == ((), "False")


def test_the_history_follows_each_rules_search():
    history = fitted(three_bands(), "covering", population=30, generations=30).history
    generations = [step["generation"] for step in history]
    assert generations == sorted(set(generations))
    assert (generations[0], generations[-1], history[-1]["rule"], history[-1]["best_fitness"]) == (1, 60, 2, 1)
    for _, steps in groupby(history, lambda step: step["rule"]):
        best = [step["best_fitness"] for step in steps]
        assert best == sorted(best)


@settings(max_examples=30)
@given(mixed_tables(), seeds)
def test_every_rule_decides_a_row_and_the_list_is_no_worse_than_the_commonest_label(examples, seed):
    rule_set = fitted(examples, "covering", seed, population=8, generations=4, evidence=0, price=0).rule_set
    matches = predict(rule_set, examples.by_name, len(examples)).matches
    assert (matches & (matches.cumsum(axis=0) == 1)).any(axis=1).all()
    assert accuracy(rule_set, examples) >= np.bincount(examples.y).max() / len(examples)


def test_a_table_too_large_for_the_bitsets_is_searched_on_fewer_rows():
    with patch("evorules.methods.covering.genes.MAX_BITS", 20):
        assert fitted(three_bands(), "covering", **QUICK).rule_set.rules == ()


def test_a_column_of_mostly_zeros_gets_thresholds_among_its_other_values():
    counts = np.ones((101, 1))
    counts[0] = 10_000
    cuts = even_cuts(counts, 16)
    assert cuts[0] == 0
    assert np.diff(cuts).max() <= 13
    assert len(cuts) < 16
