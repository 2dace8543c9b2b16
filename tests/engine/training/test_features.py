"""Features in a job, and the warnings about what the stored rules do."""

import numpy as np
import pytest

from evorules.errors import InputError
from tests.engine.training.datasets import codes, trained

UNTESTED = {"kind": "none"}


def payments(rows=1500):
    """Risk is high at night. A case is closed a day after it is opened, or after a month where the risk is bad."""
    rng = np.random.default_rng(0)
    seconds = rng.integers(0, 300 * 86_400, rows)
    bad = rng.random(rows) < np.where(seconds // 3600 % 24 < 5, 0.7, 0.1)
    opened = np.datetime64("2024-01-01T00:00:00") + seconds
    closed = opened + np.where(bad, 30, 1) * 86_400 + rng.integers(0, 86_400, rows)
    return {"opened": opened.astype(str), "closed": closed.astype(str), "risk": np.where(bad, "bad", "good")}


def loans(rows=600):
    debt, income = np.random.default_rng(0).integers(100, 400, (2, rows))
    return {"debt": debt, "income": 3 * income, "risk": np.where(debt / (3 * income) > 0.4, "bad", "good")}


@pytest.mark.parametrize("evaluation", [{"kind": "cv", "folds": 2}, {"kind": "time", "column": "opened"}])
def test_a_timestamp_alone_gives_a_rule_on_its_hour_and_is_not_said_to_be_left_out(evaluation):
    result = trained(payments(), exclude=["closed"], evaluation=evaluation, baselines=True)
    assert [(spec.name, spec.type) for spec in result.rule_set.columns] == [("opened", "date")]
    assert result.rule_set.rules[0].conditions[0].column == "hour of opened"
    assert result.evaluation.auc.mean > 0.7
    assert "date" not in codes(result)


def test_days_between_come_only_when_asked_and_their_leak_is_named():
    assert "days_between" not in {each.op for each in trained(payments(), evaluation=UNTESTED).rule_set.features}
    result = trained(payments(), evaluation=UNTESTED, features=[{"op": "days_between", "of": ["opened", "closed"]}])
    assert codes(result)["leak"] == ["days from opened to closed"]


@pytest.mark.parametrize("role", [{"exclude": ["income"]}, {"weight": "income"}, {"group": "income"}])
def test_a_column_with_another_role_is_in_no_feature(role):
    assert not trained(loans(), evaluation=UNTESTED, **role).rule_set.features
    with pytest.raises(InputError, match=r"features: .* needs 'income'"):
        trained(loans(), evaluation=UNTESTED, features=[{"op": "ratio", "of": ["debt", "income"]}], **role)


def test_only_weighted_finds_features_by_itself():
    assert trained(loans(), evaluation=UNTESTED).rule_set.features
    assert not trained(loans(), evaluation=UNTESTED, method="covering").rule_set.features
    with pytest.raises(InputError, match="features: Only 'weighted'"):
        trained(loans(), method="covering", features="auto")


@pytest.mark.parametrize(("method", "option"), [("weighted", "cutoff"), ("entropy", "method")])
def test_a_label_that_no_row_gets_is_named_with_a_remedy(method, option):
    rng = np.random.default_rng(0)
    x = rng.random(2000)
    table = {"x": x, "risk": np.where(rng.random(2000) < 0.02 + 0.1 * (x > 0.5), "bad", "good")}
    params = {"rules": 1, "hole_weight": 0, "inconsistency_weight": 0} if method == "entropy" else {}
    result = trained(table, evaluation=UNTESTED, method=method, params=params)
    [warning] = [warning for warning in result.warnings if warning.code == "label_never_given"]
    assert "'bad'" in warning.fact
    assert [remedy.option for remedy in warning.remedies] == [option]


def test_a_repeated_rule_has_a_line_for_each_vote():
    table = {"kind": ["a", "b"] * 50, "risk": ["good", "bad"] * 50}
    result = trained(table, evaluation=UNTESTED, method="entropy", params={"generations": 5})
    assert len(result.rule_set.listing().rules) == len(result.rule_set.rules) > 2
    assert "label_never_given" not in codes(result)
