"""Small tables whose right rules are known."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evorules import RuleClassifier
from evorules.rules.text import rule_text

SEEDS = range(4)


def conditions(model):
    return [rule_text(rule, model.rule_set_).split(" THEN ")[0].removeprefix("IF ") for rule in model.rule_set_.rules]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_threshold_is_refined_past_its_bins_edge(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.permutation(1000) // 2, "u": rng.random(1000)})
    y = np.where(frame.x > 137, "hi", "lo")
    model = RuleClassifier().fit(frame, y)
    assert conditions(model) == ["x <= 137"]
    assert model.score(frame, y) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_the_thresholds_of_a_conjunction_are_refined_too(seed):
    frame = pd.DataFrame(np.random.default_rng(seed).integers(0, 200, (8000, 3)), columns=["x", "z", "u"])
    assert conditions(RuleClassifier().fit(frame, (frame.x > 137) & (frame.z <= 61))) == ["x > 137 AND z <= 61"]


def test_a_count_gets_a_threshold():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"count": rng.integers(0, 10, 500), "u": rng.random(500)})
    assert conditions(RuleClassifier().fit(frame, frame["count"] > 6)) == ["count > 6"]


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_being_missing_can_decide(share):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.where(rng.random(600) < share, np.nan, rng.random(600)), "u": rng.random(600)})
    y = np.where(frame.x.isna(), "left", "stayed")
    model = RuleClassifier().fit(frame, y)
    assert conditions(model) == ["x is missing"]
    assert model.score(frame, y) == 1


def test_random_labels_give_a_few_conditions_at_most_and_probabilities_near_the_share():
    rng = np.random.default_rng(0)
    for columns in (1, 5, 20) * 5:
        table, y = rng.random((2000, columns)), rng.random(2000) < 0.4
        model = RuleClassifier().fit(table, y)
        assert model.rule_set_.size <= 3
        assert np.abs(model.predict_proba(table)[:, 1] - y.mean()).max() < 0.08


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plain_effect_in_two_hundred_rows_is_found(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(200, 5))).add_prefix("u").assign(urgency=["urgent"] * 147 + ["other"] * 53)
    model = RuleClassifier().fit(frame, np.repeat(["died", "lived", "died", "lived"], [38, 109, 2, 51]))
    assert any("urgency" in text for text in conditions(model))
    assert model.rule_set_.size <= 10


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("part_time", [0.3, 0.6])
def test_two_missing_values_earn_nothing_and_count_as_unseen(seed, part_time):
    rng = np.random.default_rng(seed)
    job = rng.choice(["part-time", "full-time", "own"], 1000, p=[part_time, 0.9 - part_time, 0.1]).astype(object)
    hours = rng.integers(0, 60, 1000).astype(float)
    y = np.where(rng.random(1000) < 0.15 + 0.4 * (job == "part-time") + 0.3 * (hours < 20), "bad", "good")
    job[:2], hours[:2], y[:2] = None, np.nan, "good"
    model = RuleClassifier().fit(pd.DataFrame({"job": job, "hours": hours}), y)
    assert not any("missing" in text for text in conditions(model))
    assert [spec.had_missing for spec in model.rule_set_.columns] == [False, False]


def test_missing_values_pass_a_condition_where_that_pays():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.where(rng.random(900) < 0.1, np.nan, rng.integers(0, 100, 900))})
    assert conditions(RuleClassifier().fit(frame, ~(frame.x <= 89))) == ["(x > 89 or missing)"]


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_mostly_say_what_marks_a_rare_label(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((20_000, 6))
    y = np.where(rng.random(20_000) < 1 / (1 + np.exp(3 + 1.2 * (table[:, :4] < 0.4).sum(axis=1))), "rare", "common")
    labels = [rule.label for rule in RuleClassifier().fit(table, y).rule_set_.rules]
    assert labels.count("rare") >= max(3, 0.7 * len(labels))


@pytest.mark.parametrize("seed", SEEDS)
def test_xor_is_found_among_twenty_columns(seed):
    table = np.random.default_rng(seed).random((3000, 20))
    y = (table[:, 3] > 0.5) ^ (table[:, 11] > 0.5)
    assert RuleClassifier(random_state=seed).fit(table[:2000], y[:2000]).score(table[2000:], y[2000:]) >= 0.98


@pytest.mark.parametrize("seed", SEEDS)
def test_the_multiplexer_is_solved(seed):
    bits = (np.random.default_rng(seed).permutation(2048)[:, None] >> np.arange(11)) & 1
    y = bits[np.arange(2048), 3 + bits[:, :3] @ [1, 2, 4]]
    assert RuleClassifier(random_state=seed).fit(bits[:1600], y[:1600]).score(bits, y) == 1


def test_the_dozen_shops_that_matter_are_found_among_hundreds():
    rng = np.random.default_rng(0)
    shops = rng.integers(0, 400, 20_000)
    frame = pd.DataFrame({"shop": [f"s{shop}" for shop in shops], "u": rng.random(20_000)})
    model = RuleClassifier().fit(frame, rng.random(20_000) < np.where(shops < 12, 0.5, 0.02))
    [condition] = model.rule_set_.rules[0].conditions
    assert (condition.op, set(condition.value)) == ("in", {f"s{shop}" for shop in range(12)})


def test_a_small_sure_pattern_in_a_noisy_table_keeps_its_full_weight():
    rng = np.random.default_rng(0)
    table = rng.random((20_000, 6))
    pattern = (table[:, 0] > 0.95) & (table[:, 1] > 0.97)
    model = RuleClassifier().fit(table, pattern | (rng.random(20_000) < 0.01))
    assert model.predict_proba(table[pattern])[:, 1].mean() > 0.8


def test_a_small_sure_pattern_keeps_its_full_weight_beside_stronger_plain_effects():
    rng = np.random.default_rng(0)
    table = rng.random((30_000, 6))
    pattern = (table[:, 0] > 0.95) & (table[:, 1] > 0.95)
    model = RuleClassifier().fit(table, pattern | (rng.logistic(size=30_000) < 3 * table[:, 2:5].sum(axis=1) - 8))
    assert model.predict_proba(table[pattern])[:, 1].mean() > 0.8


def test_many_labels_each_get_their_rule():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 150, 1500), "u": rng.random(1500)})
    assert RuleClassifier().fit(frame, frame.x // 10).score(frame, frame.x // 10) == 1


def test_odd_names_and_values_give_the_same_rules_as_plain_ones():
    rng = np.random.default_rng(0)
    kinds, amounts = rng.choice(3, 600, p=[0.5, 0.3, 0.2]), rng.integers(0, 100, 600)
    y = (kinds == 1) & (amounts > 40)
    plain = pd.DataFrame({"kind": np.array(["a", "b", "c"])[kinds], "amount": amounts})
    odd = pd.DataFrame({"a<b & c": np.array(["O'Brien", ">=5", "=1+1"])[kinds], "x ^ y": amounts})
    assert conditions(RuleClassifier().fit(plain, y)) == ["kind = b AND amount > 40"]
    assert conditions(RuleClassifier().fit(odd, y)) == ['"a<b & c" = ">=5" AND "x ^ y" > 40']


def assert_a_rare_label_is_calibrated_and_caught(table, y):
    probabilities, caught = np.empty(len(y)), np.empty(len(y), bool)
    for fold in range(5):
        test = np.arange(len(y)) % 5 == fold
        model = RuleClassifier(costs="balanced").fit(table[~test], y[~test])
        probabilities[test], caught[test] = model.predict_proba(table[test])[:, 1], model.predict(table[test])
    assert probabilities.mean() == pytest.approx(y.mean(), abs=0.005)
    assert caught[y].mean() > 0.7


def test_a_rare_label_is_calibrated_and_balanced_costs_catch_it():
    rng = np.random.default_rng(0)
    y = rng.random(11_000) < 0.023
    assert_a_rare_label_is_calibrated_and_caught(rng.normal(size=(11_000, 6)) + y[:, None] * [1.5, 1, 1, 0, 0, 0], y)


@pytest.mark.public_tables
def test_the_same_on_mammography():
    path = Path(os.environ.get("DATASETS", "datasets"), "mammography.csv")
    if not path.exists():
        pytest.skip("DATASETS does not name a folder with mammography.csv")
    frame = pd.read_csv(path)
    labels = frame.pop(frame.columns[-1])
    assert_a_rare_label_is_calibrated_and_caught(frame, (labels == labels.value_counts().idxmin()).to_numpy())
