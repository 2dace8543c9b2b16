"""A database that an earlier version wrote opens whole, and predicts as it did.

Each folder here has a dump of SQLite and of PostgreSQL, and what the API answered from it. They are never rewritten.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from evorules_worker.attempts import attempt
from tests.harness.api import answer
from tests.harness.site import Site

DUMPS = sorted(Path(__file__).parent.glob("*/*.sql"))


@pytest.fixture(scope="module", params=DUMPS, ids=lambda dump: f"{dump.parent.name}-{dump.stem}")
def restored(request, tmp_path_factory):
    dump, folder, url = request.param, tmp_path_factory.mktemp("restored"), None
    if dump.stem == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        with psycopg.connect(url) as connection:
            connection.execute(dump.read_bytes())
    else:
        (folder / "data").mkdir()
        with closing(sqlite3.connect(folder / "data" / "evorules.db")) as connection:
            connection.executescript(dump.read_text(encoding="utf-8"))
    with Site(folder, database_url=url) as site:
        api = site.migrate().serve("--no-worker").api
        api.site = site
        yield api, json.loads(dump.with_suffix(".json").read_bytes())


def assert_holds(now, then, where):
    """Later versions may add fields, but not change or drop one."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        for at, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    else:
        assert now == (pytest.approx(then, rel=1e-12) if isinstance(then, float) else then), where


def test_all_that_was_stored_is_there(restored):
    api, recorded = restored
    for path, then in recorded["answers"].items():
        assert_holds(answer(api.get(path)), then, path)


def test_every_model_and_the_alias_predict_as_they_did(restored):
    api, recorded = restored
    for ref, then in recorded["predictions"].items():
        # An answer from before `factors` had whole rules as its reasons, which the changelog tells of.
        kept = [{key: each[key] for key in each if key != "reasons" or "factors" in each} for each in then]
        assert_holds(api.predict(ref, *recorded["records"])["predictions"], kept, ref)


def test_the_stored_file_is_read_as_it_was(restored):
    api, recorded = restored
    [dataset] = api.items("datasets")
    [then] = [result for path, result in recorded["answers"].items() if path.endswith("/result")]
    request = {"kind": "evaluate", "model": "production", "dataset_id": dataset["id"]}
    job = answer(api.post("/v1/jobs", json=request), 202)
    attempt(api.site.database, api.site.settings, "here", job["id"])
    assert_holds(answer(api.get(f"/v1/jobs/{job['id']}/result"))["rules"], then["rules"], "rules")


def test_deriving_gives_what_the_stored_figures_allow(restored):
    api, recorded = restored
    parent = next(then for then in recorded["answers"].values() if "rule_set" in then and then["evaluation"])
    child = answer(api.post(f"/v1/models/{parent['id']}/derive", json={"cutoff": {"probability": 0.9}}), 201)
    api.delete(f"/v1/models/{child['id']}")
    for kept in ("auc", "log_loss", "stability"):
        assert_holds(child["evaluation"][kept], parent["evaluation"][kept], kept)
    if "gains" in parent["evaluation"]:  # it was stored with the counts of its held-out rows
        assert child["evaluation"]["leaves_out"] == []
        assert child["evaluation"]["confusion_matrix"] != parent["evaluation"]["confusion_matrix"]
    else:
        assert "leave out the new costs" in child["evaluation"]["leaves_out"][0]
