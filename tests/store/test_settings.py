import pytest
from pydantic import ValidationError

from evorules_store.settings import Settings


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg", "postgresql+psycopg2"])
def test_any_spelling_of_postgresql_gets_the_installed_driver(scheme):
    url = Settings(database_url=f"{scheme}://ada:p%40ss@db/rules").database
    assert (url.drivername, url.password, url.database) == ("postgresql+psycopg", "p@ss", "rules")


@pytest.mark.parametrize("url", ["mysql://ada:hunter2@db/rules", "hunter2", "sqlite://", "sqlite:///:memory:"])
def test_an_unusable_database_is_refused_without_showing_its_password(url):
    with pytest.raises(ValidationError, match="postgresql://user") as refusal:
        Settings(database_url=url)
    assert "hunter2" not in str(refusal.value)


def test_an_empty_variable_is_not_set(monkeypatch):
    monkeypatch.setenv("EVORULES_API_KEY", "")
    assert Settings().api_key is None
