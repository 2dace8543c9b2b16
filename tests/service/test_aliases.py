import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from evorules_service.aliases.schemas import LISTED_CHANGES
from evorules_store.queries import keys
from tests.harness.api import Api, answer, refusal
from tests.store.rows import write

RECORD = {"months": 30, "purpose": "car"}


@pytest.fixture
def name():
    return f"alias-{secrets.token_hex(4)}"


def new_models(api, count):
    return [api.import_model()["id"] for _ in range(count)]


def put(api, name, model_id, **fields):
    return api.put(f"/v1/aliases/{name}", json={"model_id": model_id, **fields})


def roll_back(api, name, **query):
    return api.post(f"/v1/aliases/{name}/rollback", params=query)


def steps(changes):
    return [(change["action"], change["model_id"], change["undone"]) for change in changes]


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(lambda call: call(), calls))


def test_an_alias_stands_for_its_model_on_every_route_as_soon_as_it_moves(api, name):
    for model_id in new_models(api, 2):
        alias = answer(put(api, name, model_id))
        assert (alias["name"], alias["model_id"]) == (name, model_id)
        assert api.predict(name, RECORD)["model_id"] == model_id
        assert answer(api.get(f"/v1/models/{name}"))["id"] == model_id
        assert model_id in api.get(f"/v1/models/{name}/export").headers["content-disposition"]
        assert api.import_model(parent_id=name)["parent_id"] == model_id
        assert answer(api.get(f"/v1/aliases/{name}")) == alias
    assert answer(put(api, f"{name}.copy", name))["model_id"] == model_id


def test_each_rollback_goes_one_step_further_back_and_is_on_record(api, name):
    a, b, c, d = new_models(api, 4)
    for model_id in (a, b, c):
        put(api, name, model_id)
    assert answer(roll_back(api, name))["model_id"] == api.predict(name, RECORD)["model_id"] == b
    put(api, name, d)
    assert answer(roll_back(api, name))["model_id"] == b
    history = answer(roll_back(api, name))["history"]
    assert steps(history[::-1]) == [
        ("set", a, False),
        ("set", b, True),
        ("set", c, True),
        ("rollback", b, False),
        ("set", d, True),
        ("rollback", b, False),
        ("rollback", a, False),
    ]
    assert {change["changed_by"] for change in history} == {None}
    assert "start of its history" in refusal(roll_back(api, name), 409)


def test_the_history_says_when_and_by_which_key(site):
    site.migrate()
    (ann, ann_secret), (bo, bo_secret) = (write(site.database, keys.create, who, "admin") for who in ("Ann", "Bo"))
    url = site.serve("--no-worker").url
    with Api(url, ann_secret) as as_ann, Api(url, bo_secret) as as_bo:
        began = datetime.now(UTC)
        for model_id in new_models(as_ann, 2):
            put(as_ann, "production", model_id)
        history = answer(roll_back(as_bo, "production"))["history"][::-1]
    assert [change["changed_by"] for change in history] == [ann.id, ann.id, bo.id]
    times = [began, *(datetime.fromisoformat(change["created_at"]) for change in history), datetime.now(UTC)]
    assert times == sorted(times)


def test_a_repeated_put_is_no_step_to_roll_back(api, name):
    a, b = new_models(api, 2)
    put(api, name, a)
    assert answer(put(api, name, b, expected_model_id=a)) == answer(put(api, name, b, expected_model_id=a))
    assert answer(roll_back(api, name))["model_id"] == a


def test_an_alias_that_someone_else_has_moved_is_left_alone_on_request(api, name):
    a, b, c = new_models(api, 3)
    assert "does not exist" in refusal(put(api, name, a, expected_model_id=b), 409)
    refusal(api.get(f"/v1/aliases/{name}"), 404)
    put(api, name, a)
    before = answer(put(api, name, b))
    assert b in refusal(put(api, name, c, expected_model_id=a), 409)
    assert b in refusal(roll_back(api, name, expected_model_id=a), 409)
    assert answer(api.get(f"/v1/aliases/{name}")) == before


def test_an_alias_keeps_only_its_present_model_from_deletion(api, name):
    a, b = new_models(api, 2)
    put(api, name, a)
    put(api, name, b)
    for ref in (b, name):
        assert name in refusal(api.delete(f"/v1/models/{ref}"), 409)
    assert api.delete(f"/v1/models/{a}").status_code == 204
    assert f"{a}, which has been deleted" in refusal(roll_back(api, name), 409)
    assert api.predict(name, RECORD)["model_id"] == b
    assert api.delete(f"/v1/aliases/{name}").status_code == 204
    refusal(api.post(f"/v1/models/{name}/predict", json={"records": [RECORD]}), 404)
    before = [("delete", b, False), ("set", b, False), ("set", a, False)]
    assert steps(api.items(f"aliases/{name}/history")) == before
    assert steps(answer(put(api, name, b))["history"]) == [("set", b, False), *before]
    assert "start of its history" in refusal(roll_back(api, name), 409)


def test_a_note_is_kept_once_even_where_nothing_moves(api, name):
    a, b = new_models(api, 2)
    for fields in ({"note": "First"}, {"note": "First"}, {}, *[{"note": "Trial", "challenger_id": b}] * 2):
        history = answer(put(api, name, a, **fields))["history"]
    assert [(each["action"], each["note"], each["challenger_id"]) for each in history] == [
        ("amend", "Trial", b),
        ("set", "First", None),
    ]
    put(api, name, b)
    assert answer(roll_back(api, name, note="In the address"))["history"][0]["note"] == "In the address"


@pytest.mark.parametrize("bad", ["mdl_1", "a b", "-a", "é", "a" * 101, "a%0A"])
def test_a_name_must_be_plain_and_unlike_an_id(api, bad):
    assert "alias" in refusal(put(api, bad, "any"), 422)


def test_what_does_not_exist_is_a_404(api, name):
    assert "model 'mdl_none'" in refusal(put(api, name, "mdl_none"), 404)
    path = f"/v1/aliases/{name}"
    for response in (api.get(path), api.get(f"{path}/history"), api.delete(path), roll_back(api, name)):
        assert f"alias '{name}'" in refusal(response, 404)


def test_aliases_and_long_histories_come_in_pages(api, name):
    a, b = new_models(api, 2)
    moves = [a, b] * (LISTED_CHANGES // 2 + 1)
    for model_id in moves:
        alias = answer(put(api, name, model_id))
    history = api.items(f"aliases/{name}/history", limit=20)
    assert [change["model_id"] for change in history] == moves[::-1]
    assert alias["history"] == history[:LISTED_CHANGES]
    assert "cursor" in refusal(api.get(f"/v1/aliases/{name}/history?cursor=x"), 422)
    names = [f"{name}{letter}" for letter in "abc"]
    for each in names[::-1]:
        put(api, each, a)
    assert [alias["name"] for alias in api.items("aliases", limit=2) if alias["name"] in names] == names


def test_changes_at_the_same_time_take_turns(api, name):
    ids = new_models(api, 8)
    assert all(each.is_success for each in at_once(*(lambda to=to: put(api, name, to) for to in ids)))
    alias = answer(api.get(f"/v1/aliases/{name}"))
    order = [change["model_id"] for change in alias["history"]]
    assert sorted(order) == sorted(ids)
    assert api.predict(name, RECORD)["model_id"] == order[0]
    responses = at_once(*[lambda: roll_back(api, name)] * 8)
    assert sorted(each.status_code for each in responses) == [200] * 7 + [409]
    assert sorted(each.json()["model_id"] for each in responses if each.is_success) == sorted(order[1:])
    assert api.predict(name, RECORD)["model_id"] == order[-1]
    responses = at_once(*(lambda to=to: put(api, name, to, expected_model_id=order[-1]) for to in order[:-1]))
    assert sorted(each.status_code for each in responses) == [200] + [409] * 6


def test_a_model_is_either_deleted_or_pointed_to_never_both(api, name):
    for model_id in new_models(api, 10):
        pointed, deleted = at_once(
            lambda to=model_id: put(api, name, to), lambda to=model_id: api.delete(f"/v1/models/{to}")
        )
        assert (pointed.status_code, deleted.status_code) in [(200, 409), (404, 204)]
        assert api.get(f"/v1/models/{model_id}").is_success == pointed.is_success
