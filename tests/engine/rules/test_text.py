import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.rules.definition import Calibration, Coverage
from evorules.rules.features import Feature
from evorules.rules.phrases import name_text, number_text
from evorules.rules.text import condition_text, feature_text
from tests.engine.rules.samples import credit, credit_json, loans, numbered, one_test, when
from tests.engine.strategies import names, rule_sets


def test_weighted_rules_are_printed_with_all_that_decides():
    rule_set = credit(costs={"bad": 2}).with_coverage({"r1": Coverage(matched=1200, correct=700)})
    assert str(rule_set).splitlines() == [
        "risk: each matching rule adds its weight to the score, which is the log-odds of bad.",
        "The score starts at -0.9.",
        "r1  IF months > 24 AND purpose in {car, study, missing} THEN bad +1.2  [700 of 1,200]",
        "The answer is bad if the score is above -0.693, and otherwise good.",
        "A missing value passes only a condition that says missing.",
        "Reasons are measured against each column's best value, as its average is not known.",
        "[a of b]: the rule matches b training rows, and a of them have its label.",
    ]


def test_more_labels_have_a_score_each():
    assert str(credit(labels=["good", "bad", "late"], costs={"bad": 2})).splitlines()[:5] == [
        "risk: each matching rule adds its weight to its label's score, and the highest score wins.",
        "Scores start at: good +0.9, bad +0, late +0.",
        "For the decision alone, costs add: good +0, bad +0.693, late +0.",
        "r1  IF months > 24 AND purpose in {car, study, missing} THEN bad +1.2",
        "A tie goes to the first of: good, bad, late.",
    ]


def test_a_lenders_scale_is_printed_with_its_steps_bands_and_overrides():
    assert str(loans()).splitlines() == [
        "risk: each matching rule adds its points to the score.",
        "The score starts at 600.",
        'r1  IF amount / income > 4 THEN bad -30, and again every 2 up to 10  (code D4, reason "The loan is large")',
        "r2  IF age > 40 AND purpose != tv THEN good +25  (if missed, code A1)",
        "k1  IF age <= 17 THEN bad in the band decline, whatever the rules say; if age is missing, there is no answer"
        '  (reason "Under 18")',
        "The answer is bad if the score is at most 518, and otherwise good.",
        "The band is approve, but refer if it is at most 550, and decline if it is at most 518.",
        "The log-odds of bad are 16.8824 - 0.0346574 times the score.",
        "amount / income is amount over income: above every threshold for a positive number over 0, and otherwise"
        " missing unless income is above 0.",
        "A missing value passes only a condition that says missing.",
        "Reasons are measured against each column's best value, as its average is not known.",
    ]


def test_fills_are_printed_and_so_is_a_fill_that_is_lacking():
    months, purpose = credit_json()["columns"]
    rules = numbered(("bad", 1, when("months", ">=", 24), when("purpose", "in", ["tv"])))
    text = str(credit(columns=[months | {"had_missing": False}, purpose | {"fill": "car"}], rules=rules))
    assert "The rules read a missing purpose as car.\nAny other missing value passes only" in text
    assert "There is no fill for months," in text


@pytest.mark.parametrize(
    ("name", "said"),
    [("hour of sent", "hour of sent is from 0 to 23."), ("when", "when is the hour of sent, from 0 to 23.")],
)
def test_a_feature_is_explained_without_its_name_again(name, said):
    assert feature_text(Feature(name=name, op="hour", of=["sent"])) == said


def test_a_checklist_is_printed_with_its_risks():
    checklist = credit().with_points(0, [2], Calibration(intercept=-2, per_point=1))
    assert "The risk at each score: 0: 11.9%, 1: 26.9%, 2: 50.0%." in str(checklist)
    assert "The answer is bad if the score is at least 3," in str(checklist)


@pytest.mark.parametrize(("policy", "tells_of_ties"), [("majority", True), ("first_match", False)])
def test_the_other_policies_name_their_default(policy, tells_of_ties):
    text = str(credit(policy=policy, base=None, default="bad", rules=numbered(("good", None, when("months", ">", 1)))))
    assert "r1  IF months > 1 THEN good\nIf no rule matches: bad.\n" in text
    assert ("A tie goes" in text) == tells_of_ties


def test_the_printed_weight_is_the_rounded_one_that_runs():
    assert "THEN bad +1.235\n" in str(credit(rules=numbered(("bad", 1.23456, when("months", ">", 1)))))


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (when("months", "<=", -0.0), "months <= 0"),
        (when("months", ">", 2.5, or_missing=True), "(months > 2.5 or missing)"),
        (when("months", "within", [[None, 1], [2, 3], [4, None]]), "(months <= 1 or 2 < months <= 3 or months > 4)"),
        (when("months", "missing"), "months is missing"),
        (when("purpose", "present"), "purpose is present"),
        (when("purpose", "in", ["car"]), "purpose = car"),
        (when("purpose", "not in", ["car"]), "purpose != car"),
        (when("purpose", "not in", ["car", "tv"], or_missing=True), "(purpose not in {car, tv} or missing)"),
    ],
)
def test_each_op_has_its_words(condition, text):
    assert condition_text(credit(rules=numbered(("bad", 1, condition))).rules[0].conditions[0]) == text


@pytest.mark.parametrize("name", ["missing", "a AND b", "a, b", "did not", "bad +1.2", "x > 5", "", " a", "a  b"])
def test_a_name_that_could_be_misread_is_quoted(name):
    assert name_text(name) == f'"{name}"'


def test_a_column_named_like_a_number_is_quoted():
    assert 'IF 3 < "2020" <= 5 THEN' in str(one_test({"name": "2020", "type": "number"}, "within", [[3, 5]]))


@given(names | st.text())
def test_a_name_is_printable_and_can_be_read_back(name):
    text = name_text(name)
    assert text.isprintable()
    assert (json.loads(text) if text.startswith('"') else text) == name


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_printed_number_is_exact(number):
    assert float(number_text(number)) == number


@given(rule_sets())
def test_each_rule_takes_one_line(rule_set):
    lines = str(rule_set).splitlines()
    assert all(line.isprintable() for line in lines)
    assert sum("  IF " in line and " THEN " in line for line in lines) == len(rule_set.rules)
