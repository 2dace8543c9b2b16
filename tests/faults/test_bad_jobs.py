"""Jobs that kill their worker, or will not stop."""

import pytest

from tests.harness.processes import is_alive, wait_until
from tests.harness.sabotage.sitecustomize import HOLDS_THE_GIL, IGNORES_A_STOP, KILLS_ITS_PROCESS, KILLS_ITS_WORKER


def running(api, job):
    return api.wait(job, lambda job: job["status"] != "queued")


@pytest.mark.parametrize("seed", [KILLS_ITS_PROCESS, KILLS_ITS_WORKER], ids=["process", "worker"])
def test_a_job_that_always_kills_fails_after_three_crashes_and_holds_up_no_other(api, penguins, worker, seed):
    deadly, others = api.submit(penguins, seed=seed), [api.submit(penguins) for _ in range(3)]

    def ended(job):
        if worker.popen.poll() is not None:  # as a container's restart policy would
            worker.start()
        return job["finished_at"]

    deadly = api.wait(deadly, ended)
    assert (deadly["status"], deadly["attempt"], deadly["crashes"]) == ("failed", 3, 3)
    assert "3 times" in deadly["error"]
    for job in map(api.job, others):
        assert (job["status"], job["attempt"]) == ("succeeded", 1)
        assert job["finished_at"] <= deadly["finished_at"]


def test_a_process_that_ignores_a_cancel_is_replaced_and_one_that_ignores_sigterm_is_left(api, penguins, worker):
    deaf = running(api, api.submit(penguins, seed=IGNORES_A_STOP))
    processes = worker.descendants("spawn_main")
    api.post(f"/v1/jobs/{deaf['id']}/cancel")
    assert api.model_of(api.submit(penguins))
    assert sorted(map(is_alive, processes)) == [False, True]
    assert (api.job(deaf)["status"], api.job(deaf)["crashes"]) == ("cancelled", 0)

    deaf = running(api, api.submit(penguins, seed=IGNORES_A_STOP))
    children = worker.descendants()
    assert worker.stop() == 0
    wait_until(lambda: not any(map(is_alive, children)))
    assert (api.job(deaf)["status"], api.job(deaf)["crashes"]) == ("queued", 0)
    assert "leaked" not in worker.log()
    api.post(f"/v1/jobs/{deaf['id']}/cancel")


def test_a_process_whose_threads_do_not_run_loses_its_job_and_is_replaced(api, penguins, cluster, cluster_worker):
    cluster_worker.kill()
    # With room for the next attempt in the same worker, which must not be taken for the stuck one.
    worker = cluster.worker(worker_concurrency=2)
    job = running(api, api.submit(penguins, seed=HOLDS_THE_GIL))
    processes = worker.descendants("spawn_main")
    assert api.model_of(job)
    wait_until(lambda: sum(map(is_alive, processes)) == len(processes) - 1, what=worker.log)
    assert (api.job(job)["attempt"], api.job(job)["crashes"]) == (2, 1)
    worker.stop()
