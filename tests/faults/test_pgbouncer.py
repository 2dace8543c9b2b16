"""Everything through PgBouncer in transaction mode."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import text

from evorules_store import postgresql
from evorules_store.database import Database
from tests.faults.test_outages import QUICK_SECONDS
from tests.harness.api import refusal
from tests.harness.processes import wait_until
from tests.harness.servers import PgBouncer
from tests.harness.site import Site


@pytest.fixture(scope="module")
def pooled(own_postgresql, tmp_path_factory):
    name = own_postgresql.new_database().rpartition("/")[2]
    with PgBouncer(own_postgresql) as pooler:
        url = f"postgresql://evorules@127.0.0.1:{pooler.port}/{name}"
        with Site(tmp_path_factory.mktemp("pooled"), database_url=url) as site:
            yield site.migrate()


@pytest.fixture(scope="module")
def service(pooled):
    return pooled.serve()


def test_many_clients_write_at_once_and_jobs_run(service):
    api = service.api
    dataset = api.upload()
    jobs = [api.submit(dataset) for _ in range(8)]
    with ThreadPoolExecutor(8) as clients:
        imported = list(clients.map(lambda _: api.import_model(), range(90)))
    assert len({model["id"] for model in [*imported, *map(api.model_of, jobs)]}) == 98
    assert {api.job(job)["attempt"] for job in jobs} == {1}
    assert api.delete(f"/v1/datasets/{dataset['id']}").is_success
    assert "prepared statement" not in service.log()


def test_each_write_bounds_its_own_idling_and_leaves_nothing_in_the_session(pooled):
    show = "SHOW idle_in_transaction_session_timeout"
    for _ in range(8):
        with pooled.database.write() as session:
            assert session.scalar(text(show)) == "10s"
    with psycopg.connect(pooled.given["database_url"], autocommit=True, prepare_threshold=None) as stranger:
        assert {stranger.execute(show).fetchone()[0] for _ in range(8)} == {"0"}


def test_a_server_that_freezes_behind_the_pooler_is_noticed(service, own_postgresql):
    with own_postgresql.frozen():
        started = time.monotonic()
        assert "database does not answer" in refusal(service.api.get("/v1/jobs"), 503)
        assert time.monotonic() - started < QUICK_SECONDS
    wait_until(lambda: service.api.get("/health/ready").is_success)


@pytest.mark.parametrize("maintenance_database", ["postgres", "not_offered"])
def test_a_full_pool_is_waited_for_by_slow_statements_and_by_new_connections(pooled, monkeypatch, maintenance_database):
    monkeypatch.setattr(postgresql, "_MAINTENANCE_DATABASE", maintenance_database)

    def sleep(seconds):
        with closing(Database(pooled.settings.database)) as database, database.read() as session:
            return session.scalar(text(f"SELECT 1 FROM pg_sleep({seconds})"))

    with ThreadPoolExecutor(5) as clients:
        holding = clients.map(sleep, [5.5] * 4)
        time.sleep(0.5)
        assert [sleep(0), *holding] == [1] * 5
