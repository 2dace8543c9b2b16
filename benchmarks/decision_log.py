"""What the decision log costs, small and large: `python -m benchmarks.decision_log FOLDER`.

It needs wrk, PostgreSQL and the `test` extra, and about 1.5 GB of disk for each million entries.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import orjson
import pandas as pd
from sklearn.metrics import roc_auc_score
from sqlalchemy import func, insert, select, text

from benchmarks.pages import markdown
from benchmarks.predicting import BATCH, BODIES, CONNECTIONS, PATH, Target, compare, load, write_bodies
from evorules.tables.ids import id_hash
from evorules_store.database import Database
from evorules_store.decision_log.removal import expire
from evorules_store.queries.calls import DAY
from evorules_store.tables import LogEntry
from tests.harness.api import answer
from tests.harness.servers import PostgreSQL
from tests.harness.site import Service, Site

MILLION = 1_000_000
ALIAS = "/v1/aliases/yearly"
_COPIED = "deployment_id, record_id, record, prediction, challenger_prediction"


def rates(service: Service, model_id: str, one: Path, many: Path, seconds: int) -> None:
    for name, log in (("production", None), ("logged", {"id": "ref", "days": 400})):
        answer(service.api.put(f"/v1/aliases/{name}", json={"model_id": model_id, "log": log}))
    targets = {"without a log": Target(service), "logged": Target(service, PATH.replace("production", "logged"))}
    compare(f"1 record, {CONNECTIONS} connections", targets, one, seconds)
    compare("1 record, 1 connection", targets, one, 1, 1)
    compare(f"{BATCH:,} records, 2 connections", targets, many, 1, 2)


def first_million(database: Database, entries: int) -> list[float]:
    """Copies the alias's entries, each with an id of its own and over the past year. Returns the copies' risks."""
    with database.read() as session:
        latest = select(LogEntry.__table__).order_by(LogEntry.number.desc()).limit(entries)
        real = [dict(row) for row in session.execute(latest).mappings()][::-1]
    first = time.time() - 365 * DAY
    for start in range(0, MILLION, 20_000):
        copies = [
            real[at % entries]
            | {"record_id": f"A{at}", "id_hash": id_hash(f"A{at}"), "at": first + at * 364 * DAY / MILLION}
            for at in range(start, start + 20_000)
        ]
        with database.write() as session:
            session.connection().execute(
                insert(LogEntry), [{k: v for k, v in each.items() if k != "number"} for each in copies]
            )
    risks = [max(orjson.loads(row["prediction"])["probabilities"].items())[1] for row in real]
    return [risks[at % entries] for at in range(MILLION)]


def another_million(database: Database, first: int) -> None:
    """These are never looked up, so their hashes are random, and the database can copy them by itself."""
    is_sqlite = database.engine.dialect.name == "sqlite"
    hashed = "random()" if is_sqlite else "((random() - 0.5) * 1.8e19)::bigint"
    copying = text(
        f"INSERT INTO log_entries (at, id_hash, {_COPIED}) SELECT :now, {hashed}, {_COPIED}"
        " FROM log_entries WHERE number >= :start AND number < :start + 250000"
    )
    for start in range(first, first + MILLION, 250_000):
        with database.write() as session:
            session.execute(copying, {"start": start, "now": time.time()})


def stored_bytes(database: Database) -> int:
    is_sqlite = database.engine.dialect.name == "sqlite"
    pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with database.read() as session:
        return int(
            session.execute(text(pages if is_sqlite else "SELECT pg_database_size(current_database())")).scalar_one()
        )


def milliseconds(call: Callable[[], object], times: int) -> str:
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        call()
        taken.append(1000 * (time.perf_counter() - start))
    return f"{median(taken):,.0f} ({max(taken):,.0f})"


def beside_calls(service: Service, one: Path, work: Callable[[], object]) -> str:
    """Does the work while logged calls come one after another. `load` gives up if any of them fails."""
    target, runs, start = Target(service, PATH.replace("production", "logged")), [], time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        while not working.done():
            runs.append(load(target, one, 2, 1))
    working.result()
    p99, slowest = median(run.p99 for run in runs), max(run.slowest for run in runs)
    return f"{time.perf_counter() - start:.0f} s; {p99:.0f}, {slowest:.0f} ms"


def at_scale(
    site: Site, service: Service, frame: pd.DataFrame, models: list[str], one: Path, millions: int
) -> dict[str, str]:
    api, database, found = service.api, site.database, {}
    setting = {"model_id": models[0], "challenger_id": models[1], "log": {"id": "ref", "days": 400}}
    answer(api.put(ALIAS, json=setting))
    records = orjson.loads(frame.iloc[:, :-1].to_json(orient="records"))
    for start in range(0, len(records), 5000):
        api.predict("yearly", *records[start : start + 5000])
    before = stored_bytes(database)
    with database.read() as session:
        first = session.execute(select(func.max(LogEntry.number))).scalar_one() + 1
    risks = first_million(database, len(records))
    found["bytes an entry, with a challenger's answer"] = f"{(stored_bytes(database) - before) / MILLION:,.0f}"

    labels = np.resize(frame.iloc[:, -1].to_numpy(), MILLION)
    outcomes = pd.DataFrame({"ref": [f"A{at}" for at in range(MILLION)], "label": labels})
    table = api.upload(outcomes.sample(frac=1, random_state=0).to_csv(index=False).encode(), "outcomes.csv")

    def look_up() -> None:
        assert answer(api.get(f"{ALIAS}/decisions", params={"id": f"A{random.randrange(MILLION)}"}))["items"]

    found["1 million: look-up, ms"] = milliseconds(look_up, 100)
    for _ in range(millions - 1):
        another_million(database, first)
    size = f"{millions} million"
    found[f"{size}: look-up, ms"] = milliseconds(look_up, 100)
    found[f"{size}: the latest page, ms"] = milliseconds(partial(api.get, f"{ALIAS}/decisions"), 9)
    found[f"{size}: calls alone"] = beside_calls(service, one, partial(time.sleep, 3))

    def load_outcomes() -> None:
        job = answer(api.post(f"{ALIAS}/outcomes?wait=0", json={"dataset_id": table["id"]}), 202)
        while not (job := api.job(job))["finished_at"]:
            time.sleep(1)
        assert job["summary"]["matched"] == MILLION, job

    found[f"{size}: calls beside a million outcomes"] = beside_calls(service, one, load_outcomes)
    found[f"{size}: monitor, ms"] = milliseconds(partial(api.get, "/v1/models/yearly/monitor"), 5)
    auc = answer(api.get("/v1/models/yearly/monitor"))["performance"]["auc"]["mean"]
    found["its AUC less the exact one"] = f"{auc - roc_auc_score(outcomes.label == outcomes.label.max(), risks):+.5f}"
    found[f"{size}: erasing an id, ms"] = milliseconds(
        lambda: api.delete(f"{ALIAS}/decisions", params={"id": f"A{random.randrange(MILLION)}"}), 3
    )
    answer(api.put(ALIAS, json={**setting, "log": {"id": "ref", "days": 292}, "force": True}))
    found[f"{size}: calls beside the expiry of 200,000"] = beside_calls(service, one, partial(expire, database))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult.csv")
    parser.add_argument("--millions", type=int, default=10, help="of entries; 0 measures only the rates")
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    parser.add_argument("--databases", nargs="+", default=["SQLite", "PostgreSQL"])
    arguments = parser.parse_args()
    table = arguments.folder / "adult.csv"
    frame = pd.read_csv(table, keep_default_na=False, na_values=[""])
    frame.insert(0, "ref", range(len(frame)))
    for name in arguments.databases:
        with ExitStack() as stack:
            url = stack.enter_context(PostgreSQL("fsync=on")).url() if name == "PostgreSQL" else None
            site = stack.enter_context(Site(Path(stack.enter_context(tempfile.TemporaryDirectory())), database_url=url))
            service = site.migrate().serve()
            train = partial(
                service.api.submit, service.api.upload(table.read_bytes(), table.name), {}, frame.columns[-1]
            )
            jobs = [train(evaluation={"kind": "none"}, params=params) for params in ({}, {"max_size": 12})]
            models = [service.api.model_of(job)["id"] for job in jobs]
            one, many = (
                write_bodies(site.folder / "one", frame, 1, BODIES),
                write_bodies(site.folder / "many", frame, BATCH, 10),
            )
            print(f"\n{name}")
            rates(service, models[0], one, many, arguments.seconds)
            if arguments.millions:
                found = at_scale(site, service, frame, models, one, arguments.millions)
                print(f"\n{markdown(['', name], found.items())}", flush=True)


if __name__ == "__main__":
    main()
