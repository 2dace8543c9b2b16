"""Jobs that start from a stored model."""

import secrets

import pandas as pd
import pytest

from tests.engine.rules.samples import when
from tests.engine.training.datasets import loans
from tests.harness.api import answer, refusal

ONCE = {"evaluation": {"kind": "holdout", "repeats": 1}}


def upload(api, rows):
    return api.upload(pd.DataFrame(loans(rows)).to_csv(index=False).encode(), "loans.csv")


@pytest.fixture(scope="module")
def data(api):
    return upload(api, 1200)


def first_model(api, data):
    return api.model_of(api.submit(data, ONCE, "risk", exclude=["income"], cutoff={"share": 0.2}))


def test_an_edit_is_refitted_in_one_request_even_after_its_parent_is_deleted(api, data):
    parent = first_model(api, data)
    own = {"id": "own", "label": "bad", "weight": 9.0, "conditions": [when("months", ">", 44)]}
    *kept, dropped = parent["rule_set"]["rules"]
    edit = api.import_model({**parent["rule_set"], "rules": [*kept, own]}, parent_id=parent["id"])
    assert api.delete(f"/v1/models/{parent['id']}").is_success

    asked = {"start_from": edit["id"], "locked": "all", "params": {"max_rules": len(kept) + 1}}
    model = api.model_of(api.submit(data, ONCE, "risk", **asked))
    weights = {rule["id"]: rule["weight"] for rule in model["rule_set"]["rules"]}
    assert weights.keys() == {rule["id"] for rule in edit["rule_set"]["rules"]} == set(model["changes"]["kept"])
    assert weights["own"] < 2
    assert model["evaluation"]["auc"]["mean"] > 0.6
    assert "flattered" in {warning["code"] for warning in model["warnings"]}
    assert (model["request"]["exclude"], model["decision"]["cutoff"]) == (["income"], {"share": 0.2})

    grown = api.model_of(api.submit(data, ONCE, "risk", start_from=model["id"], exclude=[], params={"max_rules": 9}))
    added = {rule["id"] for rule in grown["rule_set"]["rules"]} - weights.keys()
    assert added
    assert dropped["id"] not in added


def test_an_alias_is_pinned_and_its_model_is_held_until_the_job_ends(api, data):
    start, other, alias = first_model(api, data), api.import_model(), f"a{secrets.token_hex(4)}"
    assert api.put(f"/v1/aliases/{alias}", json={"model_id": start["id"]}).is_success
    slow = {"evaluation": {"kind": "holdout", "repeats": 50}, "params": {"population": 200, "generations": 200}}
    body = {"dataset_id": data["id"], "target": "risk", "start_from": alias, **slow}
    key = {"Idempotency-Key": alias}
    job = answer(api.post("/v1/jobs", json=body, headers=key), 202)
    try:
        assert api.put(f"/v1/aliases/{alias}", json={"model_id": other["id"], "force": True}).is_success
        assert job["id"] in refusal(api.delete(f"/v1/models/{start['id']}"), 409)
        assert api.post("/v1/jobs", json=body, headers=key).json()["id"] == job["id"]
        assert job["against_id"] == start["id"]
    finally:
        api.post(f"/v1/jobs/{job['id']}/cancel")
    assert api.delete(f"/v1/models/{start['id']}").is_success


def test_a_start_that_does_not_fit_is_refused_at_once(api, data):
    def post(start):
        return api.post("/v1/jobs", json={"dataset_id": data["id"], "target": "risk", "start_from": start})

    assert "no value 'yacht'" in refusal(
        post([{"label": "bad", "conditions": [when("purpose", "in", ["yacht"])]}]), 422
    )
    assert "start_from[0].conditions" in refusal(post([{"label": "bad"}]), 422)
    refusal(post("no-such-alias"), 404)


def test_an_edit_keeps_the_protected_columns_and_the_group(api):
    table = pd.DataFrame(loans(600)).assign(sex=["f", "m"] * 300, branch=[at % 40 for at in range(600)])
    data = api.upload(table.to_csv(index=False).encode(), "people.csv")
    parent = api.model_of(api.submit(data, ONCE, "risk", protected=["sex"], group="branch", favourable="bad"))
    rule_set = parent["rule_set"]
    edit = api.import_model({**rule_set, "rules": rule_set["rules"][:1]}, parent_id=parent["id"])
    asked = {"kind": "evaluate", "model": edit["id"], "dataset_id": data["id"], "by": "sex"}
    job = api.wait(answer(api.post("/v1/jobs", json=asked), 202))
    result = answer(api.get(f"/v1/jobs/{job['id']}/result"))
    assert (result["group"], result["fairness"]["favourable"]) == ("branch", "bad")

    on_sex = {"id": "own", "label": "bad", "weight": 1.0, "conditions": [when("sex", "in", ["f"])]}
    columns = [*rule_set["columns"], {"name": "sex", "type": "category", "values": ["f", "m"]}]
    barred = {"rule_set": {**rule_set, "columns": columns, "rules": [on_sex]}, "parent_id": edit["id"]}
    assert "tests 'sex', which is protected" in refusal(api.post("/v1/models", json=barred), 422)
