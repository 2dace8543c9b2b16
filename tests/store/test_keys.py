import pytest

from evorules_store.errors import NotFoundError
from evorules_store.queries import keys
from tests.store.rows import write


def test_a_key_is_revoked_by_its_id_its_name_or_itself(database):
    made = [write(database, keys.create, name, "train") for name in ("twin", "twin", "Ann", "kept")]
    for ref, cause in (("twin", "2 keys"), ("evo_typo", "no such key")):
        with pytest.raises(NotFoundError, match=cause):
            write(database, keys.revoke, ref)
    first = write(database, keys.revoke, made[0][0].id)
    write(database, keys.revoke, made[1][1])
    write(database, keys.revoke, "Ann")
    assert [key.name for key in write(database, keys.valid)] == ["kept"]
    assert write(database, keys.revoke, first.id).revoked_at == first.revoked_at


def test_a_key_has_only_so_many_sign_ins(database, monkeypatch):
    monkeypatch.setattr(keys, "MAX_SIGN_INS", 2)
    write(database, keys.sign_in, "of another", "key_2", 50)
    for seconds, cookie in enumerate("abc", 60):
        write(database, keys.sign_in, cookie, "key_1", seconds)
    write(database, keys.sign_in, "run out", "key_3", -1)
    assert set(write(database, keys.signed_in)) == {"b", "c", "of another"}
