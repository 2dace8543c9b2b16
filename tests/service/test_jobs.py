import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from evorules.tables.reading import read_dataset
from evorules.training.request import TrainingRequest
from evorules.training.run import train
from evorules_store.queries import datasets
from tests.harness.api import ENDLESS, PENGUINS, QUICK, answer, refusal
from tests.store.rows import add_result, write


def test_a_default_job_gives_the_model_that_the_library_gives(api, penguins):
    response = api.post("/v1/jobs", json={"dataset_id": penguins["id"], "target": "species"})
    job = answer(response, 202)
    assert (job["status"], job["attempt"], response.headers["Location"]) == ("queued", 0, f"/v1/jobs/{job['id']}")
    model, job = api.model_of(job), api.job(job)
    assert (job["progress"], job["attempt"], job["error"]) == (1, 1, None)

    local = train(read_dataset(PENGUINS, "penguins.csv"), TrainingRequest(target="species"))
    assert model["rule_set"] == local.rule_set.to_dict()
    assert model["text"] == str(local.rule_set)
    assert model["coverage"] == {rule: dict(counts) for rule, counts in local.rule_set.coverage.items()}
    assert model["evaluation"]["accuracy"] == dict(local.evaluation.accuracy)
    assert model["history"] == local.history
    assert (model["request"], model["dataset_hash"], model["job_id"]) == (job["request"], penguins["sha256"], job["id"])

    summary = next(item for item in api.items("models") if item["id"] == model["id"])
    assert (summary["method"], summary["accuracy"]) == ("weighted", local.evaluation.accuracy.mean)


def test_a_job_reads_the_file_as_the_upload_did_and_keeps_its_warnings(api):
    rows = "".join(f"{row % 4},{row % 7},{'ab'[row % 4 == 2]}\n" for row in range(80))
    dataset = api.upload(f"zip,,y\n{rows}".encode(), types='{"zip": "category"}')
    model = api.model_of(api.submit(dataset, target="y"))
    assert {column["name"]: column["type"] for column in model["rule_set"]["columns"]}["zip"] == "category"
    assert dataset["warnings"]
    assert all(model["warnings"].count(warning) == 1 for warning in dataset["warnings"])


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"target": "colour"}, 422, "'bill_length_mm'"),
        ({"target": None}, 422, "target"),
        ({"dataset_id": "ds_none"}, 404, "ds_none"),
        ({"method": "magic"}, 422, "weighted"),
        ({"params": {"max_rules": 10**9}}, 422, "max_rules"),
        ({"seed": 10**30}, 422, "seed"),
        ({"kind": "dream"}, 422, "kind"),
        ({"tagret": "sex"}, 422, "tagret"),
        ({"evaluation": {"kind": "cv", "folds": 1}}, 422, "folds"),
    ],
)
def test_a_bad_request_is_refused_at_once(api, penguins, fields, status, cause):
    before = len(api.items("jobs"))
    response = api.post("/v1/jobs", json={"dataset_id": penguins["id"], "target": "species", **fields})
    assert cause in refusal(response, status)
    assert len(api.items("jobs")) == before


def test_an_idempotency_key_gives_one_job_even_in_a_race(api, penguins):
    body = {"dataset_id": penguins["id"], "target": "species", **QUICK}
    headers = {"Idempotency-Key": secrets.token_hex()}
    with ThreadPoolExecutor(6) as pool:
        jobs = list(pool.map(lambda _: answer(api.post("/v1/jobs", json=body, headers=headers), 202), range(6)))
    assert len({job["id"] for job in jobs}) == 1
    assert answer(api.post("/v1/jobs", json={"seed": 0, **body}, headers=headers), 202)["id"] == jobs[0]["id"]
    assert "Idempotency-Key" in refusal(api.post("/v1/jobs", json={**body, "seed": 1}, headers=headers), 422)


def test_events_tell_of_folds_and_fitness_and_can_be_resumed(api, penguins):
    job = api.submit(penguins, params={"population": 20, "generations": 1000}, evaluation={"kind": "cv", "folds": 2})
    events = api.events(job)
    assert events[-1] == ("end", None, api.job(job))
    steps = [event for event in events if event[0] == "progress"]
    assert 10 < len(steps) < 510
    assert list(dict.fromkeys(data["fold"] for *_, data in steps)) == [1, 2, None]
    assert sorted(steps, key=lambda step: step[2]["progress"]) == steps
    assert {"generation", "best_fitness", "mean_fitness"} <= steps[0][2].keys()
    assert api.events(job, **{"Last-Event-ID": steps[-3][1]}) == [*steps[-2:], events[-1]]
    refusal(api.get("/v1/jobs/job_none/events"), 404)


def test_cancelling_frees_the_worker_and_the_dataset(api):
    dataset = api.upload()
    running = api.wait_for_work(api.submit(dataset, ENDLESS))
    queued = api.submit(dataset)
    assert [job["id"] for job in api.items("jobs", status="running")] == [running["id"]]
    assert "in use" in refusal(api.delete(f"/v1/datasets/{dataset['id']}"), 409)
    assert "Cancel it first" in refusal(api.delete(f"/v1/jobs/{running['id']}"), 409)
    for job in (queued, running, running):
        assert answer(api.post(f"/v1/jobs/{job['id']}/cancel"))["status"] == "cancelled"

    after = api.wait(api.submit(dataset), seconds=20)
    assert after["status"] == "succeeded"
    assert (api.job(queued)["attempt"], api.job(running)["model_id"]) == (0, None)
    assert "succeeded" in refusal(api.post(f"/v1/jobs/{after['id']}/cancel"), 409)
    assert api.delete(f"/v1/datasets/{dataset['id']}").status_code == 204


def test_a_model_outlives_its_dataset_and_its_job(api):
    dataset = api.upload(missing="NA")  # or a warning would quote a cell, which goes with the dataset
    job = api.submit(dataset)
    model = api.model_of(job)
    for path in (f"/v1/datasets/{dataset['id']}", f"/v1/jobs/{job['id']}"):
        assert api.delete(path).status_code == 204
        refusal(api.get(path), 404)
        refusal(api.delete(path), 404)
    assert answer(api.get(f"/v1/models/{model['id']}")) == {**model, "dataset_id": None}


def test_a_result_is_served_and_goes_with_its_dataset(api, shared_site):
    dataset, database = api.upload(), shared_site.database
    job = add_result(database, write(database, datasets.get, dataset["id"]), b"prediction\nyes\n")
    response = api.get(f"/v1/jobs/{job.id}/result")
    assert (response.content, response.headers["content-type"]) == (b"prediction\nyes\n", "text/csv; charset=utf-8")
    assert api.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert "deleted with its dataset" in refusal(api.get(f"/v1/jobs/{job.id}/result"), 404)
