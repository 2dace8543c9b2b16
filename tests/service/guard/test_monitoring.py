"""/metrics, and what is told of a fault."""

from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from evorules_service.app import create_app
from evorules_service.datasets import routes
from evorules_store import states
from evorules_store.queries import workers
from evorules_store.tables import Job
from tests.harness.api import refusal
from tests.harness.processes import free_port, wait_until
from tests.harness.site import Site
from tests.service.guard.locked import ADMIN_KEY, client_of
from tests.store.rows import add_job, claim, write


def scrape(api):
    """By name, or by name and the labels' values in the order of their names."""
    response = api.get("/metrics")
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return {
        " ".join([sample.name.removeprefix("evorules_"), *dict(sorted(sample.labels.items())).values()]): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def test_jobs_and_workers_are_counted_and_deleting_a_job_lowers_no_counter(any_site):
    database = any_site.database
    waiting, running, cancelled, *failed = (add_job(database) for _ in range(5))
    write(database, lambda s: s.execute(update(Job).filter_by(id=waiting.id).values(created_at=Job.created_at - 500)))
    claim(database, running)
    write(database, states.cancel, cancelled.id)
    for job in failed:
        claim(database, job, lease_seconds=-1)
        write(database, states.recover)
        write(database, states.fail, claim(database, job), "no luck")
    wanted = {
        "database_up": 1,
        "queue_depth": 1,
        "jobs_running": 1,
        "jobs_ended_total train cancelled": 1,
        "jobs_ended_total train failed": 2,
        "jobs_ended_total score succeeded": 0,
        "job_crashes_total": 2,
        "workers_live": 1,
    }
    with client_of(create_app(any_site.settings)) as api:
        write(database, workers.beat, "w", 1)
        figures = scrape(api)
        assert {name: figures[name] for name in wanted} == wanted
        assert 500 < figures["queue_age_seconds"] < 600
        for job in failed:
            assert api.delete(f"/v1/jobs/{job.id}").status_code == 204
        assert {name: scrape(api)[name] for name in wanted} == wanted


def test_a_caller_cannot_make_new_series(locked):
    def call(number):
        locked.api.get(f"/v1/models/m{number}")
        locked.api.get(f"/nothing/{number}")
        locked.api.request(["LOCK", "COPY", "MOVE"][number], "/v1/models")
        return scrape(locked.api)

    call(0)
    before, after = call(1), call(2)
    assert before.keys() == after.keys()
    for series in ("GET /v1/models/{ref} 404", "GET none 404", "other none 405"):
        assert after[f"http_requests_total {series}"] == before[f"http_requests_total {series}"] + 1


def test_any_process_reports_the_requests_of_all(site):
    service = site.serve("--no-worker", "--workers", "2", log_level="DEBUG")
    prefixes, sent = set(), 0

    def both_have_answered():
        nonlocal sent
        with ThreadPoolExecutor(8) as pool:
            responses = list(pool.map(service.api.get, ["/v1/jobs"] * 16))
        sent += len(responses)
        prefixes.update(response.headers["X-Request-ID"].partition("-")[0] for response in responses)
        return len(prefixes) == 2

    wait_until(both_have_answered)
    wait_until(lambda: scrape(service.api)["http_requests_total GET /v1/jobs 200"] == sent)
    for _ in range(6):
        figures = scrape(service.api)
        assert figures["http_requests_total GET /v1/jobs 200"] == sent
        assert figures["http_request_duration_seconds_bucket +Inf GET /v1/jobs"] == sent
        assert figures["http_request_duration_seconds_sum GET /v1/jobs"] > 0


def test_without_the_database_its_figures_are_left_out(tmp_path):
    site = Site(tmp_path, database_url=f"postgresql://nobody@127.0.0.1:{free_port()}/none", api_key=ADMIN_KEY)
    with client_of(create_app(site.settings), ADMIN_KEY) as api:
        refusal(api.get("/v1/models"), 503)
        figures = scrape(api)
    assert (figures["database_up"], figures["http_requests_total GET /v1/models 503"]) == (0, 1)
    assert "queue_depth" not in figures


def test_a_fault_is_a_500_that_is_counted_and_logged_under_its_id(site, monkeypatch, caplog):
    monkeypatch.setattr(routes.datasets, "newest", lambda *_: 1 / 0)
    with client_of(create_app(site.migrate().settings)) as api:
        response = api.get("/v1/datasets")
        assert response.headers["X-Request-ID"] in refusal(response, 500)
        assert scrape(api)["http_requests_total GET /v1/datasets 500"] == 1
    assert "ZeroDivisionError" in caplog.text
