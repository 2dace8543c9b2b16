"""`evorules serve` with its defaults: SQLite, and a worker in a child process."""

from signal import SIGINT, SIGKILL, SIGTERM

import pytest

from evorules_store.queries import jobs
from tests.harness.api import ENDLESS, SLOW, answer
from tests.harness.processes import is_alive, wait_until
from tests.harness.site import Service, Site


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    # A lease that outlasts the tests shows that nothing waits for it.
    with Site(tmp_path_factory.mktemp("embedded"), lease_seconds=3600) as site:
        yield site, site.serve()


def test_after_sigkill_in_mid_job_and_a_restart_the_job_gives_one_model(shared):
    _, service = shared
    api = service.api
    dataset = api.upload()
    job = api.wait_for_work(api.submit(dataset, SLOW))
    service.kill()
    service.start()
    model, job = api.model_of(job), api.job(job)
    assert (job["attempt"], job["crashes"]) == (2, 1)
    assert [item["id"] for item in api.items("models") if item["dataset_id"] == dataset["id"]] == [model["id"]]
    assert api.model_of(api.submit(dataset, SLOW))["rule_set"] == model["rule_set"]


def test_a_job_that_keeps_killing_the_worker_fails_and_holds_up_no_other(shared):
    _, service = shared
    api = service.api
    dataset = api.upload()
    job = api.submit(dataset, ENDLESS)
    # The whole worker, which is started again; then only the processes in its pool.
    for attempt, victim in enumerate(["-m evorules_worker", "spawn_main", "spawn_main"], 1):
        api.wait_for_work(job, attempt)
        for process in service.descendants(victim):
            process.kill()
    job = api.wait(job)
    assert (job["status"], job["crashes"]) == ("failed", 3)
    assert api.model_of(api.submit(dataset))
    assert answer(api.get("/health/ready"))["workers"] == 1


def test_however_the_service_ends_its_children_end_and_hand_the_job_back(shared):
    """The last to use the shared service, which it leaves stopped."""
    site, service = shared
    logged_before = len(service.log())
    job = service.api.submit(service.api.upload(), ENDLESS)
    endings = [(Service.signal_alone, SIGKILL), (Service.signal_alone, SIGTERM), (Service.signal_group, SIGINT)]
    for attempt, (send, number) in enumerate(endings, 1):
        if attempt > 1:
            service.start()
        service.api.wait_for_work(job, attempt)
        children = service.descendants()
        send(service, number)
        assert service.popen.wait(30) == (-9 if attempt == 1 else 0)
        wait_until(lambda children=children: not any(map(is_alive, children)), 30)
        with site.database.read() as session:
            stored = jobs.get(session, job["id"])
        assert (stored.status, stored.crashes) == ("queued", 0)
    assert "Traceback" not in service.log()[logged_before:]


def test_a_parser_waits_and_every_method_is_warmed_as_the_service_starts(site):
    service = site.serve(warm_up=True, log_level="DEBUG")
    assert service.descendants("datasets.parser")
    assert service.api.model_of(service.api.submit(service.api.upload()))
    wait_until(lambda: "The kernels are compiled" in service.log(), 300, service.log)
    assert not service.descendants("evorules_worker.warming")
