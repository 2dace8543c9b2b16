"""The front of rule sets, and what makes a learned model plain."""

import numpy as np
import pandas as pd
import pytest

from evorules import RuleClassifier
from tests.engine.rules.samples import when
from tests.engine.training.datasets import codes, loans, trained

NONE = {"kind": "none"}


def slopes(rows=2500):
    """Six columns that each say a little."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 100, (6, rows))
    bad = rng.logistic(size=rows) < np.linspace(0.03, 0.008, 6) @ (values - 50) - 1
    return {f"x{at}": own for at, own in enumerate(values)} | {"risk": np.where(bad, "bad", "good")}


@pytest.fixture(scope="module")
def model():
    return trained(slopes(), scale={}, evaluation={"kind": "cv", "folds": 3})


def test_the_front_runs_from_small_to_large_and_has_the_model_itself(model):
    [chosen] = (entry for entry in model.front if entry.chosen)
    assert 6 <= len(model.front) <= 10
    assert [entry.size for entry in model.front] == sorted({entry.size for entry in model.front})
    assert (chosen.size, chosen.rules, chosen.auc) == (
        model.rule_set.size,
        len(model.rule_set.rules),
        model.evaluation.auc,
    )
    assert model.front[0].auc.high < chosen.auc.mean
    assert not any(entry.auc for entry in trained(slopes(), evaluation=NONE).front)


def test_training_with_an_entrys_params_gives_exactly_its_rules(model):
    for entry in model.front:
        again = trained(slopes(), scale={}, params=entry.params, evaluation=NONE)
        assert str(again.rule_set.replace()).startswith(entry.text)
        assert [own.text for own in again.front if own.chosen] == [entry.text]


@pytest.mark.parametrize("params", [{}, {"max_points": 3}])
def test_the_estimator_has_the_jobs_front(params):
    frame = pd.DataFrame(slopes())
    front = RuleClassifier(**params).fit(frame.drop(columns="risk"), frame.risk).front_
    assert front == [entry.model_dump() for entry in trained(slopes(), params=params, evaluation=NONE).front]
    assert (
        RuleClassifier(**front[1]["params"]).fit(frame.drop(columns="risk"), frame.risk).rule_set_.size
        == front[1]["size"]
    )


@pytest.mark.parametrize("size", [0, 1, 6, 11, 500])
def test_no_model_is_larger_than_asked_but_for_its_locked_rules(size):
    assert trained(slopes(), params={"max_size": size}, evaluation=NONE).rule_set.size <= size
    own = {"label": "bad", "conditions": [when("x0", ">", 50), when("x1", ">", 50)]}
    locked = trained(slopes(), params={"max_size": size}, start_from=[own], locked="all", evaluation=NONE).rule_set
    assert "r1" in [rule.id for rule in locked.rules]
    assert locked.size <= max(size, 2)


def test_only_a_rule_of_one_condition_has_steps_and_none_has_if_they_are_turned_off(model):
    assert {len(rule.conditions) for rule in model.rule_set.rules if rule.steps > 1} == {1}
    assert {rule.steps for rule in trained(slopes(), params={"steps": False}, evaluation=NONE).rule_set.rules} == {1}


@pytest.mark.parametrize("most", [1, 3, 5])
def test_no_rule_of_a_checklist_is_worth_more_than_the_limit_steps_and_all(most):
    rules = trained(slopes(), params={"max_points": most}, evaluation=NONE).rule_set.rules
    assert 1 <= max(abs(rule.points) * rule.steps for rule in rules) <= most


def test_a_rule_names_the_merchants_that_mark_a_rare_label():
    rng = np.random.default_rng(0)
    merchants = rng.integers(0, 60, 8000)
    fraud = rng.random(8000) < np.where(merchants < 6, 0.25, 0.004)
    table = {
        "merchant": [f"m{at}" for at in merchants],
        "u": rng.random(8000).round(3),
        "risk": np.where(fraud, "fraud", "fine"),
    }
    rule = trained(table, evaluation=NONE).rule_set.rules[0]
    assert (rule.label, rule.conditions[0].op, set(rule.conditions[0].value)) == (
        "fraud",
        "in",
        {f"m{at}" for at in range(6)},
    )


def test_a_locked_rule_that_only_offsets_others_is_unsupported():
    rng = np.random.default_rng(0)
    years = rng.integers(0, 40, 4000)
    bad = rng.logistic(size=4000) < 0.8 - 0.15 * np.minimum(years, 20)
    steps = {"id": "steps", "label": "good", "conditions": [when("years", ">", 4) | {"step": 4, "last": 24}]}
    own = {"id": "own", "label": "bad", "conditions": [when("years", ">", 24)]}
    model = trained(
        {"years": years, "risk": np.where(bad, "bad", "good")},
        start_from=[steps, own],
        locked="all",
        params={"max_rules": 2},
        evaluation=NONE,
    )
    [warning] = (each for each in model.warnings if each.code == "unsupported_rule")
    assert "own" in warning.message
    assert "only offsets other rules" in warning.message


def test_a_budget_that_silences_a_locked_rule_says_so():
    own = {"id": "long", "label": "bad", "conditions": [when("months", ">", 30)]}
    asked = {"start_from": [own], "locked": "all", "evaluation": NONE}
    model = trained(loans(), cutoff={"share": 0.05}, **asked)
    [warning] = (each for each in model.warnings if each.code == "locked_rule_outvoted")
    assert warning.figures["share"] == pytest.approx(model.reference.predicted["bad"] / model.reference.matched["long"])
    assert "overrides" in warning.message
    assert "locked_rule_outvoted" not in codes(trained(loans(), cutoff={"share": 0.6}, **asked))
