"""Writes a new folder of stored data, once for each release: `python -m tests.compatibility.record FOLDER`.

It holds a dump of SQLite and of PostgreSQL, and what the API answered from each.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from tests.harness.api import answer
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL, postgresql_programs
from tests.harness.site import Site

DECISION = {
    "scale": {"points": 600, "odds": 50, "double": 20},
    "bands": [{"name": "approve"}, {"name": "refer", "from": 0.3}, {"name": "decline", "from": 0.6}],
    "cutoff": {"share": 0.3},
    "overrides": [
        {"id": "k1", "label": "bad", "code": "AGE", "conditions": [{"column": "age", "op": "<=", "value": 19}]}
    ],
}


def loans(rows=400):
    draw = np.random.default_rng(0)
    table = pd.DataFrame({"age": draw.integers(18, 70, rows), "debt": draw.lognormal(3, 1, rows).round(1)})
    table["income"], table["sex"] = draw.lognormal(3, 1, rows).round(1), draw.choice(["f", "m"], rows)
    table["city"] = draw.choice(["Łódź", "Oslo", None], rows)
    table["sent"] = (np.datetime64("2026-01-01T00:00") + draw.integers(0, 500_000, rows)).astype(str)
    at_night = pd.to_datetime(table["sent"]).dt.hour < 6
    odds = 3.5 * (table["debt"] / table["income"] > 2) + 3 * at_night - 0.08 * table["age"] + 0.5
    return table.assign(risk=np.where(draw.logistic(size=rows) < odds, "bad", "good"))


def fill(api):
    table = loans()
    dataset = api.upload(table.to_csv(index=False, sep=";", decimal=",").encode(), "loans.csv")
    first = {"name": "Loans", "protected": ["sex"], "params": {"max_rules": 4}, **DECISION}
    jobs = [api.submit(dataset, first, "risk"), api.submit(dataset, {"params": {"max_points": 5}}, "risk")]
    card, checklist = map(api.model_of, jobs)
    jobs.append(api.submit(dataset, {"start_from": card["id"], "locked": ["r1"]}, "risk"))
    derived = answer(api.post(f"/v1/models/{card['id']}/derive", json={"cutoff": {"probability": 0.4}}), 201)
    refs = [card["id"], checklist["id"], api.model_of(jobs[-1])["id"], derived["id"]]
    answer(api.put("/v1/aliases/production", json={"model_id": card["id"], "challenger_id": derived["id"]}))
    request = {"kind": "evaluate", "model": "production", "dataset_id": dataset["id"]}
    measured = api.wait(answer(api.post("/v1/jobs", json=request), 202))
    records = json.loads(table.drop(columns="risk").head(8).to_json(orient="records"))
    predictions = {ref: api.predict(ref, *records)["predictions"] for ref in (*refs, "production")}
    watched = "/v1/models/production/monitor"
    wait_until(lambda: (answer(api.get(watched))["challenger"] or {}).get("rows"))
    paths = [f"/v1/datasets/{dataset['id']}", *(f"/v1/jobs/{job['id']}" for job in jobs)]
    paths += [*(f"/v1/models/{ref}" for ref in refs), f"/v1/jobs/{measured['id']}/result", "/v1/aliases/production"]
    paths += fill_log(api, table, card["id"], derived["id"])
    return {"answers": {path: answer(api.get(path)) for path in paths}, "records": records, "predictions": predictions}


def fill_log(api, table, model_id, challenger_id):
    """Logs decisions that are kept for a century, and gives some an outcome. Returns the paths that show them."""
    alias = "/v1/aliases/logged"
    setting = {"model_id": model_id, "challenger_id": challenger_id, "log": {"id": "ref", "days": 36_500}}
    answer(api.put(alias, json={**setting, "note": "Approved in Łódź"}))
    rows = json.loads(table.head(40).to_json(orient="records"))
    outcomes = [{"id": f"A-{at}", "label": row.pop("risk")} for at, row in enumerate(rows)]
    api.predict("logged", *({"ref": f"A-{at}", **row} for at, row in enumerate(rows)))
    answer(api.post(f"{alias}/outcomes", json={"outcomes": outcomes[:30]}))
    return [alias, f"{alias}/decisions", f"{alias}/decisions?id=A-7"]


def record(folder, name, url, dump):
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch), database_url=url) as site:
        service = site.migrate().serve()
        recorded = fill(service.api)
        service.stop()
        with site.database.write() as session:  # a worker's row names the machine
            session.connection().exec_driver_sql("DELETE FROM workers")
            session.connection().exec_driver_sql("UPDATE jobs SET worker = 'worker'")
        (folder / f"{name}.json").write_text(json.dumps(recorded, ensure_ascii=False), encoding="utf-8")
        (folder / f"{name}.sql").write_text(dump(site), encoding="utf-8")


def dump_sqlite(site):
    with closing(sqlite3.connect(site.folder / "data" / "evorules.db")) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def dump_postgresql(site):
    command = [postgresql_programs() / "pg_dump", "--inserts", "--no-owner", site.given["database_url"]]
    lines = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))


if __name__ == "__main__":
    new = Path(sys.argv[1])
    new.mkdir()  # a folder that exists is never written again
    record(new, "sqlite", None, dump_sqlite)
    with PostgreSQL() as server:
        record(new, "postgresql", server.new_database(), dump_postgresql)
