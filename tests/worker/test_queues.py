"""Each kind of job has a queue of its own, in the database and on Redis (`faults/test_messages.py`)."""

from tests.harness.api import ENDLESS, answer


def test_in_the_database(api):
    short_jobs_pass_training_jobs_which_wait_their_turn(api)


def short_jobs_pass_training_jobs_which_wait_their_turn(api):
    penguins, loans = api.upload(), api.upload(b"months,purpose\n36,car\n12,tv\n", "loans.csv")
    running, waiting = api.submit(penguins, ENDLESS), api.submit(penguins)
    api.wait_for_work(running)
    asked = {"model": api.import_model()["id"], "dataset_id": loans["id"]}
    short = [answer(api.post("/v1/jobs", json={"kind": kind, **asked}), 202) for kind in ("score", "evaluate") * 2]
    assert [api.wait(job)["status"] for job in short] == ["succeeded"] * 4
    assert [api.job(job)["status"] for job in (running, waiting)] == ["running", "queued"]
    api.post(f"/v1/jobs/{running['id']}/cancel")
    assert api.model_of(waiting)
