import pytest

from evorules.rules.rule_set import RuleSet
from evorules_store.queries import models
from tests.harness.api import RULE_SET, answer, refusal
from tests.harness.processes import wait_until
from tests.store.rows import write

RECORD = {"months": 30, "purpose": "car"}


def with_condition(**condition):
    [rule] = RULE_SET["rules"]
    return {**RULE_SET, "rules": [{**rule, "conditions": [*rule["conditions"], condition]}]}


@pytest.fixture(scope="module")
def model(api):
    return api.import_model()


def test_an_imported_rule_set_is_stored_as_it_came(api, model):
    assert model["rule_set"] == RULE_SET
    assert "IF months > 24 AND purpose in {car, study, missing} THEN bad +1.2" in model["text"]
    assert answer(api.get(f"/v1/models/{model['id']}")) == model


def test_an_edit_names_its_parent_but_has_none_of_its_figures(api, penguins):
    parent = api.model_of(api.submit(penguins, evaluation={"kind": "cv", "folds": 2}))
    edited = {**parent["rule_set"], "rules": parent["rule_set"]["rules"][1:]}
    child = api.import_model(edited, parent_id=parent["id"])
    assert (child["parent_id"], child["rule_set"]["rules"]) == (parent["id"], edited["rules"])
    assert child["text"] == str(RuleSet.from_dict(child["rule_set"]))  # without its parent's counts
    assert (child["evaluation"], child["coverage"], child["history"]) == (None, None, [])


def test_an_edit_is_a_new_model_that_leaves_its_parent_as_it_was_and_outlives_it(api):
    parent = api.import_model()
    child = api.import_model(with_condition(column="months", op="<=", value=28), parent_id=parent["id"])
    assert [api.predict(each["id"], RECORD)["predictions"][0]["label"] for each in (parent, child)] == ["bad", "good"]
    assert answer(api.get(f"/v1/models/{parent['id']}")) == parent
    assert api.delete(f"/v1/models/{parent['id']}").status_code == 204
    assert answer(api.get(f"/v1/models/{child['id']}")) == {**child, "parent_id": None}


def test_dropping_the_last_rule_leaves_a_model_that_needs_no_column(api, model):
    child = api.import_model({**RULE_SET, "rules": []}, parent_id=model["id"])
    assert child["rule_set"]["columns"] == []
    [prediction] = api.predict(child["id"], {})["predictions"]
    assert (prediction["label"], prediction["decided_by"]) == ("good", "default")


def test_a_needless_condition_is_dropped_with_a_warning(api):
    model = api.import_model(with_condition(column="months", op=">", value=10))
    assert model["rule_set"] == RULE_SET
    assert [warning["code"] for warning in model["warnings"]] == ["needless_condition"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"rule_set": with_condition(column="months", op="<=", value=10)}, 422, "never match"),
        ({"rule_set": with_condition(column="age", op=">", value=10)}, 422, "rule r1, condition 3"),
        ({"rule_set": {**RULE_SET, "rules": RULE_SET["rules"] * 1001}}, 422, "EVORULES_MAX_RULES"),
        ({"rule_set": {**RULE_SET, "labels": [*map(str, range(101))]}}, 422, "EVORULES_MAX_LABELS"),
        (
            {"rule_set": with_condition(column="months", op=">", value="9")},
            422,
            "conditions[2].value: must be a number",
        ),
        ({"rule_set": with_condition(column="purpose", op="in", value=["cra"])}, 422, "'cra' is not among the values"),
        ({"rule_set": [1]}, 422, "rule_set"),
        ({"rule_set": RULE_SET, "parent_id": "mdl_none"}, 404, "mdl_none"),
        (RULE_SET, 422, "format: is not a known field"),
    ],
)
def test_a_bad_rule_set_is_refused_with_its_cause(api, body, status, cause):
    assert cause in refusal(api.post("/v1/models", json=body), status)


def test_a_prediction_shows_its_working(api, model):
    result = api.predict(model["id"], {"months": "36", "purpose": None, "other": 1}, {"months": 36, "purpose": "boat"})
    first, second = result["predictions"]
    assert (first["label"], first["scores"], first["rules"]) == ("bad", {"good": 0.9, "bad": 1.2}, ["r1"])
    assert first["probabilities"]["bad"] == pytest.approx(0.574, abs=1e-3)
    assert (second["label"], second["rules"]) == ("good", [])
    assert [(each["code"], each["column"]) for each in result["warnings"]] == [("unseen_category", "purpose")]
    assert result["model_id"] == model["id"]


def test_a_call_may_have_no_records_or_as_many_as_the_limit(api, model):
    assert api.predict(model["id"])["predictions"] == []
    assert len(api.predict(model["id"], *[RECORD] * 10_000)["predictions"]) == 10_000


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"records": [RECORD, {"month": 3, "purpose": "car"}]}, "records[1] lacks 'months'"),
        ({"records": [{**RECORD, "months": "long"}]}, "column 'months'"),
        ({"records": [{**RECORD, "purpose": ["car"]}]}, "column 'purpose'"),
        ({"records": [RECORD, 3]}, "records[1]"),
        ({"records": RECORD}, "records"),
        ({"records": [RECORD], "explain": True}, "explain"),
        ([RECORD], '{"records"'),
        ({"records": [RECORD] * 10_001}, "EVORULES_MAX_PREDICT_RECORDS"),
    ],
)
def test_bad_records_are_refused_with_their_place(api, model, body, cause):
    assert cause in refusal(api.post(f"/v1/models/{model['id']}/predict", json=body), 422)


def test_a_deleted_model_stops_answering_in_every_process(api, shared_site):
    def predict(model):
        return api.post(f"/v1/models/{model['id']}/predict", json={"records": [RECORD]})

    here, elsewhere = api.import_model(), api.import_model()
    assert predict(here).is_success
    assert predict(elsewhere).is_success
    assert api.delete(f"/v1/models/{here['id']}").status_code == 204
    refusal(predict(here), 404)
    write(shared_site.database, models.delete, elsewhere["id"])
    wait_until(lambda: predict(elsewhere).status_code == 404, 10)
