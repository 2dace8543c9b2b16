"""`evaluate` jobs, through the real worker."""

import pytest

from tests.harness.api import ENDLESS, PENGUINS, RULE_SET, answer, refusal

LOANS = b"""months,purpose,branch,risk
36,car,north,bad
30,study,north,good
28,car,north,good
12,car,south,good
48,tv,south,bad
40,car,south,bad
"""


def with_threshold(months):
    [rule] = RULE_SET["rules"]
    longer, purpose = rule["conditions"]
    return {**RULE_SET, "rules": [{**rule, "conditions": [{**longer, "value": months}, purpose]}]}


def submit(api, dataset, **fields):
    return api.post("/v1/jobs", json={"kind": "evaluate", "dataset_id": dataset["id"], **fields})


def evaluate(api, dataset, **fields):
    job = api.wait(answer(submit(api, dataset, **fields), 202))
    assert job["status"] == "succeeded", job
    return job, answer(api.get(f"/v1/jobs/{job['id']}/result"))


@pytest.fixture(scope="module")
def loans(api):
    return api.upload(LOANS, "loans.csv")


@pytest.fixture(scope="module")
def model(api):
    return api.import_model()["id"]


def test_a_model_and_each_rule_are_measured_by_segment(api, loans, model):
    _, result = evaluate(api, loans, model=model, by="branch")
    assert result["evaluation"]["accuracy"]["mean"] == pytest.approx(3 / 6)
    [rule] = result["rules"]
    assert (rule["matched"], rule["correct"], rule["precision"]) == (4, 2, 0.5)
    assert rule["precision_interval"] == pytest.approx({"low": 0.150, "high": 0.850}, abs=1e-3)
    assert {each["value"]: each["predicted"]["bad"] for each in result["segments"]} == {"north": 1, "south": 1 / 3}
    assert result["drift"] is None


def test_an_edit_is_compared_with_its_parent_alike_before_and_after_it_is_stored(api, loans, model):
    draft, unsaved = evaluate(api, loans, rule_set=with_threshold(32), against=model)
    edit = api.import_model(with_threshold(32), parent_id=model)["id"]
    job, result = evaluate(api, loans, model=edit, against=model)
    assert (draft["model_id"], job["model_id"], job["against_id"]) == (None, edit, model)
    assert result == unsaved
    against = result["against"]
    assert (against["changed"], against["better"], against["worse"]) == (2, 2, 0)
    assert [row["row"] for row in against["rows"]] == [3, 4]
    assert [change["change"] for change in against["rules"]] == ["changed"]


def test_drift_needs_neither_labels_nor_the_training_rows(api):
    training = api.upload()
    model = api.model_of(api.submit(training))["id"]
    _, same = evaluate(api, training, model=model)
    assert {shift["change"] for shift in same["drift"]["rules"].values()} == {0}
    assert api.delete(f"/v1/datasets/{training['id']}").status_code == 204
    header, *lines = PENGUINS.splitlines()
    gentoos = b"\n".join(line.partition(b",")[2] for line in (header, *lines) if not line.startswith((b"Ade", b"Chi")))
    job, result = evaluate(api, api.upload(gentoos), model=model)
    assert result["evaluation"] is None
    assert result["drift"]["predicted"]["Gentoo"]["drifted"]
    assert {"drift", "no_labels"} <= {warning["code"] for warning in job["warnings"]}


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"by": "brunch"}, 422, "'branch'"),
        ({"against": "nobody"}, 404, "'nobody'"),
        ({"rule_set": RULE_SET}, 422, "either"),
        ({"model": None}, 422, "either"),
        ({"model": None, "rule_set": with_threshold("long")}, 422, "condition"),
        ({"model": None, "rule_set": {**RULE_SET, "rules": RULE_SET["rules"] * 1001}}, 422, "EVORULES_MAX_RULES"),
    ],
)
def test_what_can_be_refused_is_refused_at_once(api, loans, model, fields, status, cause):
    assert cause in refusal(submit(api, loans, **{"model": model, **fields}), status)


def test_a_waiting_job_keeps_the_models_that_its_aliases_named_when_it_was_submitted(api, penguins, loans):
    ours, theirs, later = (api.import_model(with_threshold(months))["id"] for months in (32, 24, 100))
    answer(api.put("/v1/aliases/moving", json={"model_id": theirs}))
    blocker = api.submit(penguins, ENDLESS)
    try:
        job = answer(submit(api, loans, model=ours, against="moving"), 202)
        answer(api.put("/v1/aliases/moving", json={"model_id": later}))
        for used in (ours, theirs):
            assert job["id"] in refusal(api.delete(f"/v1/models/{used}"), 409)
    finally:
        api.post(f"/v1/jobs/{blocker['id']}/cancel")
    assert api.wait(job)["against_id"] == theirs
    assert answer(api.get(f"/v1/jobs/{job['id']}/result"))["against"]["changed"] == 2
