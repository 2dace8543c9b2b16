"""Prediction speed over HTTP and in the library: `python -m benchmarks.predicting FOLDER`.

It needs wrk, and starts its servers on loopback with the tests' harness, so it needs the `test` extra too.
"""

import argparse
import gc
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import orjson
import pandas as pd
import psutil
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

from benchmarks import peers, tables
from evorules import RuleClassifier
from tests.harness.api import Api, answer
from tests.harness.processes import Process, free_port
from tests.harness.site import Service, Site

ROUNDS = 3
CONNECTIONS = 16
BATCH = 1000
SWITCHING_SECONDS = 10
BODIES = 48_000  # one-record bodies, sent in turn, so that records hardly repeat
PATH = "/v1/models/production/predict"

# Sends the lines of a file in turn, and prints its figures on one line.
_SCRIPT = """
local requests, at = {}, 0
function init(args)
  local headers = {["Content-Type"] = "application/json", Authorization = args[2] and "Bearer " .. args[2]}
  for body in io.lines(args[1]) do requests[#requests + 1] = wrk.format("POST", nil, headers, body) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(run, latency)
  local errors = run.errors.connect + run.errors.read + run.errors.write + run.errors.status + run.errors.timeout
  print("figures", run.requests, run.duration, errors, latency:percentile(50), latency:percentile(99), latency.max)
end
"""


class Records(BaseModel):
    records: list[dict[str, Any]]


def empty_app() -> FastAPI:
    """The peer takes the same body, and does nothing. Its second route does not even parse it."""
    app = FastAPI()

    @app.post("/v1/models/{ref}/predict")
    async def parsed(ref: str, body: Records) -> Response:
        return Response(b"{}", media_type="application/json")

    @app.post("/unparsed")
    async def unparsed(request: Request) -> Response:
        await request.body()
        return Response(b"{}", media_type="application/json")

    gc.freeze()  # as the service does
    return app


@dataclass(frozen=True)
class Target:
    server: "Service | Peer"
    path: str = PATH
    key: str | None = None


@dataclass(frozen=True)
class Run:
    """`cpu_rate` is calls for each CPU second of the server, which other programs on the machine disturb less."""

    rate: float
    cpu_rate: float
    p50: float
    p99: float
    slowest: float


def load(target: Target, bodies: Path, seconds: int, connections: int = CONNECTIONS) -> Run:
    script = bodies.with_suffix(".lua")
    script.write_text(_SCRIPT)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
    command += [target.server.url + target.path, "--", str(bodies), *filter(None, [target.key])]
    before = _cpu_seconds(target.server)
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    calls, duration, errors, *latencies = map(float, re.findall(r"figures\s(.+)", output)[0].split())
    if errors:
        sys.exit(f"{errors:.0f} calls failed:\n{output}")
    milliseconds = (each / 1e3 for each in latencies)
    return Run(calls / duration * 1e6, calls / (_cpu_seconds(target.server) - before), *milliseconds)


def _cpu_seconds(server: Process) -> float:
    """With those of its children that serve, and not those of a job."""
    parent = psutil.Process(server.popen.pid)
    serving = [child for child in server.descendants("spawn_main") if child.ppid() == parent.pid]
    return sum(sum(each.cpu_times()[:2]) for each in (parent, *serving))


def compare(title: str, targets: dict[str, Target], bodies: Path, seconds: int, connections: int = CONNECTIONS) -> None:
    """Prints a table. The targets take turns, and each figure is the median of the rounds. Ratios are to the first."""
    records = len(records_in(bodies))
    for target in targets.values():
        load(target, bodies, 1, connections)
    rounds = [[load(target, bodies, seconds, connections) for target in targets.values()] for _ in range(ROUNDS)]
    print(f"\n| {title} | records a second | ratio | ratio by CPU time | p50, ms | p99, ms |")
    print("|---|---:|---:|---:|---:|---:|")
    for at, name in enumerate(targets):
        rate, p50, p99 = (median(getattr(runs[at], figure) for runs in rounds) for figure in ("rate", "p50", "p99"))
        ratio = median(runs[at].rate / runs[0].rate for runs in rounds)
        cpu_ratio = median(runs[at].cpu_rate / runs[0].cpu_rate for runs in rounds)
        print(f"| {name} | {rate * records:,.0f} | {ratio:.2f} | {cpu_ratio:.2f} | {p50:.2f} | {p99:.2f} |", flush=True)


def write_bodies(path: Path, frame: pd.DataFrame, records: int, bodies: int) -> Path:
    """Each record has every column of the table but the target, whether the rules use it or not."""
    rows = orjson.loads(frame.iloc[: records * bodies, :-1].to_json(orient="records"))
    lines = [orjson.dumps({"records": rows[at : at + records]}) for at in range(0, len(rows), records)]
    path.write_bytes(b"\n".join(lines))
    return path


def records_in(bodies: Path) -> list[dict[str, Any]]:
    """Those of the first body."""
    return list(orjson.loads(bodies.read_bytes().partition(b"\n")[0])["records"])


class Peer(Process):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.predicting:empty_app", "--no-access-log"]
        super().__init__([*command, "--port", port], folder / "peer.log")

    def is_up(self) -> bool:
        return "running on" in self.log()


class Uncounted(Service):
    """A service whose counter takes no note of calls, which no setting can make it do."""

    def start(self) -> "Uncounted":
        patch = "from evorules_service.monitor.counter import CallCounter; CallCounter.note = lambda *_: None"
        run = f"{patch}; from evorules_service.cli import main; main()"
        self.command = [sys.executable, "-c", run, *self.command[self.command.index("serve") :]]
        return super().start()


def counting(site: Site, challenger_id: str, one: Path, many: Path, seconds: int) -> None:
    """A run lasts over several of the counter's writes, so that their cost is in it."""
    body = {"model_id": "production", "challenger_id": challenger_id}
    uncounted, service = (
        kind(["--no-worker"], site.folder / "counting.log", site.environment()) for kind in (Uncounted, Service)
    )
    with uncounted, service:
        answer(service.api.put("/v1/aliases/challenged", json=body))
        targets = {
            "without counting": Target(uncounted),
            "counting": Target(service),
            "counting, with a challenger": Target(service, PATH.replace("production", "challenged")),
        }
        compare(f"1 record, {CONNECTIONS} connections", targets, one, 2 * seconds)
        compare(f"{BATCH:,} records, 2 connections", targets, many, seconds, 2)


def switching(api: Api, server: Service, model_ids: list[str], bodies: Path) -> None:
    """One service moves the alias while wrk calls another. `load` gives up if a single call fails."""
    (record,), delays = records_in(bodies), []
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load, Target(server), bodies, SWITCHING_SECONDS)
        for model_id in cycle(model_ids):
            time.sleep(random.random() / 3)  # so that switches do not fall in step with the other's checks
            answer(api.put("/v1/aliases/production", json={"model_id": model_id}))
            start = time.perf_counter()
            while server.api.predict("production", record)["model_id"] != model_id:
                time.sleep(0.005)
            delays.append(1000 * (time.perf_counter() - start))
            if loading.done():
                break
    calls = loading.result().rate * SWITCHING_SECONDS
    print("\n| switches | calls meanwhile | another process follows: median, ms | slowest, ms |\n|---:|---:|---:|---:|")
    print(f"| {len(delays)} | {calls:,.0f} | {median(delays):.0f} | {max(delays):.0f} |", flush=True)


def over_http(table: Path, site: Site, seconds: int, only_counting: bool) -> None:
    frame = pd.read_csv(table, keep_default_na=False, na_values=[""])
    one = write_bodies(site.folder / "one", frame, 1, BODIES)
    many = write_bodies(site.folder / "many", frame, BATCH, 48)
    service, empty, key = site.serve(), site.enter_context(Peer(site.folder)), secrets.token_urlsafe()
    api = service.api
    train = partial(api.submit, api.upload(table.read_bytes(), table.name), {}, frame.columns[-1])
    model = api.model_of(train(evaluation={"kind": "none"}))
    answer(api.put("/v1/aliases/production", json={"model_id": model["id"]}))
    print(f"{len(model['rule_set']['rules'])} rules on {len(model['rule_set']['columns'])} columns")

    copy = api.import_model(model["rule_set"])
    counting(site, copy["id"], one, many, seconds)
    if only_counting:
        return
    pair = {"empty FastAPI endpoint": Target(empty), "evorules": Target(service)}
    others = {
        "evorules, with a key": Target(site.serve("--no-worker", api_key=key), key=key),
        "evorules, `--workers 2`": Target(site.serve("--no-worker", "--workers", 2)),
        "empty endpoint that does not parse": Target(empty, "/unparsed"),
    }
    compare(f"1 record, {CONNECTIONS} connections", pair | others, one, seconds)
    compare("1 record, 1 connection", pair, one, seconds, 1)
    compare(f"{BATCH:,} records, 2 connections", pair, many, seconds, 2)
    switching(api, site.serve("--no-worker"), [copy["id"], model["id"]], one)
    jobs = [train(evaluation={"kind": "cv", "folds": 20}, seed=seed) for seed in range(30)]
    api.wait_for_work(jobs[0])
    compare(f"while a job trains: 1 record, {CONNECTIONS} connections", pair, one, seconds)
    compare("while a job trains: 1 record, 1 connection", pair, one, seconds, 1)
    if api.job(jobs[-1])["finished_at"]:
        sys.exit("The jobs ended before the measurement did.")


def in_library(table: Path) -> None:
    X, y = tables.load(table)
    X = peers.plain_names(X)
    ours, peer = RuleClassifier().fit(X, y), peers.lightgbm_model().fit(X, y)
    print("\n| library | rows | evorules, ms | LightGBM, ms | times as fast |\n|---|---:|---:|---:|---:|")
    for method in ("predict", "predict_proba"):
        for rows in (X, X.head(BATCH), X.head(1)):
            our_ms, peer_ms = (_milliseconds(partial(getattr(model, method), rows)) for model in (ours, peer))
            print(f"| `{method}` | {len(rows):,} | {our_ms:.2f} | {peer_ms:.2f} | {peer_ms / our_ms:.1f} |")


def _milliseconds(call: Callable[[], object]) -> float:
    """The median CPU time."""
    times = []
    for _ in range(9):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult.csv")
    parser.add_argument("--seconds", type=int, default=2, help="of each run of wrk")
    parser.add_argument("--counting", action="store_true", help="only what counting calls costs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        over_http(arguments.folder / "adult.csv", site, arguments.seconds, arguments.counting)
    if not arguments.counting:
        in_library(arguments.folder / "adult.csv")


if __name__ == "__main__":
    main()
