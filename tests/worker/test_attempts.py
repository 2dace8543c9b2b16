import sqlite3

import pytest
from sqlalchemy import text, update
from sqlalchemy.exc import OperationalError

from evorules.errors import InputError
from evorules_store import states
from evorules_store.errors import is_refusal
from evorules_store.tables import Job
from evorules_worker import lease
from evorules_worker.attempts import MAX_ATTEMPTS, attempt
from evorules_worker.kinds import TrainJob
from tests.store.rows import add_job, new_model, reread


@pytest.mark.parametrize(
    ("error", "status", "reason"),
    [
        (InputError("Row 7 is odd."), "failed", "Row 7 is odd."),
        (MemoryError(), "failed", "out of memory"),
        (ZeroDivisionError("a cell"), "failed", "A fault in evorules stopped the job (ZeroDivisionError)."),
        (OperationalError("SELECT", None, OSError()), "queued", ""),
    ],
)
def test_an_error_in_the_work_decides_how_the_attempt_ends(any_site, monkeypatch, error, status, reason):
    def run(request, context):
        raise error

    monkeypatch.setattr(TrainJob, "run", run)
    job = add_job(any_site.database)
    attempt(any_site.database, any_site.settings, "w", job.id)
    job = reread(any_site.database, job)
    assert (job.status, job.attempt, job.crashes) == (status, 1, 0)
    assert reason in (job.error or "")


def fill_the_disk(session):
    if session.bind.dialect.name == "postgresql":
        session.execute(text("DO $$ BEGIN RAISE disk_full USING MESSAGE = 'disk is full'; END $$"))
    else:
        session.execute(text("PRAGMA temp.max_page_count = 1"))
        session.execute(text("CREATE TEMP TABLE filler AS SELECT zeroblob(100000)"))


@pytest.mark.parametrize("where", ["work", "outcome"])
@pytest.mark.parametrize(("refusals", "status"), [(lease.MAX_REFUSALS - 1, "succeeded"), (1000, "failed")])
def test_a_full_disk_fails_a_job_only_if_it_lasts(any_site, monkeypatch, where, refusals, status):
    left, succeed = iter(range(refusals)), states.succeed

    def write(session, place):
        if place == where and next(left, None) is not None:
            fill_the_disk(session)

    def run(request, context):
        with context.database.write() as session:
            write(session, "work")
        return states.Outcome([], new_model())

    def store(session, *arguments):
        write(session, "outcome")
        return succeed(session, *arguments)

    monkeypatch.setattr(lease, "_REFUSAL_PAUSE_SECONDS", 0)
    monkeypatch.setattr(TrainJob, "run", run)
    monkeypatch.setattr(states, "succeed", store)
    job = add_job(any_site.database)
    attempt(any_site.database, any_site.settings, "w", job.id)
    job = reread(any_site.database, job)
    assert (job.status, job.attempt, job.crashes) == (status, 1, 0)
    assert ("disk is too full" in (job.error or "")) == (status == "failed")


def test_a_job_that_loses_the_database_at_every_attempt_fails_at_last(any_site, monkeypatch):
    def run(request, context):
        raise OperationalError("SELECT", None, OSError())

    monkeypatch.setattr(TrainJob, "run", run)
    job = add_job(any_site.database)
    with any_site.database.write() as session:
        session.execute(update(Job).where(Job.id == job.id).values(attempt=MAX_ATTEMPTS - 2))
    for status in ("queued", "failed"):
        attempt(any_site.database, any_site.settings, "w", job.id)
        assert reread(any_site.database, job).status == status


def test_a_busy_database_is_no_refusal(tmp_path):
    holder, waiter = (sqlite3.connect(tmp_path / "busy.db", timeout=0) for _ in range(2))
    holder.execute("BEGIN IMMEDIATE")
    with pytest.raises(sqlite3.OperationalError) as busy:
        waiter.execute("BEGIN IMMEDIATE")
    holder.close()
    waiter.close()
    assert not is_refusal(OperationalError("BEGIN", None, busy.value))
