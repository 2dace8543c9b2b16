import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evorules.exports.formats import export
from tests.engine.exports.answers import AWKWARD_CATEGORIES, answers, banding, labels, largest, load, naming
from tests.engine.rules.samples import credit, one_test
from tests.engine.strategies import POLICIES, cases


@given(st.booleans().flatmap(lambda as_text: cases(as_text=as_text)))
def test_labels_rules_and_probabilities_are_those_of_the_api(case):
    rule_set, records = case
    module = load(rule_set)
    for record, answer in zip(records, answers(rule_set, records), strict=True):
        assert module.predict(record) == answer["label"]
        assert [rule[0] for rule in module.matching_rules(record)] == answer["rules"]
        if rule_set.policy == "weighted":
            assert module.probabilities(record) == pytest.approx(answer["probabilities"])


@pytest.mark.parametrize("policy", POLICIES)
def test_the_largest_rule_set_runs(policy):
    rule_set, records = largest(policy)
    assert list(map(load(rule_set).predict, records)) == labels(rule_set, records)


@pytest.mark.parametrize(("fields", "cells"), AWKWARD_CATEGORIES)
def test_categories_are_read_as_the_api_reads_them(fields, cells):
    rule_set, records = naming(fields), [{"c": cell} for cell in [*cells, 2, 2.0, True]]
    assert list(map(load(rule_set).predict, records)) == labels(rule_set, records)


def test_numbers_are_read_in_the_notation_of_the_training_file():
    predict = load(banding(1000, decimal=",", thousands=".", missing_markers=["-999"])).predict
    assert [predict({"x": cell}) for cell in ("1.234,5 €", "1.234", 1.234, -999)] == ["high", "high", "low", "missing"]


def test_it_refuses_what_the_api_refuses():
    predict = load(credit()).predict
    with pytest.raises(ValueError, match="lacks 'purpose'"):
        predict({"months": 1})
    with pytest.raises(ValueError, match="Column 'months': 'twelve' is not a number"):
        predict({"months": "twelve", "purpose": "tv"})


@pytest.mark.parametrize("name", ["prediction", "a\0", "coding: latin-1 é", "\\N{x}", "\x0c\x85"])
def test_any_name_stays_text(name):
    assert load(one_test({"name": name, "type": "number"}, ">", 0)).predict({name: 1}) == "yes"


def test_it_runs_with_no_packages_installed(tmp_path):
    (tmp_path / "model.py").write_text(export(credit(), "python").content, "utf-8")
    program = "import model; print(model.predict({'months': 30, 'purpose': 'Car'}))"
    found = subprocess.run([sys.executable, "-SE", "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (found.stdout, found.stderr) == ("bad\n", "")
