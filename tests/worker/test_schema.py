"""A worker and a database of different versions."""

import pytest
from alembic import command
from sqlalchemy import text

from evorules_migrations.schema import LATEST_REVISION, alembic_config
from evorules_store import states
from evorules_store.tables import Model
from evorules_worker.attempts import attempt
from evorules_worker.kinds import TrainJob
from evorules_worker.running import WRONG_SCHEMA
from tests.harness.api import ENDLESS
from tests.harness.processes import wait_until
from tests.harness.site import Site
from tests.store.rows import add_job, count, new_model, reread


def set_revision(database, revision):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = :revision"), {"revision": revision})


def test_a_worker_refuses_the_released_schema_and_says_to_migrate(tmp_path):
    with Site(tmp_path, database_url=f"sqlite:///{tmp_path}/released.db") as site:
        with site.database.write() as session:
            command.upgrade(alembic_config(session.connection()), "+1")
        result = site.run("worker")
    [line] = result.stderr.splitlines()
    assert result.returncode == WRONG_SCHEMA
    assert "an earlier version" in line
    assert "`evorules migrate`" in line


def test_a_worker_whose_schema_is_upgraded_hands_its_job_back_and_ends(tmp_path, postgresql):
    with Site(tmp_path, database_url=postgresql.new_schema()) as site:
        service = site.migrate().serve()
        job = service.api.wait_for_work(service.api.submit(service.api.upload(), ENDLESS))
        set_revision(site.database, "future")
        wait_until(lambda: not service.descendants("-m evorules_worker"), what=service.log)
        assert "Install that version here" in service.log()
        assert (service.api.job(job)["status"], service.api.job(job)["crashes"]) == ("queued", 0)
        set_revision(site.database, LATEST_REVISION)
        service.api.wait_for_work(job, attempt=2)
        assert "started again" not in service.log()  # it waited for the schema, and did not try over and over


@pytest.mark.parametrize(("when", "attempts"), [("before", 0), ("meanwhile", 1)])
def test_an_attempt_neither_begins_nor_ends_on_another_schema(any_site, monkeypatch, when, attempts):
    def run(request, context):
        set_revision(database, "future")
        return states.Outcome([], new_model())

    monkeypatch.setattr(TrainJob, "run", run)
    database = any_site.database
    job = add_job(database)
    if when == "before":
        set_revision(database, "future")
    attempt(database, any_site.settings, "w", job.id)
    job = reread(database, job)
    assert (job.status, job.attempt, job.crashes, count(database, Model)) == ("queued", attempts, 0, 0)
