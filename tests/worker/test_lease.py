import threading

import pytest
from sqlalchemy.exc import OperationalError

from evorules.progress import Step
from evorules_store import states
from evorules_worker.lease import Lease, Stopped
from tests.harness.processes import wait_until
from tests.store.rows import add_job, claim, new_model, reread


@pytest.fixture
def job(site):
    return add_job(site.migrate().database)


def test_work_that_is_done_in_time_is_stored_after_an_outage_past_its_time_limit(site, job, monkeypatch):
    renew, back = states.renew, threading.Event()

    def unreliable(*arguments):
        if not back.is_set():
            raise OperationalError("UPDATE", None, OSError())
        return renew(*arguments)

    def succeed_after_the_thread_has_had_its_turn(session):
        if not turns:
            turns.append("first")
            raise OperationalError("INSERT", None, OSError())
        states.succeed(session, held, states.Outcome([], new_model()))

    monkeypatch.setattr(states, "renew", unreliable)
    held, turns = claim(site.database, job), []
    threading.Timer(1.5, back.set).start()
    with Lease(site.database, site.settings.model_copy(update={"max_job_seconds": 1}), held) as lease:
        assert lease.end(succeed_after_the_thread_has_had_its_turn)
    assert reread(site.database, job).status == "succeeded"


def test_work_stops_if_its_lease_cannot_be_kept(site, job, monkeypatch):
    def work():
        lease.report(Step(0.5))

    monkeypatch.setattr(states, "renew", lambda *_: 1 / 0)
    with Lease(site.database, site.settings, claim(site.database, job)) as lease, pytest.raises(Stopped):
        wait_until(work, 20)
