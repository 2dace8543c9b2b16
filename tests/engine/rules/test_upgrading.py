"""Rule sets of the formats 1 and 2 keep their scores and labels."""

import pytest

from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from tests.engine.exports.answers import answers, labels
from tests.engine.rules.samples import credit, credit_json, loans, loans_json, numbered, when

APPLICANT = {"age": 30, "amount": 10, "income": 10, "purpose": "car"}


def test_format_1_means_what_it_did():
    assert credit(format=1).to_dict() == credit_json()


def test_the_label_stays_apart_from_the_bands_only_where_they_would_move_it():
    stored, between = loans(format=2), loans(format=2, costs={"bad": 5})
    [found] = answers(stored, [APPLICANT | {"amount": 85}])
    assert (found["label"], found["band"]) == ("good", "decline")
    assert "A label can contradict its band" in str(stored)
    assert RuleSet.from_dict(tidy(stored)[0].to_dict()) == stored
    assert (stored.labels_ignore_bands, between.labels_ignore_bands) == (True, False)


def test_features_keep_their_arithmetic():
    [found] = answers(loans(format=2), [APPLICANT | {"amount": 5000, "income": 0}])
    assert found["score"] == 600
    columns, features = (
        [{"name": name, "type": "number"} for name in "ab"],
        [{"name": "f", "op": "difference", "of": ["a", "b"]}],
    )
    fields = {"columns": columns, "features": features, "rules": numbered(("bad", 9, when("f", ">", 0.4)))}
    assert [labels(credit(format=format, **fields), [{"a": 1.1, "b": 0.7}]) for format in (2, 3)] == [["bad"], ["good"]]


@pytest.mark.parametrize(
    ("gaps", "tested", "missing"),
    [
        ([], ["age"], "refuse"),
        (["age"], ["age"], "pass"),
        (["age"], ["age", "income"], "refuse"),
        (["income"], ["amount / income"], "pass"),
    ],
)
def test_an_override_passes_a_missing_value_only_where_training_had_gaps(gaps, tested, missing):
    columns = [column | {"had_missing": column["name"] in gaps} for column in loans_json()["columns"]]
    override = {"id": "k1", "label": "bad", "conditions": [when(name, "<=", 17) for name in tested]}
    assert loans(format=2, columns=columns, overrides=[override]).overrides[0].missing == missing
