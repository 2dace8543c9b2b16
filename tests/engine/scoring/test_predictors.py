import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.errors import InputError
from evorules.scoring import remembering
from evorules.scoring.records import RecordScorer
from evorules.scoring.scorer import DECIDED_BY, predict
from evorules.tables.values.columns import CategoryColumn, NumberColumn
from evorules.tables.values.readers import category_reader, number_reader
from tests.engine.rules.samples import credit, credit_json, numbered, when
from tests.engine.scoring import twin
from tests.engine.scoring.strategies import decided_cases
from tests.engine.strategies import cases


def column(spec, records):
    cells = [record[spec.name] for record in records]
    if spec.type == "number":
        return NumberColumn(spec, np.array(list(map(number_reader(spec), cells))))
    return CategoryColumn(spec, np.array(list(map(category_reader(spec), cells)), np.int32))


@given(st.booleans().flatmap(lambda as_text: cases(as_text=as_text)))
def test_both_predictors_agree_with_the_twin(case):
    rule_set, records = case
    data, predictor = rule_set.to_dict(), RecordScorer(rule_set)
    predictor.predict(records[:5])  # so that remembered factors and fresh ones are mixed
    decisions = predict(rule_set, {spec.name: column(spec, records) for spec in rule_set.columns}, len(records))
    for row, (record, answer) in enumerate(zip(records, predictor.predict(records)[0], strict=True)):
        expected = twin.predict(data, record)
        probabilities = expected.pop("probabilities")
        assert {key: answer[key] for key in expected} == expected
        assert answer["probabilities"] == pytest.approx(probabilities)
        assert expected == {
            "label": rule_set.labels[decisions.labels[row]],
            "score": decisions.score(row),
            "band": decisions.band(row),
            "scores": dict(zip(rule_set.labels, decisions.scores[row], strict=True)),
            "rules": [rule.id for rule, hit in zip(rule_set.rules, decisions.matches[:, row], strict=True) if hit],
            "decided_by": DECIDED_BY[decisions.decided_by[row]],
        }


@pytest.mark.parametrize("count", [7, 8, 9, 63, 64, 65, 1000])
def test_every_rule_keeps_its_bit(count):
    predictor = RecordScorer(credit(rules=numbered(*[("bad", 1, when("months", ">", at)) for at in range(count)])))
    for _ in range(2):
        answers, _ = predictor.predict([{"months": months} for months in range(count + 1)])
        assert [len(answer["rules"]) for answer in answers] == list(range(count + 1))


def test_no_records_get_no_answers():
    assert RecordScorer(credit()).predict([]) == ([], [])


def test_a_record_needs_only_the_columns_that_rules_use():
    predictor = RecordScorer(credit(rules=numbered(("bad", 1, when("months", ">", 1)))))
    assert predictor.predict([{"months": "22", "notes": [{}]}])[0][0]["label"] == "bad"


def test_an_absent_column_never_passes_as_missing():
    with pytest.raises(InputError) as caught:
        RecordScorer(credit()).predict([{"months": 1, "purpose": "tv"}, {"month": 1}])
    message = "records[1] lacks 'months', 'purpose', which the rules use. Send null for a missing value."
    assert str(caught.value) == message


def test_an_unreadable_number_is_named_with_its_record_and_column():
    with pytest.raises(InputError, match=r"records\[0\], column 'months': 'twelve' is not a number"):
        RecordScorer(credit()).predict([{"months": "twelve", "purpose": "tv"}])


def test_what_training_never_saw_gets_an_answer_and_one_warning_of_each_kind():
    months, purpose = credit_json()["columns"]
    predictor = RecordScorer(credit(columns=[months | {"had_missing": False}, purpose]))
    cells = [(30, None), (None, "van"), (30, "boat")]
    answers, warnings = predictor.predict([{"months": months, "purpose": purpose} for months, purpose in cells])
    assert [answer["label"] for answer in answers] == ["bad", "good", "good"]
    assert {warning.code: warning.message for warning in warnings} == {
        "unseen_missing": "'months' is missing in records[1], but was seldom or never missing in training.",
        "unseen_category": "'purpose' has a value that was unseen or rare in training in records[1] and 1 more,"
        " such as 'van'.",
    }


@pytest.mark.parametrize("markers", [[], ["-999"]])
def test_the_shortcut_for_plain_numbers_reads_them_as_their_text_is_read(markers):
    columns = [{"name": "months", "type": "number", "missing_markers": markers}]
    tests = [when("months", ">", cut) for cut in (-1000, 0, 2.0**53)] + [when("months", "missing")]
    predictor = RecordScorer(credit(columns=columns, rules=numbered(*[("bad", 1, test) for test in tests])))
    cells = [-999, -999.0, 0, -0.0, 5e-324, 2**53 - 1, 2**53 + 1, 2**53 + 2, float("nan")]
    as_numbers, as_text = (
        predictor.predict([{"months": spell(cell)} for cell in cells]) for spell in (lambda x: x, str)
    )
    assert as_numbers == as_text
    for refused in (True, float("inf"), 10**400):
        with pytest.raises(InputError):
            predictor.predict([{"months": refused}])


@given(st.one_of(cases(), decided_cases()))
def test_a_record_among_many_gets_the_very_bytes_that_it_gets_alone(case):
    rule_set, records = case
    scorer = RecordScorer(rule_set)
    records = list(filter(scorer.can_answer, records))[:25]
    alone = [scorer.score([record]).answers.json.decode() for record in records]
    assert scorer.score(records * 40).answers.texts() == alone * 40


def wide_scorecard(columns):
    names = [f"c{at}" for at in range(columns)]
    rules = [("bad", 0.1 + at / 50, when(name, ">", step)) for at, name in enumerate(names) for step in range(4)]
    records = [
        dict(zip(names, row, strict=True)) for row in np.random.default_rng(0).integers(0, 5, (3000, columns)).tolist()
    ]
    return credit(columns=[{"name": name, "type": "number"} for name in names], rules=numbered(*rules)), records


def test_what_scorers_remember_is_bounded_for_each_and_for_all_and_changes_no_answer(monkeypatch):
    rule_set, records = wide_scorecard(20)
    scorers = [RecordScorer(rule_set) for _ in range(4)]
    expected, one = scorers[0].score(records).answers, remembering._sizes[scorers[0]]
    assert len(expected.predictions()) == 3000
    monkeypatch.setattr(remembering, "MOST_BYTES_IN_ALL", 2.5 * one)
    assert [scorer.score(records).answers for scorer in scorers] == [expected] * 4
    assert 0 < sum(remembering._sizes.values()) <= 2.5 * one
    monkeypatch.setattr(remembering, "MOST_BYTES_EACH", one / 2)
    fresh = RecordScorer(rule_set)
    assert fresh.score(records).answers == expected
    assert fresh not in remembering._sizes
