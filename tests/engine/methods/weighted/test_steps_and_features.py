"""Tables that call for steps or a feature, or for neither."""

import numpy as np
import pandas as pd
import pytest

from evorules import RuleClassifier
from evorules.errors import InputError
from evorules.methods.decoding import Draft
from evorules.methods.weighted import writing
from evorules.rules.conditions import Comparison, is_stepped

SEEDS = range(3)


def noise(rng, rows, columns=5):
    return pd.DataFrame(rng.integers(1, 1000, (rows, columns))).add_prefix("u")


def drawn(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds)), "bad", "good")


def columns_of(model):
    return [[condition.column for condition in rule.conditions] for rule in model.rule_set_.rules]


def loans(rng, rows=3000):
    amounts = {"debt": rng.lognormal(9.3, 0.7, rows), "income": rng.lognormal(10.5, 0.5, rows)}
    return noise(rng, rows).assign(**amounts).round()


def payments(rng, rows=20_000):
    """Fraud is twenty times as common from 01:00 to 05:00."""
    times = pd.to_datetime(1_700_000_000 + rng.integers(0, 200 * 86_400, rows), unit="s")
    fraud = rng.random(rows) < np.where((times.hour >= 1) & (times.hour < 5), 0.1, 0.005)
    return noise(rng, rows, 2).assign(paid=times), fraud


@pytest.mark.parametrize("seed", SEEDS)
def test_log_odds_that_rise_evenly_give_one_stepped_rule_and_little_else(seed):
    rng = np.random.default_rng(seed)
    frame = noise(rng, 5000).assign(age=rng.integers(20, 81, 5000))
    model = RuleClassifier().fit(frame, drawn(rng, (frame.age - 55) / 15))
    rule, *others = model.rule_set_.rules
    [condition] = rule.conditions
    assert (rule.label, condition.column, condition.op) == ("bad", "age", ">")
    assert rule.weight / condition.step == pytest.approx(1 / 15, rel=0.2)
    assert all(other.steps == 1 and other.weight < 0.5 for other in others)
    assert model.rule_set_.size <= 6


@pytest.mark.parametrize("blank", [False, True])
def test_steps_do_not_start_where_a_plain_rule_is_and_the_scores_are_the_same(monkeypatch, blank):
    rng = np.random.default_rng(0)
    late = rng.integers(0, 7, 20_000) * (rng.random(20_000) < 0.5)
    labels = drawn(rng, -2.5 + 1.2 * (late > 0) + 0.4 * late)
    frame = pd.DataFrame({"late": np.where(blank & (late == 2) & (rng.random(20_000) < 0.5), np.nan, late)})

    def fitted():
        model = RuleClassifier().fit(frame, labels)
        starts = [(rule.conditions[0].op, rule.conditions[0].value) for rule in model.rule_set_.rules]
        return len(starts) - len(set(starts)), model.predict_proba(frame)

    repeats, risks = fitted()
    monkeypatch.setattr(writing, "_without_shared_thresholds", list)
    unmerged_repeats, unmerged_risks = fitted()
    assert (repeats, unmerged_repeats) == (0, 1)
    assert risks == pytest.approx(unmerged_risks)


def test_one_step_that_is_left_is_a_plain_rule():
    low = Comparison(column="income", op="<=", value=900, or_missing=True)
    steps = Comparison(column="income", op="<=", value=900, step=400, last=500, missing_steps=2)
    assert writing._without_shared_thresholds([Draft(1, [low], 0.7), Draft(1, [steps], 0.2)]) == [
        Draft(1, [low], 0.9),
        Draft(1, [Comparison(column="income", op="<=", value=500, or_missing=True)], 0.2),
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ratio_that_decides_is_one_condition(seed):
    frame = loans(np.random.default_rng(seed))
    model = RuleClassifier().fit(frame, frame.debt / frame.income > 0.4)
    assert columns_of(model) == [["debt / income"]]
    assert model.rule_set_.rules[0].conditions[0].value == 0.4
    assert [spec.name for spec in model.rule_set_.columns] == ["debt", "income"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_difference_is_found_where_neither_column_says_anything(seed):
    rng = np.random.default_rng(seed)
    level = rng.normal(0, 100, 3000)
    frame = noise(rng, 3000, 30).assign(price_a=level + rng.normal(0, 5, 3000), price_b=level + rng.normal(0, 5, 3000))
    model = RuleClassifier().fit(frame, frame.price_a - frame.price_b > 0)
    assert columns_of(model) == [["price_a - price_b"]]
    assert model.rule_set_.rules[0].conditions[0].value == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_columns_that_act_each_by_itself_get_no_feature(seed):
    rng = np.random.default_rng(seed)
    frame = noise(rng, 4000, 8)
    assert not RuleClassifier().fit(frame, drawn(rng, (frame.u0 - frame.u1) / 400)).rule_set_.features


@pytest.mark.parametrize("seed", SEEDS)
def test_log_odds_that_rise_with_a_ratio_give_steps_on_it_even_if_it_is_mostly_above_one(seed):
    rng = np.random.default_rng(seed)
    frame = loans(rng, 6000).assign(debt=rng.lognormal(11.5, 0.7, 6000).round())
    model = RuleClassifier().fit(frame, drawn(rng, 0.3 * np.minimum(frame.debt / frame.income, 10) - 2.5))
    assert columns_of(model)[0] == ["debt / income"]
    assert model.rule_set_.rules[0].steps > 1


def test_features_can_be_turned_off_or_listed_for_any_method():
    frame = loans(np.random.default_rng(0), 600)
    y = frame.debt / frame.income > 0.4
    assert not RuleClassifier(features="none").fit(frame, y).rule_set_.features
    for method in ("weighted", "covering"):
        model = RuleClassifier(method, features=[{"name": "burden", "op": "ratio", "of": ["debt", "income"]}])
        assert model.fit(frame, y).score(frame, y) > 0.98
        assert [feature.name for feature in model.rule_set_.features] == ["burden"]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("all", "'auto' or 'none'"),
        ([{"op": "ratio", "of": ["debt"]}], "2 different columns"),
        ([{"op": "hour", "of": ["debt"]}], "needs 'debt' as a date"),
        ([{"name": "debt", "op": "ratio", "of": ["debt", "income"]}], "is taken"),
    ],
)
def test_a_faulty_feature_is_refused(features, message):
    frame = loans(np.random.default_rng(0), 20)
    with pytest.raises(InputError, match=rf"features(\[0\])?: .*{message}"):
        RuleClassifier(features=features).fit(frame, np.arange(20) % 2)


def test_the_hour_of_a_timestamp_is_found():
    frame, fraud = payments(np.random.default_rng(0))
    model = RuleClassifier().fit(frame, fraud)
    assert set(columns_of(model)[0]) == {"hour of paid"}
    chances = model.predict_proba(frame)[:, 1]
    night = frame.paid.dt.hour.between(1, 4)
    assert chances[night].min() > 5 * chances[~night].max()


def test_a_date_whose_gaps_depend_on_the_label_gives_no_feature_unless_asked():
    frame, fraud = payments(np.random.default_rng(0))
    frame["paid"] = frame.paid.mask(~fraud & (frame.u0 % 2 == 0))
    assert not RuleClassifier().fit(frame, fraud).rule_set_.features
    assert RuleClassifier(features=[{"op": "hour", "of": ["paid"]}]).fit(frame, fraud).rule_set_.features


@pytest.mark.parametrize("seed", SEEDS)
def test_an_automatic_feature_is_never_tested_for_being_missing(seed):
    rng = np.random.default_rng(seed)
    frame = loans(rng)
    frame["income"] = frame.income.mask(rng.random(3000) < 0.1)
    rule_set = RuleClassifier().fit(frame, ~(frame.debt <= 0.4 * frame.income)).rule_set_
    conditions = [c for rule in rule_set.rules for c in rule.conditions if c.column == "debt / income"]
    assert conditions
    assert all(c.op in (">", "<=") and not c.or_missing and not c.missing_steps for c in conditions)


@pytest.mark.parametrize("seed", SEEDS)
def test_monotone_holds_through_features_and_steps_even_at_a_divisor_of_zero(seed):
    rng = np.random.default_rng(seed)
    frame = loans(rng)
    y = drawn(rng, np.where(frame.debt / frame.income > 0.4, 2, -2) + (frame.u0 - 500) / 300)
    monotone = {"income": "good", "debt": "bad", "u0": "bad"}
    model = RuleClassifier(monotone=monotone).fit(frame, y)
    assert model.rule_set_.features
    assert any(is_stepped(condition) for rule in model.rule_set_.rules for condition in rule.conditions)
    for name, label in monotone.items():
        values = [-1, 0, *np.geomspace(1, 1e6, 25)]
        rising = [model.predict_proba(frame[:200].assign(**{name: value})) for value in values]
        assert (np.diff(rising, axis=0)[..., list(model.classes_).index(label)] >= -1e-12).all()
