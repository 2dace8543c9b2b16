"""Files as people save them, through the real service: upload, train, predict and score."""

import csv
import io
import random

import pytest

from tests.engine.tables.samples import NAMES, loans, written
from tests.engine.tables.test_delimited import SAME, SKIPPED
from tests.engine.tables.test_formats import FILES
from tests.harness.api import answer, refusal
from tests.harness.fixtures import on_sqlite

ROWS = loans()
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
VARIANTS = {
    **{name: SAME[name] for name in ("German Excel", "tabs in UTF-16", "byte order mark", "empty rows", "gzip")},
    **{name: SAME[name] for name in ("currency", "missing as ?", "missing as NA", "missing as n/a", "missing as #N/A")},
    **{name: SKIPPED[name] for name in ("title", "total")},
    **{name: FILES[name] for name in ("xlsx", "parquet", "arff", "json", "jsonl")},
}


pytestmark = on_sqlite  # reading does not depend on the database


@pytest.fixture(scope="module")
def clean(api):
    return train(api, written(ROWS))


def upload(api, content, **fields):
    return api.upload(content.encode() if isinstance(content, str) else content, "table.csv", **fields)


def train(api, content, target="risk", **fields):
    return api.model_of(api.submit(upload(api, content), {"evaluation": {"kind": "none"}}, target, **fields))


def predictions(api, model, records=RECORDS):
    return [(found["label"], found["scores"]) for found in api.predict(model["id"], *records)["predictions"]]


def scored(api, model, content):
    job = {"kind": "score", "model": model["id"], "dataset_id": upload(api, content)["id"]}
    job = api.wait(answer(api.post("/v1/jobs", json=job), 202))
    assert job["status"] == "succeeded", job
    result = api.get(f"/v1/jobs/{job['id']}/result").content.decode("utf-8-sig")
    return [row["prediction"] for row in csv.DictReader(io.StringIO(result))]


def warned(resource, column):
    return {warning["code"]: warning["message"] for warning in resource["warnings"] if warning["column"] == column}


def used(model):
    return {column["name"] for column in model["rule_set"]["columns"]}


@pytest.mark.parametrize("kind", VARIANTS)
def test_a_file_trains_and_scores_like_the_clean_one(api, clean, kind):
    expected = predictions(api, clean)
    assert {label for label, _ in expected} == {"good", "bad"}
    assert predictions(api, train(api, VARIANTS[kind])) == expected
    assert scored(api, clean, VARIANTS[kind]) == [label for label, _ in expected]


def test_a_model_of_a_german_file_takes_values_in_either_notation(api, clean):
    model = train(api, SAME["German Excel"])
    for spell in (str, lambda number: str(number).replace(".", ",")):
        records = [{**record, "income": spell(record["income"])} for record in RECORDS]
        assert predictions(api, model, records) == predictions(api, clean)


def test_spellings_are_one_value_in_the_columns_and_in_the_target(api):
    rows = [
        ["Oslo", "yes"],
        ["Oslo", "yes"],
        ["OSLO ", "Yes"],
        ["oslo", "yes"],
        ["Bergen", "no"],
        ["Bergen", "no"],
    ] * 10
    model = train(api, written(rows, ["city", "buys"]), "buys")
    assert model["rule_set"]["labels"] == ["yes", "no"]
    assert "'OSLO', 'oslo' as 'Oslo'" in warned(model, "city")["merged_spellings"]
    assert "'Yes' as 'yes'" in warned(model, "buys")["merged_spellings"]
    found = predictions(api, model, [{"city": "OsLo"}, {"city": " bergen"}])
    assert [label for label, _ in found] == ["yes", "no"]


def test_genotypes_are_three_values(api):
    model = train(api, "gene,risk\n" + "AA,low\nAa,high\naa,low\n" * 20)
    found = predictions(api, model, [{"gene": gene} for gene in ("AA", "Aa", "aa")])
    assert [label for label, _ in found] == ["low", "high", "low"]


def test_one_word_among_numbers_is_named_with_its_row(api):
    cells = [at * 37 % 499 for at in range(500)]
    dataset = upload(api, written([[cell, "a"] for cell in [*cells[:9], "twelve", *cells[9:]]], ["x", "label"]))
    assert (dataset["columns"][0]["type"], dataset["columns"][0]["missing"]) == ("number", 1)
    assert "'twelve' in row 11" in warned(dataset, "x")["not_a_number"]


def test_codes_keep_their_zeros(api):
    model = train(api, "zip,risk\n" + "02139,bad\n10115,good\n94110,good\n" * 20)
    assert "02139" in model["rule_set"]["columns"][0]["values"]
    assert predictions(api, model, [{"zip": "02139"}])[0][0] == "bad"


def test_an_open_reading_of_commas_is_named_and_can_be_changed(api):
    content = 'x,label\n"1,234",a\n"2,345",b\n'
    dataset = upload(api, content)
    assert dataset["columns"][0]["min"] == 1234
    assert "read as 1234, and not" in warned(dataset, "x")["ambiguous_decimal"]
    changed = upload(api, content, decimal=",")
    assert (changed["columns"][0]["min"], changed["warnings"]) == (1.234, [])


def test_identifiers_dates_and_text_are_left_out_until_included(api):
    rows = [
        [1000 + 3 * at, f"2024-01-{1 + at % 28:02}", f"called about loan {at} today", at % 2, "ab"[at < 50]]
        for at in range(100)
    ]
    content = written(rows, ["customer_id", "opened", "note", "coin", "risk"])
    model = train(api, content)
    assert used(model) <= {"coin"}
    found = [list(warned(model, name)) for name in ("customer_id", "opened", "note")]
    assert found == [["identifier"], ["date"], ["free_text"]]
    assert "customer_id" in used(train(api, content, include=["customer_id"]))


def test_a_repeating_identifier_is_the_group_so_the_figures_are_not_flattered(api):
    rng = random.Random(0)
    customers = [[f"C{at}", rng.randrange(100), rng.randrange(100), rng.choice("ab")] for at in range(200)]
    rows = [[*customer, rng.random()] for customer in customers for _ in range(8)]
    model = train(api, written(rows, ["customer_id", "x", "y", "risk", "u"]), evaluation={"kind": "cv", "folds": 5})
    assert "as the group" in warned(model, "customer_id")["repeated_identifier"]
    assert "customer_id" not in used(model)
    assert model["evaluation"]["accuracy"]["mean"] < 0.6


def test_a_column_that_gives_the_label_away_is_used_and_named(api):
    model = train(api, written([[*row, row[-1] == "bad"] for row in loans(300)], [*NAMES, "written_off"]))
    assert "written_off" in used(model)
    assert warned(model, "written_off")


def test_rows_without_a_label_are_left_out_and_counted(api, clean):
    model = train(api, written(ROWS + [[30, 100.5 + at, "Oslo", "10115", "?" * (at % 2)] for at in range(7)]))
    assert predictions(api, model) == predictions(api, clean)
    assert any("7 " in text for text in warned(model, "risk").values())


def test_a_category_is_still_one_where_the_file_to_score_holds_only_numbers(api):
    model = train(api, "grade,risk\n" + "1,good\n2,bad\nX,good\n" * 20)
    assert scored(api, model, "grade,n\n1,5\n2,6\n2,7\n") == ["good", "bad", "bad"]


def test_the_time_evaluation_asks_which_part_of_a_date_is_the_day(api):
    content = written([[f"{1 + at % 12}/{1 + at // 12}/2024", *row] for at, row in enumerate(ROWS)], ["day", *NAMES])
    request = {"target": "risk", "evaluation": {"kind": "time", "column": "day"}}
    response = api.post("/v1/jobs", json={"dataset_id": upload(api, content)["id"], **request})
    assert "date_dmy" in refusal(response, 422)
    model = api.model_of(api.submit(upload(api, content, types='{"day": "date_dmy"}'), request, "risk"))
    assert model["evaluation"]["accuracy"]["mean"] > 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,x\n2,y,z\n3,x\n", "Row 3 has 3 cells"),
        (b"1,x\n2,y\n3,x\n", "no header row"),
        (b"a,a\n1,2\n", "Two columns are named 'a'"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7\n", "PDF"),
    ],
    ids=["long row", "no header", "one name twice", "only a header", "PDF"],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(api, content, cause):
    assert cause in refusal(api.post("/v1/datasets", files={"file": ("table.csv", content)}), 422)
