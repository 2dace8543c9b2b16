"""A service and workers apart, on PostgreSQL and Redis."""

import re
from signal import SIGCONT, SIGSTOP

import pytest

from evorules_store.tables import Worker
from evorules_worker.broker import Broker
from tests.harness.api import ENDLESS, SLOW, answer
from tests.harness.processes import wait_until
from tests.worker.test_queues import short_jobs_pass_training_jobs_which_wait_their_turn


@pytest.fixture
def own_worker(request, cluster, cluster_worker):
    """Starts one in place of the shared worker, and ends it with the test."""
    cluster_worker.kill()

    def start(**settings):
        worker = cluster.worker(**settings)
        request.addfinalizer(worker.kill)
        return worker

    return start


def of(api, dataset, resource):
    return [item for item in api.items(resource) if item["dataset_id"] == dataset["id"]]


def test_jobs_are_done_once_whatever_happens_to_their_messages(api, cluster, own_redis, own_worker):
    dataset = api.upload()
    lost = api.submit(dataset)
    own_redis.kill()
    unsent = api.submit(dataset)
    assert answer(api.get("/health/ready"))["broker"] == "down"
    worker = own_worker(lease_seconds=30)
    own_redis.start()
    repeated = api.submit(dataset)
    assert Broker(cluster.settings).send([(job_id, "train") for job_id in (repeated["id"], repeated["id"], "job_none")])
    for job in (lost, unsent, repeated):
        assert api.model_of(job)

    own_redis.kill()
    own_redis.start()
    assert api.model_of(api.submit(dataset))
    assert [job["attempt"] for job in of(api, dataset, "jobs")] == [1] * 4
    assert len(of(api, dataset, "models")) == 4

    job = api.wait_for_work(api.submit(dataset, ENDLESS))
    assert worker.stop() == 0
    assert (api.job(job)["status"], api.job(job)["crashes"]) == ("queued", 0)
    with cluster.database.read() as session:  # by name, as workers that other tests killed may still count
        assert session.get(Worker, re.search(r"Worker (\S+) runs", worker.log())[1]) is None
    api.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_worker_that_is_frozen_past_its_lease_changes_nothing_when_it_wakes(
    api, penguins, own_worker, cluster_worker
):
    frozen = own_worker()
    job = api.wait_for_work(api.submit(penguins, SLOW))
    frozen.signal_group(SIGSTOP)
    cluster_worker.start()
    api.wait(job, lambda job: job["attempt"] == 2)
    frozen.signal_group(SIGCONT)
    # The second, if it was frozen inside a step as long as compiling.
    wait_until(lambda: re.search(f"{job['id']} (was stopped|did not stop)", frozen.log()), what=frozen.log)
    assert [api.model_of(job)["id"]] == [model["id"] for model in of(api, penguins, "models")]
    assert (api.job(job)["attempt"], api.job(job)["crashes"]) == (2, 1)


def test_each_kind_of_job_has_a_queue_of_its_own(api, worker):
    short_jobs_pass_training_jobs_which_wait_their_turn(api)
