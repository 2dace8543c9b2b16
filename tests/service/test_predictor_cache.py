import asyncio

import pytest
from sqlalchemy import event

from evorules.rules.rule_set import RuleSet
from evorules_service.predictions.cache import PredictorCache
from evorules_store.queries import aliases, models
from tests.harness.api import RULE_SET
from tests.store.rows import write


@pytest.fixture
def ids(database):
    stored = [models.from_rule_set(RuleSet.from_dict(RULE_SET), []) for _ in range(3)]
    with database.write() as session:
        session.add_all(stored)
    return [model.id for model in stored]


def get(cache, ref):
    return asyncio.run(cache.get(ref))


def test_a_model_is_compiled_once_for_all_its_names_and_all_who_ask_at_once(database, ids):
    write(database, aliases.point, "production", ids[0])
    cache = PredictorCache(database, 2)

    async def crowd():
        return await asyncio.gather(*map(cache.get, ["production", ids[0]] * 10))

    assert len({id(loaded.predictor) for loaded in asyncio.run(crowd())}) == 1


def test_the_model_that_was_used_longest_ago_makes_room_but_takes_no_alias_with_it(database, ids):
    a, b, c = ids
    write(database, aliases.point, "production", a)
    cache, reads = PredictorCache(database, 1), []
    event.listen(database.engine, "begin", reads.append)

    def reads_for(ref):
        reads.clear()
        get(cache, ref)
        return len(reads)

    assert [reads_for(ref) for ref in ("production", b, b, c, "production", a, b)] == [1, 1, 0, 1, 0, 0, 1]


def test_a_read_that_a_switch_overtakes_does_not_bring_the_old_model_back(database, ids, monkeypatch):
    old, new, _ = ids
    write(database, aliases.point, "production", old)
    cache = PredictorCache(database, 2)

    def overtaken(session, ref):
        monkeypatch.undo()
        model = models.get(session, ref)
        write(database, aliases.point, "production", new)
        cache.refresh("production")
        write(database, aliases.delete, "production")
        cache.refresh("production")
        return model

    monkeypatch.setattr(models, "get", overtaken)
    assert get(cache, "production").model_id == old
    write(database, aliases.point, "production", new)
    assert get(cache, "production").model_id == new
