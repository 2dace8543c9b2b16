"""The card, and rules as text, through the API."""

import csv

import pandas as pd
import pytest

from tests.engine.training.datasets import loans
from tests.harness.api import answer, refusal
from tests.harness.fixtures import on_sqlite

pytestmark = on_sqlite


@pytest.fixture(scope="module")
def dataset(api):
    return api.upload(pd.DataFrame(loans()).to_csv(index=False).encode(), "loans.csv")


@pytest.fixture(scope="module")
def model(api, dataset):
    request = {
        "scale": {},
        "exclude": ["income"],
        "overrides": "IF months < 7 THEN good",
        "evaluation": {"kind": "none"},
    }
    return api.model_of(api.submit(dataset, request, target="risk"))


def typed(api, text, **fields):
    return api.post("/v1/models", json={"text": text, **fields})


def test_a_models_text_reads_back_with_its_card(api, model):
    again = answer(typed(api, model["text"], parent_id=model["id"]), 201)
    assert (again["rule_set"], again["card"]) == (model["rule_set"], model["card"])
    assert [sum(own["rows"] for own in column["ranges"]) for column in model["card"]["columns"]] == [1500, 1500]


def test_an_edit_may_use_any_column_of_the_training_dataset_and_keeps_the_counts_that_still_hold(api, model):
    edit = answer(typed(api, model["text"] + "\nIF income < 16000 THEN bad -30", parent_id=model["id"]), 201)
    rows = {column["name"]: column["ranges"][0]["rows"] for column in edit["card"]["columns"]}
    assert (rows["income"], rows["months"]) == (None, model["card"]["columns"][0]["ranges"][0]["rows"])


def test_lines_and_a_dataset_make_a_model(api, dataset):
    made = answer(typed(api, "if months >= 30 and purpose = TV then bad +2", dataset_id=dataset["id"]), 201)
    found = api.predict(made["id"], {"months": 30, "purpose": "tv"}, {"months": None, "purpose": "tv"})
    assert [each["score"] for each in found["predictions"]] == [2, 0]


def test_an_override_may_name_a_column_that_no_rule_uses(api, model):
    body = {"overrides": ["IF income / months < 100 THEN bad"]}
    derived = answer(api.post(f"/v1/models/{model['id']}/derive", json=body), 201)
    [found] = api.predict(derived["id"], {"months": 10, "purpose": "car", "income": 900})["predictions"]
    assert (found["label"], found["decided_by"]) == ("bad", "override")


def test_a_mistake_is_refused_with_its_place(api, model, dataset):
    assert "Line 2, character 4" in refusal(typed(api, "\nIF month > 1 THEN bad -1", parent_id=model["id"]), 422)
    assert "parent_id" in refusal(typed(api, "IF months > 1 THEN bad -1"), 422)
    job = {"dataset_id": dataset["id"], "target": "risk", "start_from": "IF months > THEN bad"}
    assert "start_from: Line 1, character 13" in refusal(api.post("/v1/jobs", json=job), 422)


def test_the_card_is_exported_as_csv(api, model):
    response = api.get(f"/v1/models/{model['id']}/export", params={"format": "card"})
    first = model["card"]["columns"][0]["ranges"][0]
    assert response.headers["content-type"].startswith("text/csv")
    row = list(csv.reader(response.text.splitlines()))[2]
    assert row[:4] == ["months", first["text"], str(first["points"]), str(first["rows"])]
