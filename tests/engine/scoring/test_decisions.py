"""Steps, features, points, bands, overrides and factors."""

import pytest
from hypothesis import assume, given, settings

from evorules.errors import InputError
from evorules.rules.conditions import thresholds
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.records import RecordScorer
from tests.engine.exports.answers import answers
from tests.engine.rules.samples import credit, loans, loans_json, numbered, when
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
    for record, found in zip(records, answers(rule_set, records), strict=True):
        expected = twin.predict(data, record)
        assert (found is None) == (expected is None)
        if found is None:
            continue
        assert found["probabilities"] == pytest.approx(expected.pop("probabilities"))
        assert {key: found[key] for key in expected} == expected


@settings(max_examples=20)
@given(decided_cases())
def test_a_record_gets_the_same_answer_alone_and_among_many(case):
    rule_set, records = case
    records = list(filter(RecordScorer(rule_set).can_answer, records))[:10]
    alone = [RecordScorer(rule_set).predict([record])[0][0] for record in records]
    assert RecordScorer(rule_set).predict(records * 40)[0] == alone * 40


@given(decided_cases(scorecards=True))
def test_no_override_moves_a_record_the_wrong_way_and_label_and_band_agree(case):
    rule_set, records = case
    assume(rule_set.bands)
    places, positive = {band.name: at for at, band in enumerate(rule_set.bands)}, rule_set.label_of_interest
    found = answers(rule_set, records)
    for override in rule_set.overrides:
        others = rule_set.replace(overrides=[each for each in rule_set.overrides if each is not override])
        for now, before in zip(found, answers(others, records), strict=True):
            moved = places[now["band"]] - places[before["band"]] if now else 0
            assert moved >= 0 if override.label == positive else moved <= 0
    for each in () if rule_set.labels_ignore_bands else filter(None, found):
        assert places[each["band"]] != (0 if each["label"] == positive else len(places) - 1)


def test_a_referral_rescues_no_decline_whether_the_score_or_a_later_override_declines():
    refer = {"id": "big", "label": "bad", "band": "refer", "conditions": [when("amount", ">", 90)]}
    rule_set = loans(overrides=[refer, *loans_json()["overrides"]])
    cases = [
        {"amount": 91, "income": 91},
        {"amount": 90, "age": 30},
        {"amount": 91, "age": 30},
        {"amount": 91, "income": 91, "age": 17},
    ]
    found = [answer(rule_set, **cells) for cells in cases]
    assert [each["band"] for each in found] == ["refer", "decline", "decline", "decline"]
    assert [each["decided_by"] for each in found] == ["override", "rules", "rules", "override"]
    assert [factor["rule"] for factor in found[-1]["factors"][:2]] == ["k1", "big"]


@pytest.mark.parametrize("costs", [None, {"bad": 1 / 0.3 - 1}])
def test_the_label_changes_at_the_very_score_at_which_the_last_band_starts(costs):
    rules = numbered(("bad", 0.001, when("months", ">", 0, step=1, last=9)))
    bands = [{"name": "approve"}, {"name": "decline", "from": 0.3}]
    rule_set = credit(base={"good": 0.852}, rules=rules, bands=bands, costs=costs)
    found = answers(rule_set, [{"months": months} for months in range(11)])
    assert [(each["label"], each["band"]) for each in found] == [("good", "approve")] * 5 + [("bad", "decline")] * 6


def test_a_band_has_the_score_that_it_starts_at():
    rule_set = loans(bands=[{"name": "approve"}, {"name": "refer", "score": 570}, {"name": "decline", "score": 539}])
    found = [answer(rule_set, age=30, amount=amount) for amount in (10, 50, 70, 90)]
    assert [(each["score"], each["band"]) for each in found] == [
        (600, "approve"),
        (570, "refer"),
        (540, "refer"),
        (510, "decline"),
    ]


def test_an_override_sets_the_label_and_the_band_and_leaves_the_score():
    young, older = answer(loans(), age=17), answer(loans(), age=18)
    assert (young["label"], young["band"], young["decided_by"]) == ("bad", "decline", "override")
    assert young["reasons"] == ["Under 18", "age <= 40"]
    assert (young["score"], young["probabilities"]) == (older["score"], older["probabilities"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [({"Age": 17}, r"records\[0\] lacks 'age'"), ({"age": None}, "column 'age': it is missing, and the override k1")],
)
def test_a_knock_out_fails_closed(cells, message):
    rule_set = loans(rules=loans_json()["rules"][:1])
    with pytest.raises(InputError, match=message):
        RecordScorer(rule_set).predict([{"amount": 1, "income": 1, **cells}])


@pytest.mark.parametrize(
    ("missing", "label", "codes"), [("match", "bad", []), ("pass", "good", ["override_input_missing"])]
)
def test_an_override_can_take_a_missing_value_either_way_whatever_the_fill(missing, label, codes):
    age, *others = loans_json()["columns"]
    overrides = [loans_json()["overrides"][0] | {"missing": missing}]
    rule_set = loans(overrides=overrides, columns=[age | {"fill": 50 if missing == "match" else 10}, *others])
    [found], warnings = RecordScorer(rule_set).predict([APPLICANT | {"age": None}])
    assert (found["label"], [warning.code for warning in warnings]) == (label, ["unseen_missing", *codes])


@pytest.mark.parametrize(
    ("op", "first", "second", "threshold"),
    [
        ("difference", 1.1, 0.7, 0.4),
        ("difference", 98765432.11, 98765431.71, 0.4),
        ("ratio", 0.3, 0.1, 3),
        ("ratio", 2.1, 0.7, 3),
    ],
)
def test_a_feature_is_compared_as_a_reader_would_work_it_out(op, first, second, threshold):
    rules = numbered(*(("bad", 1, when("f", test, threshold)) for test in (">", ">=", "<", "<=")))
    columns, features = [{"name": name, "type": "number"} for name in "ab"], [{"name": "f", "op": op, "of": ["a", "b"]}]
    rule_set, record = credit(columns=columns, features=features, rules=rules), {"a": first, "b": second}
    for records in ([record], [record] * 40):
        assert RecordScorer(rule_set).predict(records)[0][0]["rules"] == ["r2", "r4"]


def test_a_debt_over_no_income_is_above_every_threshold():
    assert answer(loans(), amount=5000, income=0) == answer(loans(), amount=5000, income=1)
    assert answer(loans(), amount=0, income=0)["rules"] == ["r2"]


@pytest.mark.parametrize(("amount", "is_out"), [(-5, True), (0, False), (1900, False), (1901, True), (None, False)])
def test_a_value_is_out_of_range_if_it_is_negative_where_none_was_or_a_whole_range_beyond(amount, is_out):
    rule_set = credit(
        columns=[{"name": "months", "type": "number", "range": [100, 1000]}],
        rules=numbered(("bad", 1, when("months", ">", 1))),
    )
    for count in (1, 40):
        _, warnings = RecordScorer(rule_set).predict([{"months": amount}] * count)
        assert [(each.code, each.figures["rows"]) for each in warnings] == [("out_of_range", count)] * is_out


def test_reasons_stay_short_however_long_the_rules_are():
    values = [f"{at} {'x' * 500}" for at in range(100)]
    columns = [{"name": f"c{at}", "type": "category", "values": values} for at in range(30)]
    rules = numbered(*[("bad", 1, *(when(column["name"], "in", values) for column in columns))] * 10)
    rule_set = credit(columns=columns, rules=rules, labels=["good", "bad", "late"])
    [found], _ = RecordScorer(rule_set).predict([{f"c{at}": values[7] for at in range(30)}])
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
        ({"bands": [{"name": "a"}, {"name": "b", "from": 0.1, "score": 500}]}, "both a 'from' and a 'score'"),
        ({"bands": [{"name": "a"}, {"name": "b", "score": 500}, {"name": "c", "score": 520}]}, "at a lower score"),
        ({"costs": {"bad": 1}}, "a probability of 0.5, is inside the band 'decline'.*from 0.1 to 0.25"),
        ({"costs": {"bad": 99}}, "inside the band 'approve', where some records would be labelled 'bad'"),
        ({"overrides": [loans_json()["overrides"][0] | {"band": "approve"}]}, "'bad' in the band 'approve'"),
        ({"overrides": [loans_json()["overrides"][0] | {"band": "decline", "label": "good"}]}, "stands for 'bad'"),
        ({"columns": [*loans_json()["columns"][:3], loans_json()["columns"][3] | {"fill": "boat"}]}, "fill 'boat'"),
        ({"features": [{"name": "age", "op": "ratio", "of": ["age", "income"]}]}, "'age' is listed 2 times"),
        ({"features": [{"name": "f", "op": "hour", "of": ["age"]}]}, "'hour' is of one of the date columns"),
    ],
)
def test_what_contradicts_itself_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        loans(**changes)
