"""Choosing a decision through the API."""

import pytest

from tests.harness.api import answer, refusal
from tests.service.ui.steps import loans_csv

MINORS = {"id": "k1", "label": "bad", "conditions": [{"column": "age", "op": "<=", "value": 17}]}
KEPT = ("name", "coverage", "lift", "history", "request", "dataset_id", "dataset_hash")


def derive(api, model, **fields):
    return api.post(f"/v1/models/{model['id']}/derive", json=fields)


@pytest.fixture(scope="module")
def loans(api):
    return api.upload(loans_csv() + b"\n12,car,2000,", "loans.csv")  # a row without a label, for its warning


@pytest.fixture(scope="module")
def trained(api, loans):
    return api.model_of(api.submit(loans, {"evaluation": {"kind": "cv", "folds": 2}}, target="risk", name="Loans"))


def test_a_derived_model_has_its_own_figures_and_outlives_its_parent(api, loans, trained):
    parent = answer(derive(api, trained), 201)
    response = derive(api, parent, cutoff={"probability": 0.02})
    child = answer(response, 201)
    assert [child[name] for name in KEPT] == [trained[name] for name in KEPT]
    assert (child["name"], child["job_id"]) == ("Loans", None)
    assert [warning["code"] for warning in child["warnings"]] == ["unlabelled_rows", "label_never_given"]
    assert child["evaluation"]["by_label"]["bad"]["sensitivity"] == 1
    assert child["evaluation"]["auc"] == trained["evaluation"]["auc"]
    assert api.delete(f"/v1/models/{parent['id']}").status_code == 204
    assert answer(api.get(response.headers["location"])) == {**child, "parent_id": None}
    undone = answer(derive(api, child, cutoff=None, name=None), 201)
    assert (undone["name"], undone["evaluation"]) == (None, trained["evaluation"])

    job = api.wait(
        answer(api.post("/v1/jobs", json={"kind": "evaluate", "model": child["id"], "dataset_id": loans["id"]}), 202)
    )
    drift = answer(api.get(f"/v1/jobs/{job['id']}/result"))["drift"]
    assert drift["predicted"]["bad"] == {"training": 1, "now": 1, "change": 0, "drifted": False}


def test_an_import_with_other_costs_and_wording_is_derived_too(api, trained):
    first, *rest = trained["rule_set"]["rules"]
    edited = {**trained["rule_set"], "costs": {"bad": 7}, "rules": [{**first, "reason": "Long"}, *rest]}
    imported = api.import_model(edited, parent_id=trained["id"])
    derived = answer(derive(api, trained, cutoff={"costs": {"bad": 7}}), 201)
    assert imported["evaluation"] == derived["evaluation"] != trained["evaluation"]
    assert imported["decision"] == derived["decision"] == {"cutoff": {"costs": {"bad": 7}}, "scale": None}


def test_a_checklist_has_its_table_of_risks(api, loans):
    model = api.model_of(
        api.submit(loans, {"params": {"max_points": 3}, "evaluation": {"kind": "none"}}, target="risk")
    )
    [given] = api.predict(model["id"], {"months": 48, "purpose": "car", "income": 2000})["predictions"]
    assert model["risks"][f"{given['score']:g}"] == pytest.approx(given["probabilities"]["bad"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"cutoff": {"share": 0.1, "recall": 0.5}}, "just one of"),
        ({"cutoff": {"share": 0.1}}, "cutoff.share: A share is solved on the scores of the training rows"),
        ({"scale": {"points": 9000, "double": 1}}, "too many times"),
        ({"overrides": [MINORS]}, "'age', which no rule uses"),
        ({"overrides": [MINORS], "columns": [{"name": "months", "type": "date"}]}, "reads 'months' as a number"),
        ({"wording": {"r99": {"code": "X"}}}, "no rule 'r99'"),
        ({"name": "a\nb"}, "name"),
    ],
)
def test_what_cannot_be_derived_is_refused(api, fields, message):
    assert message in refusal(derive(api, api.import_model(), **fields), 422)
