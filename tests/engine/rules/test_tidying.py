import itertools

import pytest
from hypothesis import given

from evorules.errors import InputError
from evorules.rules.tidying import tidy
from evorules.scoring.records import RecordScorer
from tests.engine.rules.samples import credit, numbered, when
from tests.engine.scoring import twin
from tests.engine.strategies import cases, telling_numbers


def test_a_tidy_rule_set_is_left_alone():
    assert tidy(credit()) == (credit(), [])


def test_a_needless_condition_and_an_unused_column_are_dropped():
    tidied, warnings = tidy(credit(rules=numbered(("bad", 1, when("months", ">", 5), when("months", ">", 9)))))
    assert tidied.to_dict()["rules"][0]["conditions"] == [when("months", ">", 9)]
    assert [spec.name for spec in tidied.columns] == ["months"]
    assert [(warning.code, warning.column, warning.message) for warning in warnings] == [
        ("needless_condition", "months", "Rule r1: months > 5 follows from its other conditions, and was dropped.")
    ]


def test_an_impossible_rule_is_refused_with_the_conditions_that_clash():
    rules = numbered(("bad", 1, when("months", ">", 9), when("purpose", "present"), when("months", "<=", 9)))
    with pytest.raises(InputError) as caught:
        tidy(credit(rules=rules))
    message = "Rule r1 can never match: no value passes months > 9 AND months <= 9. Change or drop one."
    assert str(caught.value) == message


def test_a_rule_that_only_an_unlisted_category_matches_is_possible():
    assert tidy(credit(rules=numbered(("bad", 1, when("purpose", "not in", ["car", "study", "tv"])))))[0].size == 1


def matched(rule_set, conditions):
    """By brute force: for each column, which of its telling values pass."""
    found = []
    for spec in rule_set.columns:
        values = telling_numbers(rule_set, spec.name) if spec.type == "number" else [*spec.values, "unlisted"]
        own = [condition for condition in conditions if condition["column"] == spec.name]
        found.append([all(twin.passes(condition, value) for condition in own) for value in [*values, None]])
    return found


@given(cases())
def test_tidying_refuses_just_the_impossible_and_leaves_nothing_needless(case):
    rule_set, records = case
    if not all(any(column) for rule in rule_set.to_dict()["rules"] for column in matched(rule_set, rule["conditions"])):
        with pytest.raises(InputError, match="can never match"):
            tidy(rule_set)
        return
    tidied, _ = tidy(rule_set)
    before, after = (RecordScorer(rules).predict(records)[0] for rules in (rule_set, tidied))
    assert [answer["rules"] for answer in after] == [answer["rules"] for answer in before]
    for rule in tidied.to_dict()["rules"]:
        for fewer in itertools.combinations(rule["conditions"], len(rule["conditions"]) - 1):
            assert matched(rule_set, fewer) != matched(rule_set, rule["conditions"])
