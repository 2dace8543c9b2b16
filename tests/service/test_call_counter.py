"""The counts of calls through outages and over time."""

import asyncio
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import exc

from evorules.monitoring.calls import Calls
from evorules.rules.rule_set import RuleSet
from evorules_service.monitor import counter as counting
from evorules_service.monitor.counter import Call, CallCounter
from evorules_service.predictions import routes
from evorules_service.predictions.cache import PredictorCache
from evorules_store.queries import aliases, calls, models
from evorules_store.queries.calls import DAY, HOUR
from tests.harness.api import RULE_SET
from tests.store.rows import write

RECORD = {"months": 36, "purpose": "car"}


@pytest.fixture
def loaded(database):
    model = models.from_rule_set(RuleSet.from_dict(RULE_SET), [])
    with database.write() as session:
        session.add(model)
    write(database, aliases.point, "production", model.id)
    return asyncio.run(PredictorCache(database, 1).get(model.id))


@pytest.fixture
def counter(database):
    return CallCounter(database, 30)


@pytest.fixture
def call(counter, loaded, monkeypatch):
    def call(ago=0, record=RECORD, challenger=None):
        then = time.time() - ago
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            rivals = routes.rival_answers(challenger, [record]) if challenger else None
            counter.note(Call("production", loaded, challenger, [record], loaded.predictor.score([record]), rivals))

    return call


def stored(database):
    with database.read() as session:
        return dict(calls.between(session, 0, time.time() + 1))


def total(database):
    return sum(stored(database).values(), Calls())


@pytest.mark.parametrize("committed", [False, True])
def test_a_write_that_fails_counts_once_even_if_only_its_answer_was_lost(
    database, counter, call, monkeypatch, committed
):
    real = database.write

    @contextmanager
    def failing():
        with real() as session:
            yield session
            if not committed:
                raise exc.OperationalError("", None, OSError())
        raise exc.OperationalError("", None, OSError())

    with monkeypatch.context() as patch:
        patch.setattr(database, "write", failing)
        for _ in range(3):
            call()
            counter.write()
    assert total(database).calls == committed
    counter.write()
    assert (total(database).calls, total(database).counts.matched) == (3, {"r1": 3})


def test_what_waits_is_bounded_and_the_oldest_hours_go_first(database, counter, call, monkeypatch, caplog):
    monkeypatch.setattr(counting, "_MANY_VALUES", 0)
    monkeypatch.setattr(counting, "_MOST_SLOTS", 3)
    for hours in (4, 3, 2, 1):
        call(hours * HOUR)
    for number in range(30):
        call(record=RECORD | {f"key {number}": 1})
    counter.write()
    assert min(slot.start for slot in stored(database)) > time.time() - 3 * HOUR - 60
    assert total(database).calls >= 31
    assert len(total(database).common_keys) == len(RECORD)
    assert "dropped" in caplog.text


def test_old_hours_fold_into_days_and_old_days_go(database, counter, call):
    noon = time.time() % DAY - 12 * HOUR
    for ago in (0, noon + 7 * DAY, *(noon + days * DAY + hours * HOUR for days in (10, 40) for hours in (0, 1, 1, 2))):
        call(ago)
    counter.write()
    write(database, calls.expire, 30)
    before = total(database).counts
    while write(database, calls.fold_some):
        pass
    assert [(slot.seconds, own.calls) for slot, own in stored(database).items()] == [(DAY, 4), (HOUR, 1), (HOUR, 1)]
    assert total(database).counts == before


def test_a_challenger_that_breaks_leaves_its_rows_unanswered(database, counter, call, loaded, monkeypatch):
    monkeypatch.setattr(routes, "challenge", lambda *_: 1 / 0)
    call(challenger=loaded)
    counter.write()
    assert [(trial.rows, trial.unanswered) for trial in total(database).trials.values()] == [(1, 1)]


def test_the_counts_of_a_deleted_model_hold_up_no_others(database, counter, call, loaded):
    call()
    write(database, aliases.delete, "production")
    write(database, models.delete, loaded.model_id)
    counter.write()
    assert (stored(database), counter._has_unwritten()) == ({}, False)
