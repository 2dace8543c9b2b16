"""A model of an earlier release gets its spec and its tables.

`models.json` has a row as each release stored it, and what 0.2.0 derived from that. It is never rewritten.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from sqlalchemy import JSON, column, insert, table

from evorules.decisions.deriving import Derivation, derive
from evorules_migrations.schema import alembic_config
from evorules_store import decided
from evorules_store.queries import models
from evorules_store.specs import spec_of

DUMP = Path(__file__).parent / "format-1" / "sqlite.sql"
RELEASED = json.loads(Path(__file__).with_name("models.json").read_bytes())


def test_an_edit_of_an_edit_has_the_first_models_request(site, tmp_path):
    (tmp_path / "data").mkdir(exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "data" / "evorules.db", isolation_level=None)) as connection:
        connection.executescript(DUMP.read_text(encoding="utf-8"))
        first, second, third = (id for (id,) in connection.execute("SELECT id FROM models ORDER BY created_at"))
        as_edit = "UPDATE models SET request = NULL, job_id = NULL, parent_id = ? WHERE id = ?"
        connection.executemany(as_edit, [(first, second), (second, third)])
    with site.migrate().database.read() as session:
        trained, edit = (spec_of(models.get(session, id)) for id in (first, third))
    assert edit.trained
    assert (edit.method, edit.params["generations"]) == (trained.method, 12)


def upgraded(site, release, **others):
    """The release's model as `old`, and `others` as models that were made from it, once they are migrated."""
    with site.database.write() as session:
        command.upgrade(alembic_config(session.connection()), RELEASED[release]["revision"])
    with site.database.write() as session:
        for at, (name, documents) in enumerate({"old": RELEASED[release]["row"], **others}.items()):
            row = {
                "id": name,
                "created_at": at,
                "text": "",
                "engine_version": release,
                "parent_id": "old" if at else None,
            }
            documents = {"warnings": [], "history": [], **documents}
            columns = (*map(column, row), *(column(field, JSON) for field in documents))
            session.execute(insert(table("models", *columns)).values(row | documents))
    with site.migrate().database.read() as session:
        return [decided.from_row(models.get(session, name)) for name in ("old", *others)]


def assert_derives_as_it_did(model, then):
    child = derive(model, Derivation(**then["request"]))
    assert (child.rule_set.costs, child.evaluation.confusion_matrix) == (then["costs"], then["confusion_matrix"])
    assert child.evaluation.accuracy.mean == pytest.approx(then["accuracy"])
    if then["shares"]:
        assert [group.share.value for group in child.evaluation.fairness.columns[0].groups] == pytest.approx(
            then["shares"]
        )


@pytest.mark.parametrize("release", RELEASED)
def test_a_stored_model_gives_the_derived_models_that_the_second_release_gave(site, release):
    [model] = upgraded(site, release)
    for then in RELEASED[release]["derived"]:
        assert_derives_as_it_did(model, then)


def test_figures_from_a_table_of_cutoffs_say_so_and_serve_an_edit_of_the_cutoff_too(site):
    then = RELEASED["0.1.0"]["derived"][1]
    model, edit = upgraded(
        site, "0.1.0", edit={"rule_set": RELEASED["0.1.0"]["row"]["rule_set"] | {"costs": {"bad": 9}}}
    )
    assert derive(model, Derivation()).evaluation.leaves_out == []
    assert "stored without the counts" in derive(model, Derivation(**then["request"])).evaluation.leaves_out[0]
    assert_derives_as_it_did(edit, then)


def test_the_patterns_get_the_weights_of_their_rows(site):
    [model] = upgraded(site, "0.2.0")
    then, now = RELEASED["0.2.0"]["row"]["evidence"]["training"], model.tables.in_training(model.rule_set)
    assert now.weight.sum() == pytest.approx(sum(then["weights"]))
    assert now.weight @ now.low == pytest.approx(np.dot(then["weights"], then["odds"]))
