import time

from sqlalchemy.exc import OperationalError

from evorules_store import states
from evorules_store.queries import jobs
from evorules_worker.sweeper import Sweeper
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
