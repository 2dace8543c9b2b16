import pytest

from evorules.evaluation.changes import other_changes, rule_changes, same_rules
from evorules.rules.definition import Calibration
from evorules.rules.rule_set import RuleSet

STEPS = {"column": "load", "op": ">", "value": 4, "step": 2, "last": 10}
RULE = {"id": "r1", "label": "bad", "weight": 0.3, "conditions": [STEPS]}
LOAD = {"name": "load", "op": "ratio", "of": ["amount", "income"]}
YOUNG = {"id": "k1", "label": "bad", "conditions": [{"column": "income", "op": "<=", "value": 17}]}
MODEL = RuleSet.from_dict(
    {
        "policy": "weighted",
        "target": "risk",
        "labels": ["good", "bad"],
        "columns": [{"name": "amount", "type": "number"}, {"name": "income", "type": "number"}],
        "features": [LOAD],
        "rules": [RULE],
    }
)


def differences(one, other=MODEL):
    return [each.change for each in rule_changes(one, other)], other_changes(one, other)


@pytest.mark.parametrize(
    ("fields", "rules", "others"),
    [
        ({"rules": [{**RULE, "conditions": [{**STEPS, "last": 8}]}]}, ["changed"], []),
        ({"rules": [{**RULE, "conditions": [{**STEPS, "missing_steps": 2}]}]}, ["changed"], []),
        ({"features": [{**LOAD, "op": "difference"}]}, ["changed"], ["features"]),
        ({"rules": [{**RULE, "missed_reason": "The loan is small"}]}, [], ["wording"]),
        ({"positive": "good"}, [], ["positive"]),
        ({"bands": [{"name": "approve"}, {"name": "refer", "from": 0.2}]}, [], ["costs", "bands"]),
        ({"overrides": [YOUNG]}, [], ["overrides"]),
        ({"costs": {"bad": 5}, "base": {"good": 1}}, [], ["base", "costs"]),
    ],
)
def test_every_part_of_a_rule_set_is_compared(fields, rules, others):
    assert differences(MODEL.replace(**fields)) == (rules, others)


@pytest.mark.parametrize(
    "fields",
    [
        {"rules": [{**RULE, "conditions": [{**STEPS, "last": 11}]}]},
        {"features": [{**LOAD, "name": "x"}], "rules": [{**RULE, "conditions": [{**STEPS, "column": "x"}]}]},
        {"positive": "bad", "costs": {"bad": 1}, "base": {"bad": 0}},
    ],
)
def test_another_spelling_is_no_change(fields):
    assert differences(MODEL.replace(**fields)) == ([], [])


def test_points_are_compared_although_the_weights_agree():
    one, other = (MODEL.with_points(0, [points], Calibration(intercept=0, per_point=0.3 / points)) for points in (1, 3))
    assert differences(one, other) == (["changed"], ["points"])
    assert same_rules(one, other) == 1
