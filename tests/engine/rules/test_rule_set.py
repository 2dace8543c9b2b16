import json
import math

import pytest
from hypothesis import given

from evorules.errors import InputError
from evorules.rules.definition import Coverage
from evorules.rules.rule_set import RuleSet
from tests.engine.rules.samples import credit, credit_json, numbered, when
from tests.engine.strategies import rule_sets

FIRST = ("rules", 0, "conditions", 0)


@given(rule_sets())
def test_json_reads_back_as_the_same_rule_set(rule_set):
    again = RuleSet.from_dict(json.loads(json.dumps(rule_set.to_dict(), allow_nan=False)))
    assert again == rule_set
    assert hash(again) == hash(rule_set)
    assert json.dumps(again.to_dict()) == json.dumps(rule_set.to_dict())


def test_json_holds_no_field_that_is_at_its_default():
    assert credit().to_dict() == credit_json()


def test_training_counts_are_no_part_of_the_json_or_of_equality():
    counted = credit().with_coverage({"r1": Coverage(matched=10, correct=7)})
    assert counted == credit()
    assert RuleSet.from_dict(counted.to_dict()).coverage is None
    assert credit(target="other") != credit()


def test_an_interval_counts_twice_and_a_set_once():
    within = when("months", "within", [[None, 1], [2, 3]])
    rules = numbered(("bad", 1, within, when("purpose", "in", ["car", "tv"])), ("bad", 1, when("months", "missing")))
    assert credit(rules=rules).size == 5


def refusal(path, value):
    data = place = credit_json()
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    with pytest.raises(InputError) as caught:
        RuleSet.from_dict(data)
    return str(caught.value)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("format",), 4, "format: must be 1, 2 or 3"),
        (("policy",), "vote", "policy: must be 'weighted', 'majority' or 'first_match'"),
        (("labels",), "good", "labels: must be a list"),
        (("labels",), [], "labels: must not be empty"),
        (("labels",), [0], "labels[0]: must be a string, in quotes"),
        (("base", "good"), math.nan, "base.good: must be a finite number"),
        (("costs",), {"bad": 0}, "costs.bad: must be above 0"),
        (("columns", 0), {"name": "months"}, "columns[0]: needs the field 'type'"),
        (("columns", 1), {"name": "purpose", "type": "category"}, "columns[1].values: is required"),
        (("rules", 0, "weight"), -1, "rules[0].weight: must be at least 0.001"),
        (("rules", 0, "weight"), 1001, "rules[0].weight: must be at most 1,000"),
        (("rules", 0, "conditions"), [], "rules[0].conditions: must not be empty"),
        (("rules", 0, "note"), "", "rules[0].note: is not a known field: mend its spelling, or remove it"),
        (FIRST, 3, "rules[0].conditions[0]: must be an object"),
        ((*FIRST, "value"), "24", "rules[0].conditions[0].value: must be a number, without quotes"),
        ((*FIRST, "value"), True, "rules[0].conditions[0].value: must be a number, without quotes"),
        ((*FIRST, "value"), math.inf, "rules[0].conditions[0].value: must be a finite number"),
        ((*FIRST, "or_missing"), "no", "rules[0].conditions[0].or_missing: must be true or false"),
        (
            (*FIRST, "op"),
            "=>",
            "rules[0].conditions[0]: 'op' must be one of '>', '>=', '<', '<=', 'in', 'not in', 'within', 'missing',"
            " 'present'",
        ),
        (FIRST, when("months", "within", [[1]]), "rules[0].conditions[0].value[0][1]: is required"),
        (
            FIRST,
            when("months", "within", [[1, 2], [2, 3]]),
            "rules[0].conditions[0]: the [above, at most] pairs of 'within' must rise, and not touch or overlap",
        ),
        (
            FIRST,
            when("months", "within", [[None, None]]),
            "rules[0].conditions[0]: [null, null] holds every number: use the op 'present'",
        ),
    ],
)
def test_a_faulty_field_is_named_by_its_place(path, value, message):
    assert refusal(path, value) == message


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("labels",), ["good", "bad", "good"], "'good' is listed 2 times in labels: keep one"),
        (("rules",), credit_json()["rules"] * 2, "'r1' is listed 2 times in the rules' ids: keep one"),
        (("columns", 0, "name"), "purpose", "'purpose' is listed 2 times in columns: keep one"),
        (("columns", 1, "values"), ["car"] * 2, "'car' is listed 2 times in the values of column 'purpose': keep one"),
        (
            ("columns", 1, "values"),
            ["car", "study", " "],
            "column 'purpose' lists an empty value, which is always missing: use the op 'missing'",
        ),
        (("target",), "\ud800", r"'\ud800' holds half of a surrogate pair, which is no character: remove it"),
        (("policy",), "majority", "base belongs to the policy 'weighted': remove it"),
        (("default",), "bad", "the policy 'weighted' has no default, since base decides: remove it"),
        (("costs",), {"Bad": 2}, "costs names the label 'Bad', but the labels are 'good', 'bad'"),
        (("rules", 0, "label"), "Bad", "rule r1 names the label 'Bad', but the labels are 'good', 'bad'"),
        (("rules", 0, "weight"), None, "rule r1 needs a weight, as the policy is 'weighted'"),
        (
            ("columns", 1, "spellings"),
            {"auto": "van"},
            "column 'purpose': spellings must lead from an unlisted text to a listed value,"
            " which 'auto' to 'van' does not",
        ),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(path, value, message):
    assert refusal(path, value) == message


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (when("month", ">", 1), "the column 'month' is not in columns, which has 'months', 'purpose'"),
        (when("purpose", ">", 1), "'purpose' holds categories: use 'in' or 'not in', not '>'"),
        (when("months", "in", ["1"]), "'months' holds numbers: use a comparison such as '>', or 'within', not 'in'"),
        (
            when("purpose", "in", ["van"]),
            "'van' is not among the values of 'purpose': mend its spelling, or add it to them",
        ),
    ],
)
def test_a_condition_must_fit_its_column(condition, message):
    assert refusal(FIRST, condition) == f"rule r1, condition 1: {message}"


def test_only_the_weighted_policy_takes_weights():
    with pytest.raises(InputError, match="rule r1 has a weight, but the policy 'majority' uses none"):
        credit(policy="majority", base=None)


def test_a_flood_of_faults_gives_a_short_message():
    assert refusal(("labels",), list(range(5000))).endswith("labels[9]: must be a string, in quotes; and 4,990 more")
