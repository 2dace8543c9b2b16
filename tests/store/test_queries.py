from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from sqlalchemy import update

from evorules.rules.definition import Coverage
from evorules.rules.rule_set import RuleSet
from evorules_store import states
from evorules_store.errors import ConflictError, QueueFullError
from evorules_store.queries import datasets, jobs, messages, models, workers
from evorules_store.tables import Alias, Job, Worker
from tests.harness.api import RULE_SET
from tests.store.rows import add_dataset, add_job, claim, count, new_model, reread, write


def add_model(database, model=None):
    with database.write() as session:
        session.add(model := model or new_model())
    return model


def test_pages_miss_nothing_when_times_tie_and_rows_go(database):
    dataset = add_dataset(database)
    ids = sorted((add_job(database, dataset).id for _ in range(7)), reverse=True)
    with database.write() as session:
        session.execute(update(Job).values(created_at=1_800_000_000.1234567))
    first = write(database, jobs.newest, 3)
    write(database, states.cancel, ids[2])
    write(database, jobs.delete, ids[2])
    second = write(database, jobs.newest, 4, first.next)
    assert [job.id for job in first.items + second.items] == ids
    assert second.next is None


def test_resending_backs_off_and_keeps_to_the_head_of_the_queue(database):
    dataset = add_dataset(database)
    queued = [add_job(database, dataset) for _ in range(jobs.QUEUE_HEAD + 2)]
    waits = []
    for _ in range(5):
        with database.write() as session:
            for order, job in enumerate(queued):
                session.execute(update(Job).where(Job.id == job.id).values(resend_at=0, created_at=order))
        assert write(database, jobs.take_unanswered, "train", True) == [job.id for job in queued[: jobs.QUEUE_HEAD]]
        assert write(database, jobs.take_unanswered, "train", True) == []
        waits.append(reread(database, queued[0]).resend_after)
    assert waits == [4, 8, 16, 30, 30]
    write(database, jobs.mark_unsent, [queued[1].id])
    assert write(database, jobs.take_unanswered, "train", True) == [queued[1].id]


def test_a_busy_worker_sends_again_only_what_was_never_sent_or_was_overtaken(database):
    dataset = add_dataset(database)
    overtaken, running, waiting, unsent = queued = [add_job(database, dataset) for _ in range(4)]
    with database.write() as session:
        for order, job in enumerate(queued):
            session.execute(update(Job).where(Job.id == job.id).values(resend_at=0, created_at=order))
    write(database, jobs.mark_unsent, [unsent.id])
    claim(database, running)
    assert write(database, jobs.take_unanswered, "train", False) == [overtaken.id, unsent.id]
    assert write(database, jobs.take_unanswered, "train", True) == [waiting.id]


def test_a_full_queue_refuses(database):
    dataset = add_dataset(database)
    first = add_job(database, dataset)
    with pytest.raises(QueueFullError, match="EVORULES_MAX_QUEUED_JOBS"):
        write(database, jobs.add, Job(kind="train", request={}, dataset_id=dataset.id), 1)
    claim(database, first)
    assert write(database, jobs.add, Job(kind="train", request={}, dataset_id=dataset.id), 1).status == "queued"


def test_what_a_live_job_uses_cannot_be_deleted(database):
    dataset, model, against = add_dataset(database), add_model(database), add_model(database)
    job = add_job(database, dataset, kind="evaluate", model_id=model.id, against_id=against.id)
    deletes = [(datasets.delete, dataset), (models.delete, model), (models.delete, against)]
    for delete, row in [*deletes, (jobs.delete, job)]:
        with pytest.raises(ConflictError, match=job.id):
            write(database, delete, row.id)
    write(database, states.cancel, job.id)
    for delete, row in deletes:
        write(database, delete, row.id)
    job = reread(database, job)
    assert (job.dataset_id, job.model_id, job.against_id) == (None, None, None)


def test_an_alias_names_its_model_and_protects_it(database):
    model = add_model(database)
    with database.write() as session:
        session.add(Alias(name="production", model_id=model.id))
    serving = models.Serving(model.id, challenger_id=None, references_given=0, log_id=None)
    assert write(database, models.resolve, ["production", model.id, "x"]) == {"production": serving, model.id: serving}
    with pytest.raises(ConflictError, match="production"):
        write(database, models.delete, model.id)


def test_a_rule_set_comes_back_with_its_coverage(database):
    rule_set = RuleSet.from_dict(RULE_SET).with_coverage({"r1": Coverage(matched=9, correct=7)})
    stored = write(database, models.get, add_model(database, models.from_rule_set(rule_set, [])).id)
    assert models.to_rule_set(stored) == rule_set
    assert str(models.to_rule_set(stored)) == stored.text
    assert "[7 of 9]" in stored.text


def test_messages_come_once_and_in_order(database):
    for number in range(2):
        write(database, messages.put, "q", {"n": number})
    assert write(database, messages.take, ["other"]) is None
    assert [write(database, messages.take, ["q"]) for _ in range(3)] == [({"n": 0}, "q"), ({"n": 1}, "q"), None]


def test_a_silent_worker_is_not_live(database):
    for name in ("a", "b"):
        write(database, workers.beat, name, 1)
    with database.write() as session:
        session.execute(update(Worker).values(seen_at=0))
    write(database, workers.beat, "a", 1)
    assert write(database, workers.count_live) == 1
    write(database, workers.remove_silent)
    assert count(database, Worker) == 1


def test_a_delete_waits_for_a_job_that_is_being_submitted(database):
    dataset = add_dataset(database)
    with ThreadPoolExecutor() as pool:
        with database.write() as session:
            datasets.get(session, dataset.id, keep=True)
            deleting = pool.submit(write, database, datasets.delete, dataset.id)
            assert not wait([deleting], timeout=0.3).done
            jobs.add(session, Job(kind="train", request={}, dataset_id=dataset.id), 1)
        assert isinstance(deleting.exception(), ConflictError)
