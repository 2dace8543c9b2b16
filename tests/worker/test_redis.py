"""A service and workers apart, on PostgreSQL and Redis."""

import re
from signal import SIGCONT, SIGSTOP

import pytest

from evorules_worker.broker import Broker
from tests.harness.api import ENDLESS, SLOW, answer
from tests.harness.processes import wait_until
from tests.harness.site import Site


@pytest.fixture
def cluster(tmp_path, postgresql, redis_server):
    with Site(tmp_path, database_url=postgresql.new_schema(), broker_url=redis_server.url) as site:
        yield site.migrate()


def test_jobs_are_done_once_whatever_happens_to_their_messages(cluster, redis_server):
    api = cluster.serve().api
    dataset = api.upload()
    lost = api.submit(dataset)
    redis_server.kill()
    unsent = api.submit(dataset)
    assert answer(api.get("/health/ready"))["broker"] == "down"
    worker = cluster.worker()
    redis_server.start()
    repeated = api.submit(dataset)
    assert Broker(cluster.settings).send([(job_id, "train") for job_id in (repeated["id"], repeated["id"], "job_none")])
    for job in (lost, unsent, repeated):
        assert api.model_of(job)

    redis_server.kill()
    redis_server.start()
    assert api.model_of(api.submit(dataset))
    assert [job["attempt"] for job in api.items("jobs")] == [1] * 4
    assert len(api.items("models")) == 4

    job = api.wait_for_work(api.submit(dataset, ENDLESS))
    assert worker.stop() == 0
    assert (api.job(job)["status"], api.job(job)["crashes"]) == ("queued", 0)
    assert answer(api.get("/health/ready"))["workers"] == 0


def test_a_worker_that_is_frozen_past_its_lease_changes_nothing_when_it_wakes(cluster):
    api, frozen = cluster.serve().api, cluster.worker(lease_seconds=2)
    job = api.wait_for_work(api.submit(api.upload(), SLOW))
    frozen.signal_group(SIGSTOP)
    cluster.worker()
    api.wait(job, lambda job: job["attempt"] == 2)
    frozen.signal_group(SIGCONT)
    # The second, if it was frozen inside a step as long as compiling.
    wait_until(lambda: re.search(f"{job['id']} (was stopped|did not stop)", frozen.log()), what=frozen.log)
    assert [api.model_of(job)["id"]] == [model["id"] for model in api.items("models")]
    assert (api.job(job)["attempt"], api.job(job)["crashes"]) == (2, 1)
