"""Steps, features, points, bands, overrides and factors."""

import pytest
from hypothesis import given, settings

from evorules.errors import InputError
from evorules.rules.conditions import thresholds
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.records import RecordScorer
from tests.engine.rules.samples import credit, credit_json, loans, loans_json, numbered, when
from tests.engine.scoring import twin
from tests.engine.scoring.strategies import decided_cases

APPLICANT = {"age": 50, "amount": 10, "income": 10, "purpose": "car"}


def answer(rule_set, **cells):
    return RecordScorer(rule_set).predict([APPLICANT | cells])[0][0]


@given(decided_cases())
def test_answers_are_those_of_the_twin(case):
    rule_set, records = case
    data = rule_set.to_dict()
    assert RuleSet.from_dict(data).to_dict() == data
    for record, found in zip(records, RecordScorer(rule_set).predict(records)[0], strict=True):
        expected = twin.predict(data, record)
        assert found["probabilities"] == pytest.approx(expected.pop("probabilities"))
        assert {key: found[key] for key in expected} == expected


@settings(max_examples=20)
@given(decided_cases())
def test_a_record_gets_the_same_answer_alone_and_among_many(case):
    rule_set, records = case
    alone = [RecordScorer(rule_set).predict([record])[0][0] for record in records[:10]]
    assert RecordScorer(rule_set).predict(records[:10] * 7)[0] == alone * 7


@given(decided_cases())
def test_factors_are_the_strongest_and_undoing_one_moves_the_score_by_just_its_points(case):
    rule_set, records = case
    data = rule_set.to_dict()
    for record, found in zip(records, RecordScorer(rule_set).predict(records)[0], strict=True):
        factors, times = found["factors"], twin.counts(data, record)
        assert found["reasons"] == [factor["text"] for factor in factors]
        ruled = [each.id for each in rule_set.overrides if times[each.id]][:1]
        assert [factor["rule"] for factor in factors[: len(ruled)]] == ruled
        if found["score"] is None:
            continue
        later_band = rule_set.bands and found["band"] != rule_set.bands[0].name
        side = rule_set.label_of_interest if later_band else found["label"]
        against = 1 if (side == rule_set.label_of_interest) == (rule_set.scale.sign > 0) else -1
        best = {rule.id: 0 if rule.label == side else rule.steps for rule in rule_set.rules}
        cost = {
            rule: against * (found["score"] - twin.decide(data, times | {rule: best[rule]})["score"]) for rule in best
        }
        strongest = sorted(filter(None, cost.values()), reverse=True)[: 4 - len(ruled)]
        assert [factor["points"] for factor in factors[len(ruled) :]] == pytest.approx(strongest)
        assert [cost[factor["rule"]] for factor in factors[len(ruled) :]] == pytest.approx(strongest)


def test_a_decline_is_explained_by_what_it_matched_and_what_it_missed():
    found = answer(loans(), amount=85, purpose="tv")
    assert (found["score"], found["band"], found["label"]) == (510, "decline", "good")
    assert found["factors"] == [
        {"rule": "r1", "code": "D4", "text": "The loan is large", "points": 90},
        {"rule": "r2", "code": "A1", "text": "purpose = tv", "points": 25},
    ]
    assert answer(loans(), age=30)["probabilities"]["bad"] == pytest.approx(1 / 51)


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ({}, ["amount / income <= 4", "age > 40 AND purpose = car"]),
        ({"amount": 45, "purpose": "boat"}, ["amount / income <= 6", "age > 40 AND purpose is rare or unseen"]),
        ({"income": 0, "age": 20}, ["amount / income is missing"]),
    ],
)
def test_a_text_says_what_is_true_of_the_record(cells, texts):
    assert answer(loans(), **cells)["reasons"] == texts


def test_an_override_sets_the_label_and_the_band_and_leaves_the_score():
    young, older = answer(loans(), age=17), answer(loans(), age=18)
    assert (young["label"], young["band"], young["decided_by"]) == ("bad", "decline", "override")
    assert young["reasons"] == ["Under 18", "age <= 40"]
    assert (young["score"], young["probabilities"]) == (older["score"], older["probabilities"])


@pytest.mark.parametrize("cells", [{}, {"age": None}])
def test_a_record_that_lacks_the_input_of_an_override_gets_a_warning(cells):
    rule_set = loans(rules=loans_json()["rules"][:1])
    _, [warning] = RecordScorer(rule_set).predict([{"amount": 1, "income": 1, **cells}])
    assert (warning.code, warning.column) == ("override_input_missing", "age")


def test_reasons_stay_short_however_long_the_rules_are():
    values = [f"{at} {'x' * 500}" for at in range(100)]
    columns = [{"name": f"c{at}", "type": "category", "values": values} for at in range(30)]
    rules = numbered(*[("bad", 1, *(when(column["name"], "in", values) for column in columns))] * 10)
    [found], _ = RecordScorer(credit(columns=columns, rules=rules)).predict([{f"c{at}": values[7] for at in range(30)}])
    assert len(found["reasons"]) == 4
    assert found["reasons"][0].startswith('c0 = "7 xxx')
    assert found["reasons"][0].endswith("AND 26 more")
    assert len(found["reasons"][0]) < 500


def test_steps_are_exact_decimals_and_count_as_two_and_a_feature_as_one_more():
    rule_set = credit(rules=numbered(("bad", 1, when("months", "<=", 0.7, step=0.2, last=0.1))))
    assert thresholds(rule_set.rules[0].conditions[0]) == [0.7, 0.5, 0.3, 0.1]
    assert (rule_set.size, loans().size) == (2, 5)


def test_tidying_keeps_steps_and_drops_what_nothing_uses():
    rules = numbered(("bad", 1, when("amount", ">", 5), when("amount", ">", 1, step=4, last=9)))
    tidied, warnings = tidy(loans(rules=rules, base_points=None, calibration=None))
    assert (len(tidied.rules[0].conditions), warnings, tidied.features) == (2, [], ())
    assert [spec.name for spec in tidied.columns] == ["age", "amount"]


def test_format_1_stays_format_1_until_it_gains_a_field():
    assert credit().to_dict() == credit_json()
    assert credit(positive="bad").to_dict()["format"] == 2


def with_rule(**fields):
    return {"rules": [loans_json()["rules"][0] | fields]}


def stepped(**fields):
    return with_rule(conditions=[when("age", ">", 1, **fields)])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (with_rule(weight=2), "weight disagrees with its points"),
        (with_rule(points=30), "30 points speak against 'bad'"),
        (with_rule(points=None), "needs points"),
        (with_rule(points=1.5), "must be a whole number"),
        ({"base": {"bad": 1}}, "base disagrees with base_points"),
        ({"calibration": None}, "needs both base_points and calibration"),
        ({"labels": ["good", "bad", "late"]}, "points need the policy 'weighted' and two labels"),
        ({"positive": "awful"}, "positive names the label 'awful'"),
        (stepped(step=1), "both 'step' and 'last'"),
        (stepped(step=0, last=2), "must be above 0"),
        (stepped(step=1, last=0), "'last' must be above"),
        (stepped(step=1, last=11), "at most 10 thresholds"),
        (stepped(step=1e-300, last=1e300), "at most 10 thresholds"),
        (stepped(step=1, last=2, missing_steps=3), "at most the number of thresholds"),
        (stepped(step=1, last=2, or_missing=True), "'missing_steps', not 'or_missing'"),
        (with_rule(conditions=[when("age", ">", 1, step=1, last=2)] * 2), "2 conditions with steps"),
        (
            {
                "overrides": [
                    {"id": "k", "label": "bad", "conditions": stepped(step=1, last=2)["rules"][0]["conditions"]}
                ]
            },
            "has steps",
        ),
        ({"overrides": [loans_json()["overrides"][0] | {"band": "no"}]}, "names the band 'no'"),
        ({"overrides": [loans_json()["overrides"][0] | {"id": "r1"}]}, "'r1' is listed 2 times"),
        ({"bands": [{"name": "a", "from": 0.1}]}, "starts at 0"),
        ({"bands": [{"name": "a"}, {"name": "b"}]}, "needs a 'from' above"),
        ({"features": [{"name": "age", "op": "ratio", "of": ["age", "income"]}]}, "'age' is listed 2 times"),
        ({"features": [{"name": "f", "op": "hour", "of": ["age"]}]}, "'hour' is of one of the date columns"),
    ],
)
def test_what_contradicts_itself_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        loans(**changes)
