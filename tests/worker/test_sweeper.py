import time
from contextlib import ExitStack

from sqlalchemy.exc import OperationalError

from evorules_store import states
from evorules_store.queries import jobs
from evorules_worker.sweeper import Sweeper
from tests.harness.processes import wait_until
from tests.harness.site import Site
from tests.store.rows import add_job, claim, reread, write

EXPIRED, LEASE = -100, 0.5


def sweeper_of(site):
    return Sweeper(site.database, site.settings.model_copy(update={"lease_seconds": LEASE}), "sweeping")


def test_a_new_sweeper_gives_live_workers_time_to_renew_but_not_dead_ones(any_site):
    database, sweeper = any_site.database, sweeper_of(any_site)
    late, silent, dead = all_jobs = [add_job(database) for _ in range(3)]
    held = [claim(database, job, EXPIRED, job.id) for job in all_jobs]
    write(database, states.end_leases, dead.id)
    sweeper.sweep()
    assert [reread(database, job).crashes for job in (late, silent, dead)] == [0, 0, 1]
    assert write(database, states.renew, held[0], 60, 0.5)
    time.sleep(LEASE)
    sweeper.sweep()
    assert [reread(database, job).crashes for job in (late, silent, dead)] == [0, 1, 1]


def test_that_time_begins_again_after_an_outage(any_site, monkeypatch):
    def down(*_):
        raise OperationalError("SELECT", None, OSError())

    database, sweeper = any_site.database, sweeper_of(any_site)
    job = add_job(database)
    claim(database, job, EXPIRED)
    sweeper.sweep()
    time.sleep(LEASE)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "take_unanswered", down)
        sweeper.sweep()
    sweeper.sweep()
    assert reread(database, job).status == "running"


def test_a_job_is_recovered_from_a_process_that_froze_halfway_through_a_statement(tmp_path, postgresql):
    with Site(tmp_path, database_url=postgresql.new_schema()) as site, ExitStack() as frozen:
        database = site.migrate().database
        job = add_job(database)
        held = claim(database, job, EXPIRED)
        session = frozen.enter_context(database.read())
        states.renew(session, held, 60, 0.5)
        # As with a large value: the server awaits the rest, so it does not count the session as idle.
        connection = session.connection().connection.driver_connection.pgconn
        connection.enter_pipeline_mode()
        connection.send_query_params(b"SELECT 1", None)
        connection.send_flush_request()
        connection.flush()
        frozen.callback(session.invalidate)

        time.sleep(LEASE)
        sweeper = sweeper_of(site)
        wait_until(lambda: sweeper.sweep() or reread(database, job).status == "queued", 20)
