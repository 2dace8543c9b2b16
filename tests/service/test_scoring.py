"""`score` jobs, through the real worker."""

import csv
import io

import pytest
import xlsxwriter

from evorules_store.files import CHUNK_BYTES
from tests.engine.tables.test_formats import workbook
from tests.harness.api import PENGUINS, answer, refusal

LOANS = b"who,months,purpose\n=1+1,36,car\nBo,12,boat\nCy,long,tv\nDi,30,\n"


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def submit(api, ref, dataset, **fields):
    return api.post("/v1/jobs", json={"kind": "score", "model": ref, "dataset_id": dataset["id"], **fields})


def score(api, ref, dataset):
    job = api.wait(answer(submit(api, ref, dataset), 202))
    assert job["status"] == "succeeded", job
    return job, api.get(f"/v1/jobs/{job['id']}/result")


@pytest.fixture(scope="module")
def loans(api):
    return api.upload(LOANS, "loans.csv")


def test_scores_are_the_rows_in_order_with_what_the_predict_route_says(api, penguins):
    model = api.model_of(api.submit(penguins))
    job, response = score(api, model["id"], penguins)
    assert (job["kind"], job["model_id"], job["progress"]) == ("score", model["id"], 1)
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert response.headers["content-disposition"] == f'attachment; filename="{job["id"]}.csv"'
    records, rows = rows_of(PENGUINS), rows_of(response.content)
    assert [{name: row[name] for name in records[0]} for row in rows] == records
    predictions = api.predict(model["id"], *records)["predictions"]
    assert [(row["prediction"], row["rules"].split()) for row in rows] == [
        (found["label"], found["rules"]) for found in predictions
    ]


def test_a_row_that_cannot_be_read_has_an_error_and_the_others_are_scored(api, loans):
    job, response = score(api, api.import_model()["id"], loans)
    rows = rows_of(response.content)
    assert [row["prediction"] for row in rows] == ["bad", "good", "", "bad"]
    assert job["summary"] == {"rows": 4, "scored": 3, "errors": 1, "labels": {"good": 1, "bad": 2}}
    assert [row["error"] for row in rows] == ["", "", "Row 4, column 'months': 'long' is not a number", ""]
    assert float(rows[0]["probability_bad"]) == pytest.approx(0.574, abs=1e-3)
    assert rows[0]["who"] == "'=1+1"
    assert {"unreadable_number", "unseen_category", "escaped_formula"} <= {each["code"] for each in job["warnings"]}


def test_what_can_be_refused_is_refused_at_once(api, loans, penguins):
    model = api.import_model()["id"]
    assert "'months', 'purpose'" in refusal(submit(api, model, penguins), 422)
    assert "'nobody'" in refusal(submit(api, "nobody", loans), 404)
    assert refusal(submit(api, model, loans, by="who"), 422).startswith("by: is not a known field")
    assert "train, score, evaluate" in refusal(submit(api, model, loans, kind=["score"]), 422)
    assert '"kind": "score"' in refusal(api.post("/v1/jobs", json={"model": model, "dataset_id": loans["id"]}), 422)
    assert "JSON object" in refusal(api.post("/v1/jobs", json=[1]), 422)


@pytest.mark.parametrize("kind", ["score", "evaluate"])
def test_a_job_carries_those_warnings_of_its_dataset_that_are_true_of_it(api, kind):
    rows = [["id", "months", "purpose"], *([at, 12 * (at % 4), "car"] for at in range(100))]
    dataset = api.upload(workbook(first=rows, second=rows + rows[1:]), "loans.xlsx")
    assert {"other_sheets", "identifier"} <= {each["code"] for each in dataset["warnings"]}
    job = api.wait(answer(submit(api, api.import_model()["id"], dataset, kind=kind), 202))
    carried = [each for each in job["warnings"] if each in dataset["warnings"]]
    assert [(each["code"], each["figures"]) for each in carried] == [("other_sheets", {"rows": 201})]


def test_a_job_that_scores_no_row_fails(api):
    dataset = api.upload(b"months,purpose\nlong,car\nshort,tv\n", "words.csv")
    job = api.wait(answer(submit(api, api.import_model()["id"], dataset), 202))
    assert job["status"] == "failed"
    assert job["error"].startswith("No row could be scored, of 2. 'months'")


def test_a_model_does_not_say_that_an_included_identifier_is_left_out(api):
    rows = "".join(f"{at},{at % 3},{'ab'[at < 20]}\n" for at in range(40))
    dataset = api.upload(f"id,x,y\n{rows}".encode(), "ids.csv")
    for include, warned in (([], True), (["id"], False)):
        model = api.model_of(api.submit(dataset, target="y", include=include))
        assert ("identifier" in [each["code"] for each in model["warnings"]]) == warned


def test_a_result_outlives_its_model_and_goes_with_its_dataset(api):
    model, dataset = api.import_model(), api.upload(LOANS)
    job, response = score(api, model["id"], dataset)
    assert api.delete(f"/v1/models/{model['id']}").status_code == 204
    assert api.get(response.url).content == response.content
    assert api.job(job)["model_id"] is None
    assert api.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert "deleted with its dataset" in refusal(api.get(response.url), 404)


def test_a_result_of_many_batches_and_chunks_comes_whole_and_in_order(api):
    lines = [f"{at},{at % 48},car" for at in range(200_000)]
    dataset = api.upload("\n".join(["id,months,purpose", *lines]).encode())
    _, response = score(api, api.import_model()["id"], dataset)
    assert int(response.headers["content-length"]) == len(response.content) > 2 * CHUNK_BYTES
    found = [line.rsplit(",", 4)[0] for line in response.text.splitlines()[1:]]
    assert found == [f"{line},{'bad' if at % 48 > 24 else 'good'}" for at, line in enumerate(lines)]
    assert api.delete(f"/v1/datasets/{dataset['id']}").status_code == 204


@pytest.mark.parametrize("kind", ["score", "evaluate"])
@pytest.mark.parametrize(
    ("trained_on", "cells", "codes"),
    [
        ("{}%", "0.12 0.8", "scale cannot be told"),
        ("0.{}", "12% 80%", "cannot be told whether 12% is 12 or 0.12"),
        ("{}%", "12 80", ["percent"]),
        ("{}%", "12% 80%", []),
        ("{}00", "1.200 8.000", ["ambiguous_decimal"]),
        ("{},5", "12,125 80,125", []),
    ],
)
def test_numbers_that_may_be_on_another_scale_than_in_training_are_doubted(api, kind, trained_on, cells, codes):
    rows = "".join(f"{trained_on.format(at)};{'high' if at > 50 else 'low'}\n" for at in range(10, 100))
    model = api.model_of(api.submit(api.upload(f"rate;y\n{rows}".encode(), "rates.csv"), target="y"))
    dataset = api.upload("rate;y\n{};low\n{};high\n".format(*cells.split()).encode(), "new.csv")
    response = submit(api, model["id"], dataset, kind=kind)
    if isinstance(codes, str):
        assert codes in str(answer(response, 422))
        return
    job = api.wait(answer(response, 202))
    assert job["status"] == "succeeded", job
    assert [warning["code"] for warning in job["warnings"] if warning["column"] == "rate"] == codes


def test_a_sheet_of_percentages_gives_the_same_answers_as_xlsx_and_as_csv(api):
    rows = [(at, "high" if at > 28 else "low") for at in [*range(1, 60)] * 2]
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["rate", *(at / 100 for at, _ in rows)], book.add_format({"num_format": "0%"}))
        sheet.write_column(0, 1, ["y", *(label for _, label in rows)])
    text = "rate,y\n" + "".join(f"{at}%,{label}\n" for at, label in rows)
    datasets = [api.upload(saved.getvalue(), "rates.xlsx"), api.upload(text.encode(), "rates.csv")]
    for trained_on, number in zip(datasets, (0.29, 29), strict=True):
        model = api.model_of(api.submit(trained_on, target="y"))["id"]
        called = api.predict(model, {"rate": "28%"}, {"rate": "29%"}, {"rate": number})["predictions"]
        assert [prediction["label"] for prediction in called] == ["low", "high", "high"]
        for dataset in datasets:
            lines = score(api, model, dataset)[1].text.splitlines()[1:]
            assert [line.split(",")[2] for line in lines] == [label for _, label in rows]
