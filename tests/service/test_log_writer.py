import asyncio

import pytest

from evorules_service.decision_log import writer
from evorules_service.predictions.cache import PredictorCache
from evorules_store.decision_log import appending
from evorules_store.decision_log.appending import Entry
from evorules_store.errors import UnloggedError
from evorules_store.queries import aliases
from evorules_store.tables import LogEntry
from tests.store.rows import count, new_model, write

ENTRY = Entry(1, "1", "x" * 600, "{}", None)


@pytest.fixture
def answering(database):
    with database.write() as session:
        session.add(model := new_model())
    write(database, aliases.point, "production", model.id)
    return asyncio.run(PredictorCache(database, 1).answering("production"))


def keep_at_once(database, answering, names):
    async def keep():
        log = writer.LogWriter(database)
        async with log.writing():
            calls = (log.keep(name, answering, "", [ENTRY]) for name in names)
            return [type(each) for each in await asyncio.gather(*calls, return_exceptions=True)]

    return asyncio.run(keep())


def test_a_call_whose_alias_has_just_gone_does_not_fail_those_in_its_commit(database, answering):
    ends = keep_at_once(database, answering, ["production", "deleted", "production"])
    assert ends == [type(None), UnloggedError, type(None)]
    assert count(database, LogEntry) == 2


def test_rare_calls_ask_for_no_more_room_than_they_take(database, answering, monkeypatch):
    asked, appender = [], appending.Appender(database)
    monkeypatch.setattr(appending, "_TRUST_SECONDS", -1)
    monkeypatch.setattr(database, "require_room", lambda _, size: asked.append(size))
    for _ in range(3):
        appender.append([(("production", answering.champion.model_id, None), None, [ENTRY])], ENTRY.size)
    appender.close()
    assert asked[1:] == [ENTRY.size] * 2
    assert count(database, LogEntry) == 3


def test_calls_past_the_bound_on_waiting_entries_are_refused_and_not_logged(database, answering, monkeypatch):
    monkeypatch.setattr(writer, "MOST_WAITING_BYTES", 3 * ENTRY.size)
    assert keep_at_once(database, answering, ["production"] * 5) == [type(None)] * 3 + [UnloggedError] * 2
    assert count(database, LogEntry) == 3
