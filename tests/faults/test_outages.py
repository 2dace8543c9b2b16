"""PostgreSQL stops, or freezes, under a running service and worker."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from evorules_store.errors import UNAVAILABLE
from tests.harness.api import ENDLESS, QUICK, SLOW, answer, refusal
from tests.harness.processes import wait_until

# A frozen server is noticed within about three seconds. Unnoticed, it would hold a request for ever.
QUICK_SECONDS = 8


@pytest.fixture(params=["stopped", "frozen"])
def outage(request, own_postgresql, api):
    def is_ready():
        return api.get("/health/ready").is_success

    wait_until(is_ready)
    yield getattr(own_postgresql, request.param)
    wait_until(is_ready)


def test_requests_that_need_the_database_get_a_quick_503_and_loaded_models_answer(api, penguins, outage):
    loaded, record = api.import_model()["id"], {"months": 30, "purpose": "car"}
    before = api.predict(loaded, record)
    calls = [
        lambda: api.get("/health/ready"),
        lambda: api.get("/v1/jobs"),
        lambda: api.post("/v1/jobs", json={"dataset_id": penguins["id"], "target": "species", **QUICK}),
        lambda: api.post("/v1/models/unloaded/predict", json={"records": [record]}),
    ]
    # More than the service has threads or connections.
    with outage(), ThreadPoolExecutor(80) as pool:
        started = time.monotonic()
        responses = pool.map(lambda call: call(), calls * 20)
        assert api.predict(loaded, record) == before
        for response in responses:
            assert "database does not answer" in refusal(response, 503)
        assert time.monotonic() - started < QUICK_SECONDS
        assert answer(api.get("/health/live"))
        assert api.predict(loaded, record) == before


def test_a_job_outlasts_an_outage_of_several_leases_without_a_crash(api, penguins, cluster, worker, outage):
    job = api.wait_for_work(api.submit(penguins, SLOW))
    noticed = f"{job['id']} goes on without the database"
    with outage():
        wait_until(lambda: noticed in worker.log(), what=worker.log)
        time.sleep(2 * cluster.settings.lease_seconds)
    wait_until(lambda: api.get("/health/ready").is_success)
    assert api.model_of(job)
    assert (api.job(job)["attempt"], api.job(job)["crashes"]) == (1, 0)


def test_a_worker_ends_on_sigterm_while_the_database_is_frozen(api, penguins, worker, own_postgresql):
    job = api.wait_for_work(api.submit(penguins, ENDLESS))
    with own_postgresql.frozen():
        assert worker.stop() == 0
    worker.start()
    wait_until(lambda: api.get("/health/ready").is_success)
    api.wait_for_work(job, attempt=2)
    api.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_slow_statement_is_waited_for_until_the_server_freezes(cluster, own_postgresql):
    def sleep(seconds):
        with cluster.database.read() as session:
            return session.scalar(select(func.pg_sleep(seconds).is_not(None)))

    assert sleep(3.5)
    with ThreadPoolExecutor(1) as pool:
        sleeping = pool.submit(sleep, 60)
        time.sleep(0.3)
        with own_postgresql.frozen(), pytest.raises(UNAVAILABLE, match="stopped answering"):
            sleeping.result(QUICK_SECONDS)
