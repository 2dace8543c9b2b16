"""An edit that 0.1.0 stored knows the training that it came from."""

import sqlite3
from contextlib import closing
from pathlib import Path

from evorules_store.origins import origin_of
from evorules_store.queries import models

DUMP = Path(__file__).parent / "format-1" / "sqlite.sql"


def test_an_edit_of_an_edit_has_the_first_models_request(site, tmp_path):
    (tmp_path / "data").mkdir(exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "data" / "evorules.db", isolation_level=None)) as connection:
        connection.executescript(DUMP.read_text(encoding="utf-8"))
        first, second, third = (id for (id,) in connection.execute("SELECT id FROM models ORDER BY created_at"))
        as_edit = "UPDATE models SET request = NULL, job_id = NULL, parent_id = ? WHERE id = ?"
        connection.executemany(as_edit, [(first, second), (second, third)])
    with site.migrate().database.read() as session:
        trained, edit = (origin_of(models.get(session, id)) for id in (first, third))
    assert edit.trained
    assert edit.request == trained.request
