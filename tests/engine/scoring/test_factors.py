"""The reasons of a scorecard name columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from evorules.scoring.records import RecordScorer
from evorules.scoring.typical import with_typical_values
from evorules.tables.frames import columns_as
from tests.engine.exports.answers import answers
from tests.engine.rules.samples import credit, loans, numbered, when
from tests.engine.scoring import twin
from tests.engine.scoring.strategies import decided_cases
from tests.engine.scoring.test_decisions import answer

NO_WORDING = dict.fromkeys(("code", "reason", "missed_code", "missed_reason"))


def trained_on(rule_set, rows, weights=None):
    """With the fills and the means of these rows."""
    columns = columns_as(pd.DataFrame(rows, dtype=object), rule_set.columns)
    return with_typical_values(rule_set, columns, weights, ())


def unworded(rule_set):
    rules = [rule.model_copy(update=NO_WORDING) for rule in rule_set.rules]
    return rule_set.replace(rules=rules, overrides=(), column_wording={}, means=())


def moves(data, record, found, rows):
    """By column, how far each row's value in that column alone would move the score away from the explained side."""
    own, others = (twin.values_of(data, record, filled=True)), [twin.values_of(data, row, filled=True) for row in rows]
    positive, bands = data.get("positive", data["labels"][1]), data.get("bands")
    side = positive if bands and found["band"] != bands[0]["name"] else found["label"]

    def towards_side(values):
        worths = (abs(rule.get("points") or round(rule["weight"] * 1000) / 1000) for rule in data["rules"])
        signs = (1 if rule["label"] == side else -1 for rule in data["rules"])
        return sum(w * s * twin.count(rule, values) for w, s, rule in zip(worths, signs, data["rules"], strict=True))

    tested, score = {c["column"] for rule in data["rules"] for c in rule["conditions"]}, towards_side(own)
    return {name: [score - towards_side(own | {name: other[name]}) for other in others] for name in tested}


@given(decided_cases(scorecards=True))
def test_points_are_what_putting_each_training_rows_value_into_the_column_gives_on_average(case):
    rule_set, rows = case
    weights = 1.0 + np.arange(len(rows)) % 3
    rule_set = trained_on(unworded(rule_set), rows, weights)
    data, slack = rule_set.to_dict(), 0.05 if rule_set.calibration else 0.01
    for record, found in zip(rows[:5], answers(rule_set, rows[:5]), strict=True):
        means = {name: np.average(own, weights=weights) for name, own in moves(data, record, found, rows).items()}
        points = {factor["column"]: factor["points"] for factor in found["factors"]}
        assert len(points) == len(found["factors"]) >= bool(means)
        assert points == pytest.approx({name: means[name] for name in points}, abs=slack)
        assert list(points.values()) == sorted(points.values(), reverse=True)
        assert len(points) <= 1 or min(points.values()) > 0
        weakest = min(points.values(), default=0)
        assert all(
            means[name] <= (weakest if len(points) == 4 else min(weakest, 0)) + slack for name in means.keys() - points
        )


@given(decided_cases(scorecards=True))
def test_without_means_no_value_does_better_than_the_points_say(case):
    rule_set, rows = unworded(case[0]), case[1]
    data = rule_set.to_dict()
    for record, found in zip(rows[:5], answers(rule_set, rows[:5]), strict=True):
        whole = [row for row in rows if None not in twin.values_of(data, row, filled=True).values()]
        best = moves(data, record, found, whole)
        assert all(max(best[each["column"]], default=-1e9) <= each["points"] + 1e-6 for each in found["factors"])


@given(decided_cases(scorecards=True))
def test_no_reason_comes_twice(case):
    for found in filter(None, answers(*case)):
        names = [
            factor["code"] or (factor["text"],) for factor in found["factors"] if factor["code"] or factor["column"]
        ]
        assert len(names) == len(set(names))


def scorecard(*rules, rows=None, **fields):
    """Each rule is its points and its conditions, on columns of numbers. It declines at 599 and below."""
    columns = [
        {"name": name, "type": "number"} for name in dict.fromkeys(c["column"] for _, *own in rules for c in own)
    ]
    listed = [
        {"id": f"r{at}", "label": "good" if points > 0 else "bad", "points": points, "conditions": own}
        for at, (points, *own) in enumerate(rules, 1)
    ]
    bands = [{"name": "approve"}, {"name": "decline", "score": 599}]
    rule_set = loans(columns=columns, features=[], rules=listed, overrides=[], bands=bands, **fields)
    return rule_set if rows is None else trained_on(rule_set, rows)


def factors(rule_set, *fields, **record):
    [found], _ = RecordScorer(rule_set).predict([record])
    return [tuple(factor[field] for field in fields) for factor in found["factors"]]


def worded(rule_set, **wording):
    return rule_set.replace(rules=[rule.model_copy(update=wording.get(rule.id)) for rule in rule_set.rules])


def test_bonuses_that_few_earn_do_not_crowd_out_the_cause_of_a_decline():
    bonuses = [f"bonus{at}" for at in range(4)]
    rows = [{**{name: at == own for own, name in enumerate(bonuses)}, "late": at >= 18} for at in range(20)]
    rules = [*((70, when(name, ">", 0)) for name in bonuses), (-60, when("late", ">", 0))]
    rule_set = scorecard(*rules, rows=[{name: int(cell) for name, cell in row.items()} for row in rows])
    found = factors(rule_set, "column", "points", **dict.fromkeys(bonuses, 0), late=1)
    assert found == [("late", 54), ("bonus0", 3.5), ("bonus1", 3.5), ("bonus2", 3.5)]


def test_a_column_whose_cost_is_split_over_two_rules_is_named_once_and_first():
    rule_set = scorecard(
        (-30, when("debt", ">", 5)), (-20, when("income", "<=", 2000)), (-25, when("income", "<", 1000))
    )
    assert factors(rule_set, "column", "rule", "text", "points", debt=9, income=900) == [
        ("income", "r3", "income < 1000", 45),
        ("debt", "r1", "debt > 5", 30),
    ]
    assert factors(rule_set, "text", debt=1, income=1000) == [("1000 <= income <= 2000",)]


def test_a_rule_that_was_missed_in_another_column_lends_no_wording():
    both = scorecard((40, when("Records", "<=", 0), when("Income", ">", 50)), base_points=590)
    both = worded(both, r1={"missed_reason": "Income too low"})
    assert factors(both, "column", "text", Records=1, Income=90) == [("Records", "Records > 0")]
    alone = worded(scorecard((40, when("Income", ">", 50)), base_points=590), r1={"missed_reason": "Income too low"})
    assert factors(alone, "text", Income=10) == [("Income too low",)]


def test_factors_with_one_code_are_added_together():
    rules = (-30, when("a", ">", 0)), (-20, when("b", ">", 0)), (-25, when("c", ">", 0))
    rule_set = scorecard(*rules, column_wording={name: {"code": "D1", "reason": f"Much {name}"} for name in "bc"})
    assert factors(rule_set, "column", "code", "text", "points", a=1, b=1, c=1) == [
        ("c", "D1", "Much c", 45),
        ("a", None, "a > 0", 30),
    ]


def test_a_columns_reason_is_not_given_to_a_record_that_it_speaks_for():
    wording = {"income": {"code": "D1", "reason": "Income is too low"}}
    rule_set = scorecard((-20, when("income", "<=", 2000)), column_wording=wording)
    assert factors(rule_set, "code", "text", income=100) == [("D1", "Income is too low")]
    assert factors(rule_set, "code", "text", income=9000) == [("D1", "income > 2000")]


def test_if_nothing_counts_against_a_declined_record_the_nearest_is_named():
    rows = [{"a": at < 5, "b": at < 1} for at in range(10)]
    rules = (-10, when("a", ">", 0)), (-10, when("b", ">", 0))
    rule_set = scorecard(
        *rules, rows=[{name: int(cell) for name, cell in row.items()} for row in rows], base_points=500
    )
    assert factors(rule_set, "column", "points", a=0, b=0) == [("b", -1)]


def test_an_edited_threshold_is_not_measured_by_the_old_means():
    rule_set = scorecard((-10, when("a", ">", 4)), rows=[{"a": at} for at in range(10)])
    edited = rule_set.replace(rules=[dict(rule_set.rules[0]) | {"conditions": [when("a", ">", 8)]}])
    assert [factors(each, "points", a=9) for each in (rule_set, edited)] == [[(5,)], [(10,)]]
    assert ["best value" in str(each) for each in (rule_set, edited)] == [False, True]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ({}, ["amount / income <= 4", "age > 40", "purpose = car"]),
        ({"amount": 45, "purpose": "boat"}, ["4 < amount / income <= 6", "age > 40", "purpose is rare or unseen"]),
        ({"income": -1, "age": 20}, ["amount / income is missing"]),
        ({"amount": 85, "purpose": "tv"}, ["The loan is large", "purpose = tv"]),
    ],
)
def test_a_text_says_what_is_true_of_the_record(cells, texts):
    assert answer(loans(), **cells)["reasons"] == texts


def test_other_models_are_explained_by_the_rules_that_a_record_matched_or_missed():
    rules = numbered(("bad", None, when("months", ">=", 24)), ("good", None, when("purpose", "in", ["car"])))
    knock_outs = [{"id": f"k{limit}", "label": "bad", "conditions": [when("months", ">", limit)]} for limit in (50, 60)]
    rule_set = credit(policy="majority", base=None, rules=rules, overrides=knock_outs)
    assert factors(rule_set, "column", "rule", "text", months=70, purpose="tv") == [
        (None, "k50", "months > 50"),
        (None, "k60", "months > 60"),
        (None, "r1", "months >= 24"),
        (None, "r2", "purpose = tv"),
    ]
