import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from evorules_store import states
from evorules_store.clock import now
from evorules_store.tables import Job, Model
from tests.store.rows import add_job, claim, count, new_model, reread, write

EXPIRED = -1


def test_the_clock_is_in_seconds_since_1970(database):
    before = time.time()
    with database.read() as session:
        assert before - 0.01 < session.scalar(select(now())) < time.time() + 0.01


def test_of_many_workers_one_claims_a_job(database):
    job = add_job(database)
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda _: claim(database, job), range(8)))
    assert [held for held in claims if held] == [states.Claim(job.id, 1)]


def test_success_stores_the_model_with_the_status(database):
    job = add_job(database)
    held = claim(database, job)
    assert write(database, states.succeed, held, states.Outcome([], new_model()))
    assert not write(database, states.succeed, held, states.Outcome([], new_model()))
    job = reread(database, job)
    assert (job.status, job.progress) == ("succeeded", 1)
    with database.read() as session:
        assert session.execute(select(Model.id, Model.job_id)).all() == [(job.model_id, job.id)]


def test_a_model_that_cannot_be_stored_leaves_the_job_running(database):
    job, model = add_job(database), new_model()
    model.dataset_id = "ds_none"
    with pytest.raises(IntegrityError):
        write(database, states.succeed, claim(database, job), states.Outcome([], model))
    assert reread(database, job).status == "running"


def test_a_worker_that_was_presumed_dead_can_change_nothing(database):
    job = add_job(database)
    stale = claim(database, job, EXPIRED)
    assert write(database, states.recover) == [job.id]
    assert claim(database, job).attempt == 2
    assert not write(database, states.renew, stale, 60, 0.5)
    assert not write(database, states.succeed, stale, states.Outcome([], new_model()))
    assert not write(database, states.fail, stale, "late")
    assert not write(database, states.hand_back, stale)
    job = reread(database, job)
    assert (job.status, job.progress, job.crashes, count(database, Model)) == ("running", 0, 1, 0)


def test_a_renewed_lease_is_left_alone(database):
    assert write(database, states.renew, claim(database, add_job(database), EXPIRED), 60, 0.5)
    assert write(database, states.recover) == []


def test_the_third_crash_fails_the_job_and_handing_back_is_no_crash(database):
    job, seen = add_job(database), []
    for _ in range(3):
        assert write(database, states.hand_back, claim(database, job))
        claim(database, job, EXPIRED)
        write(database, states.recover)
        job = reread(database, job)
        seen.append((job.status, job.attempt, job.crashes))
    assert seen == [("queued", 2, 1), ("queued", 4, 2), ("failed", 6, 3)]
    assert "3 times" in job.error


def test_one_workers_end_leaves_the_jobs_of_others(database):
    stopped, killed, other = (add_job(database) for _ in range(3))
    for job in (stopped, killed, other):
        claim(database, job, worker=job.id)
    assert write(database, states.hand_back_all, stopped.id) == [stopped.id]
    write(database, states.end_leases, killed.id)
    assert write(database, states.recover) == [killed.id]
    assert reread(database, other).status == "running"


def test_a_cancelled_job_neither_starts_nor_finishes(database):
    queued, running = add_job(database), add_job(database)
    held = claim(database, running)
    assert write(database, states.cancel, queued.id)
    assert write(database, states.cancel, running.id)
    assert claim(database, queued) is None
    assert not write(database, states.succeed, held, states.Outcome([], new_model()))
    assert count(database, Model) == 0


def test_any_text_can_be_an_error(database):
    job = add_job(database)
    assert write(database, states.fail, claim(database, job), "a\0b\ud800é")
    assert not write(database, states.cancel, job.id)
    assert reread(database, job).error == "a\\0b\\ud800é"


def test_constraints_refuse_a_state_that_cannot_be(database):
    add_job(database)
    impossible = [
        {"status": "paused", "finished_at": 1},
        {"status": "running"},
        {"status": "failed", "finished_at": 1},
        {"status": "succeeded"},
        {"progress": 1.5},
        {"crashes": 1},
        {"dataset_id": None},
        {"model_id": "mdl_none"},
    ]
    for values in impossible:
        with pytest.raises(IntegrityError), database.write() as session:
            session.execute(update(Job).values(values))
