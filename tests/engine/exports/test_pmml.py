import math

import pytest
from hypothesis import given, settings

from evorules.errors import InputError
from evorules.exports.formats import export
from evorules.exports.pmml.elements import element, ref, typed, xml_text
from evorules.exports.pmml.reading import data_field, read_date
from evorules.names import Names
from evorules.tables.values.readers import read_each
from tests.engine.exports.answers import (
    AWKWARD_CATEGORIES,
    CLOCKS,
    ISO_DATES,
    NO_DATES,
    WHEN,
    answers,
    banding,
    labels,
    largest,
    naming,
    seconds,
)
from tests.engine.rules.samples import credit, one_test
from tests.engine.strategies import POLICIES, cases


@settings(max_examples=40)
@given(cases())
def test_labels_and_probabilities_are_those_of_the_api(evaluator, case):
    rule_set, records = case
    model = evaluator.load(rule_set)
    for record, answer in zip(records, answers(rule_set, records), strict=True):
        found = model.evaluate(record)
        shares = {label: found.pop(f"probability({label})") for label in answer["probabilities"] or ()}
        assert shares == pytest.approx(answer["probabilities"] or {})
        assert found.pop("prediction") == answer["label"]
        assert list(found.values()) == [answer["label"]]  # the model's own target


@settings(max_examples=20)
@given(cases())
def test_a_second_evaluator_agrees(pmml4s, case):
    assert pmml4s(*case) == labels(*case)


def test_constants_reach_both_evaluators_whole(evaluator, pmml4s):
    values = [">=3", "a&amp;b", "x]]>y", "cr\rlf\n.", "[🙂]"]
    rule_set, records = naming({"values": values}), [{"c": cell} for cell in [*values, ""]]
    assert evaluator.predict(rule_set, records) == pmml4s(rule_set, records) == labels(rule_set, records)


@pytest.mark.parametrize("policy", POLICIES)
def test_the_largest_rule_set_runs(evaluator, policy):
    rule_set, records = largest(policy)
    assert evaluator.predict(rule_set, records) == labels(rule_set, records)


@pytest.mark.parametrize(("fields", "cells"), AWKWARD_CATEGORIES)
def test_categories_are_read_as_the_api_reads_them(evaluator, fields, cells):
    rule_set, records = naming(fields), [{"c": cell} for cell in cells]
    assert evaluator.predict(rule_set, records) == labels(rule_set, records)


def test_a_category_may_come_as_a_number_or_a_boolean(evaluator):
    found = evaluator.predict(naming({"values": ["2", "TRUE"]}), [{"c": cell} for cell in (2, 2.0, True, 3)])
    assert found == ["value 0", "value 0", "value 1", "other"]


def test_a_number_may_come_as_text_or_as_a_marker(evaluator):
    rule_set = banding(0, missing_markers=["?", "-999"])
    records = [{"x": cell} for cell in (1, "1", "-0.0", -0.0, "", "?", "-999", -999, -999.0, math.nan, None)]
    assert evaluator.predict(rule_set, records) == labels(rule_set, records)


@pytest.mark.parametrize("cell", ["twelve", math.inf])
def test_what_is_no_number_is_an_error(evaluator, cell):
    with pytest.raises(Exception, match='"x" cannot accept'):
        evaluator.predict(banding(0), [{"x": cell}])


def date_reading(evaluator, spec):
    """A function that gives what a document reads from one cell."""
    reading = read_date(spec, Names([spec.name]))
    output = element("OutputField", ref(reading.name), name="seconds", feature="transformedValue", **typed("double"))
    model = element(
        "RegressionModel",
        element("MiningSchema", element("MiningField", name=spec.name)),
        element("Output", output),
        element("LocalTransformations", *reading.fields),
        element("RegressionTable", intercept="0"),
        functionName="regression",
    )
    parts = (element("Header"), element("DataDictionary", data_field(spec)), model)
    opened = evaluator.open(
        xml_text(element("PMML", *parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")).encode()
    )
    return lambda cell: opened.evaluate({spec.name: cell})["seconds"]


def test_a_date_is_the_time_as_written(evaluator):
    read = date_reading(evaluator, WHEN)
    assert list(map(read, ISO_DATES)) == seconds(ISO_DATES)
    for cell in NO_DATES:
        with pytest.raises(Exception, match=cell[:5]):
            read(cell)


@pytest.mark.parametrize(("spec", "cells"), CLOCKS)
def test_zones_and_counts_of_days_are_read_as_in_the_api(evaluator, spec, cells):
    for cell, expected in zip(cells, read_each(spec, cells), strict=True):
        if math.isinf(expected):
            with pytest.raises(Exception, match=cell):
                date_reading(evaluator, spec)(cell)
        else:
            assert date_reading(evaluator, spec)(cell) == expected


def test_the_schema_check_can_fail(evaluator):
    with pytest.raises(Exception, match="lastHit"):
        evaluator.validate(export(credit(), "pmml").content.replace("firstHit", "lastHit").encode())


@pytest.mark.parametrize(
    ("name", "message"), [("a\x01", "XML cannot hold the control character"), ("prediction", "named 'prediction'")]
)
def test_what_pmml_cannot_express_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        export(one_test({"name": name, "type": "number"}, "missing"), "pmml")
