"""Each export, a score job and the scorer on whole columns give the API's outputs, row for row."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

from evorules.errors import InputError
from evorules.exports.formats import export
from evorules.scoring.batches import Scoring
from evorules.scoring.findings import refusals
from evorules.scoring.lowering import lower
from evorules.scoring.records import RecordScorer
from evorules.tables.frames import columns_as
from evorules.tables.reading import read_dataset
from tests.engine.exports.answers import answers, largest
from tests.engine.rules.samples import credit, loans, numbered, when
from tests.engine.scoring.strategies import decided_cases
from tests.engine.strategies import POLICIES

SQL_TYPES = {"number": "DOUBLE PRECISION", "category": "TEXT", "date": "TIMESTAMP"}
REASONS = ["reason_1", "reason_2", "reason_3", "reason_4"]


def all_outputs(rule_set):
    has = {"probability": rule_set.weighted, "score": rule_set.scale, "band": rule_set.bands}
    return ["prediction", *filter(has.get, has), "reasons"]


def expected(rule_set, records):
    """By column, as an export names them."""
    rows = []
    for answer in answers(rule_set, records):
        if answer is None:
            rows.append(dict.fromkeys([*all_outputs(rule_set)[:-1], *REASONS]))
            continue
        share = (answer["probabilities"] or {}).get(rule_set.label_of_interest or answer["label"])
        row = {"prediction": answer["label"], "probability": share, "score": answer["score"], "band": answer["band"]}
        codes = [factor["code"] or factor["column"] or factor["rule"] for factor in answer["factors"]] + [None] * 4
        row = {name: value for name, value in row.items() if value is not None}
        row |= {} if share is None else {"probability": pytest.approx(share, rel=1e-9)}
        rows.append(row | dict(zip(REASONS, codes, strict=False)))
    return rows


def assert_sql_agrees(engine, rule_set, records):
    types = {spec.name: SQL_TYPES[spec.type] for spec in rule_set.columns}
    engine.load(types, [[record[name] for name in types] for record in records])
    cursor = engine.connection.execute(export(rule_set, "sql", engine.dialect, outputs=all_outputs(rule_set)).content)
    names = [column[0] for column in cursor.description][len(types) :]
    assert [dict(zip(names, row[len(types) :], strict=True)) for row in cursor.fetchall()] == expected(
        rule_set, records
    )


@settings(max_examples=50)
@given(decided_cases())
def test_sql(engine, case):
    assert_sql_agrees(engine, *case)


@pytest.mark.parametrize("policy", POLICIES)
def test_the_largest_rule_set_has_its_reasons_in_sql(engine, policy):
    assert_sql_agrees(engine, *largest(policy))


@settings(max_examples=40)
@given(decided_cases())
def test_pmml(evaluator, case):
    rule_set, records = case
    model = evaluator.load(rule_set, all_outputs(rule_set))
    names = [*all_outputs(rule_set), *REASONS]
    for record, wanted in zip(records, expected(rule_set, records), strict=True):
        if wanted["prediction"] is None:
            with pytest.raises(Exception, match=r"MissingValueException|cannot accept missing value|defaultScore"):
                model.evaluate(record)
        else:
            assert {name: value for name, value in model.evaluate(record).items() if name in names} == wanted


@given(decided_cases())
def test_python_and_whole_columns(case):
    rule_set, records = case
    module = {}
    exec(export(rule_set, "python").content.encode(), module)
    columns = columns_as(pd.DataFrame(records, dtype=object), rule_set.used_columns)
    explained, wanted = RecordScorer(rule_set).explain(columns, len(records)), answers(rule_set, records)
    refused = sum((rows for _, rows in refusals(lower(rule_set), columns)), np.zeros(len(records)))
    assert [None if is_refused else each for each, is_refused in zip(explained, refused, strict=True)] == wanted
    for record, answer in zip(records, wanted, strict=True):
        if answer is None:
            with pytest.raises(ValueError, match="so there is no answer"):
                module["predict"](record)
            continue
        found, shares = module["explain"](record), answer["probabilities"]
        assert found == answer | {"probabilities": pytest.approx(shares), "scores": pytest.approx(answer["scores"])}


def scored(rule_set, data, outputs=None):
    scoring = Scoring(rule_set, data, "new.csv", read_dataset(data, "new.csv").profile, outputs=outputs)
    return list(csv.DictReader(io.StringIO(b"".join(scoring.chunks()).decode()))), scoring.warnings


def test_a_score_job_gives_all_that_a_model_with_points_has_or_what_is_asked_for():
    data = b"age,amount,income,purpose\n50,85,10,tv\n17,1,10,car\n,1,10,car\n"
    rows, warnings = scored(loans(), data)
    assert list(rows[0])[4:12] == ["prediction", "probability", "score", "band", *REASONS]
    assert [[row[name] for name in ("prediction", "score", "band", *REASONS[:3])] for row in rows] == [
        ["bad", "510", "decline", "D4", "purpose", ""],
        ["bad", "600", "decline", "k1", "age", ""],
        ["", "", "", "", "", ""],
    ]
    assert rows[2]["error"] == "Row 4, column 'age': it is missing, and the override k1 needs it, so there is no answer"
    assert float(rows[1]["probability"]) == pytest.approx(1 / 51)
    assert [(each.code, each.column) for each in warnings] == [("refused_rows", "age")]
    assert list(scored(loans(), data, ["score"])[0][0])[4:] == ["score", "error"]


def test_sql_gives_a_model_with_points_all_its_outputs_and_none_where_a_cell_is_unreadable(engine):
    engine.load(
        dict.fromkeys(("age", "amount", "income", "purpose"), "TEXT"),
        [("50", "85", "10", "tv"), ("old", "1", "1", "tv")],
    )
    names, [first, second] = engine.run(loans())
    assert names[4:] == ["prediction", "probability", "score", "band", *REASONS]
    assert (first[6:], second[4:]) == ((510, "decline", "D4", "purpose", None, None), (None,) * 8)


def test_a_ratio_of_whole_number_columns_is_no_integer_division(engine):
    types = dict.fromkeys(("age", "amount", "income"), "INTEGER") | {"purpose": "TEXT"}
    engine.load(types, [(30, 9, 2, "tv")])
    assert engine.run(loans())[1][0][6] == 570


@pytest.mark.parametrize("format", ["sql", "pmml"])
@pytest.mark.parametrize("output", ["probability", "score", "band"])
def test_an_output_that_the_model_does_not_have_is_refused(format, output):
    votes = credit(policy="majority", base=None, rules=numbered(("bad", None, when("months", ">", 1))))
    with pytest.raises(InputError, match=f"There is no {output}"):
        export(votes, format, outputs=[output])
