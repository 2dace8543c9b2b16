"""A database that an earlier version wrote opens whole, and predicts as it did.

Each folder here has a dump of SQLite and of PostgreSQL, and what the API answered from it. They are never rewritten.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from evorules_worker.attempts import attempt
from tests.compatibility.record import loans
from tests.harness.api import answer, refusal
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
        if "rule_set" in then:  # it is shown in today's format, and its text in today's words
            now = answer(api.get(path))
            assert now["rule_set"]["format"] == 3
            assert rule_lines(now["text"]) == rule_lines(then["text"]) or then["rule_set"]["format"] == 1
            then = {**then, "rule_set": {**then["rule_set"], "format": 3}, "text": now["text"]}
        assert_holds(answer(api.get(path)), then, path)


def rule_lines(text):
    return [without_steps(line) for line in text.splitlines() if re.match(r"r\d+ ", line)]


def without_steps(line):
    """Steps were listed one by one, and now take one phrase. The last of them stays."""
    return re.sub(r"and again .*? (\S+)(?=  |$)", r"and again \1", line)


def test_every_model_and_the_alias_predict_as_they_did(restored):
    api, recorded = restored
    for ref, then in recorded["predictions"].items():
        # The reasons have changed in each release, as the changelog tells.
        kept = [{key: each[key] for key in each if key not in ("reasons", "factors")} for each in then]
        assert_holds(api.predict(ref, *recorded["records"])["predictions"], kept, ref)
        again = api.import_model(answer(api.get(f"/v1/models/{ref}"))["rule_set"])
        assert_holds(api.predict(again["id"], *recorded["records"])["predictions"], kept, ref)
        api.delete(f"/v1/models/{again['id']}")


def test_one_request_gives_a_stored_model_its_fills(restored):
    api, recorded = restored
    parent, records = answer(api.get("/v1/models/production")), recorded["records"]
    response = api.post("/v1/models/production/derive", json={"fills": True})
    if recorded["answers"][f"/v1/models/{parent['id']}"]["rule_set"]["format"] >= 3:  # it was trained with them
        assert response.json()["rule_set"] == parent["rule_set"]
        return
    if "gains" not in recorded["answers"][f"/v1/models/{parent['id']}"]["evaluation"]:  # the first release counted less
        assert "`keep_reference`" in refusal(response, 422)
        return
    child = answer(response, 201)
    assert ["There is no fill for" in model["text"] for model in (parent, child)] == [True, False]
    assert ["best value" in model["text"] for model in (parent, child)] == [True, False]
    assert child["evaluation"]["confusion_matrix"] == parent["evaluation"]["confusion_matrix"]
    [fill] = (column["fill"] for column in child["rule_set"]["columns"] if column["name"] == "debt")
    assert fill == pytest.approx(loans()["debt"].median(), abs=0.2)
    blank, typical = api.predict(child["id"], records[0] | {"debt": None}, records[0] | {"debt": fill})["predictions"]
    assert blank["score"] == typical["score"]
    assert "override k1 needs it" in refusal(
        api.post("/v1/models/production/predict", json={"records": [records[0] | {"age": None}]}), 422
    )
    api.delete(f"/v1/models/{child['id']}")


def test_logged_decisions_still_count_and_take_outcomes(restored):
    api, recorded = restored
    if "/v1/aliases/logged" not in recorded["answers"]:  # an earlier release had no log
        assert answer(api.get("/v1/aliases/production"))["log"] is None
        return

    def outcomes():
        return answer(api.get("/v1/models/logged/monitor"))["performance"]["rows"]

    assert outcomes() == 30
    late = [{"id": "A-0", "label": "bad"}, {"id": "a-39", "label": "good"}]
    assert answer(api.post("/v1/aliases/logged/outcomes", json={"outcomes": late}))["matched"] == 2
    assert outcomes() == 31


def test_the_stored_file_is_read_as_it_was(restored):
    api, recorded = restored
    [dataset] = api.items("datasets")
    [then] = [result for path, result in recorded["answers"].items() if path.endswith("/result")]
    request = {"kind": "evaluate", "model": "production", "dataset_id": dataset["id"]}
    job = answer(api.post("/v1/jobs", json=request), 202)
    attempt(api.site.database, api.site.settings, "here", job["id"])
    now = answer(api.get(f"/v1/jobs/{job['id']}/result"))
    found, kept = ([own | {"text": without_steps(own["text"])} for own in each["rules"]] for each in (now, then))
    assert_holds(found, kept, "rules")


def test_deriving_gives_what_the_stored_figures_allow(restored):
    api, recorded = restored
    parent = next(then for then in recorded["answers"].values() if "rule_set" in then and then["evaluation"])
    child = answer(
        api.post(f"/v1/models/{parent['id']}/derive", json={"cutoff": {"probability": 0.9}, "bands": None}), 201
    )
    api.delete(f"/v1/models/{child['id']}")
    for kept in ("auc", "log_loss", "stability"):
        assert_holds(child["evaluation"][kept], parent["evaluation"][kept], kept)
    if "gains" in parent["evaluation"]:  # it was stored with the counts of its held-out rows
        assert child["evaluation"]["leaves_out"] == []
        assert child["evaluation"]["confusion_matrix"] != parent["evaluation"]["confusion_matrix"]
    else:
        assert "leave out the new costs" in child["evaluation"]["leaves_out"][0]


def test_every_model_can_be_trained_again(restored):
    api, recorded = restored
    [dataset] = api.items("datasets")
    for then in (each for each in recorded["answers"].values() if "rule_set" in each):
        asked = {"start_from": then["id"], "evaluation": {"kind": "none"}, "params": {"generations": 1}}
        job = answer(api.post("/v1/jobs", json={"dataset_id": dataset["id"], "target": "risk", **asked}), 202)
        attempt(api.site.database, api.site.settings, "here", job["id"])
        model = api.model_of(job)
        assert (model["parent_id"], model["request"]["protected"]) == (then["id"], then["request"].get("protected", []))
        assert model["rule_set"].get("bands") == then["rule_set"].get("bands")
