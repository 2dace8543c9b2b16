"""What many aliases, wide models and large calls cost a service: `python -m benchmarks.serving FOLDER`."""

import argparse
import gc
import http.client
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import orjson
import pandas as pd
import psutil

from benchmarks.pages import markdown
from evorules.rules.rule_set import RuleSet
from evorules.scoring.records import RecordScorer
from tests.harness.api import RULE_SET, answer
from tests.harness.site import Service, Site

ALIASES = 200
Records = list[dict[str, Any]]


class Caller:
    """One kept connection, with next to no work of its own."""

    def __init__(self, service: Service) -> None:
        self._connection = http.client.HTTPConnection(service.api.base_url.host, service.api.base_url.port)

    def milliseconds(self, path: str, body: bytes | None = None) -> float:
        start = time.perf_counter()
        self._connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return 1000 * (time.perf_counter() - start)


def body_of(records: Records) -> bytes:
    return orjson.dumps({"records": records})


def cpu_seconds(service: Service, work: Callable[[], object]) -> str:
    process = psutil.Process(service.popen.pid)
    before = sum(process.cpu_times()[:2])
    work()
    return f"{sum(process.cpu_times()[:2]) - before:.2f} s"


def remembered(rule_set: dict[str, Any], records: Records) -> str:
    """All that a compiled model holds, after it has answered the records both one by one and together."""
    RecordScorer(RuleSet.from_dict(rule_set)).score(records)  # so that what is imported lazily does not count
    tracemalloc.start()
    scorer = RecordScorer(RuleSet.from_dict(rule_set))
    scorer.score(records)
    for record in records:
        scorer.score([record])
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return f"{held / 1e6:.1f} MB"


def many_aliases(service: Service, model: dict[str, Any], records: Records) -> dict[str, str]:
    api, names = service.api, [f"alias-{number}" for number in range(ALIASES)]
    for name in names:
        derived = answer(api.post(f"/v1/models/{model['id']}/derive", json={"name": name}), 201)
        answer(api.put(f"/v1/aliases/{name}", json={"model_id": derived["id"]}))
    bodies = [body_of([record]) for record in records]

    def call_in_turn(rounds: int) -> float:
        caller = Caller(service)  # a new one, as the service closes a connection that was idle during the scrapes
        calls = islice(zip(cycle(names), cycle(bodies)), rounds * ALIASES)
        taken = [caller.milliseconds(f"/v1/models/{name}/predict", body) for name, body in calls]
        return sum(taken) / len(taken)

    def scrape() -> str:
        api.get(f"/v1/models/{names[0]}/monitor")  # which has the counts written
        return cpu_seconds(service, lambda: api.get("/metrics"))

    call_in_turn(1)
    found = {f"{ALIASES} aliases called in turn, the mean call": f"{call_in_turn(100):.2f} ms"}
    found["`/metrics` with them, the first scrape"] = scrape()
    found["a scrape with no calls since"] = scrape()
    call_in_turn(1)
    return found | {"a scrape after calls to all of them": scrape()}


def loop_held(service: Service, overrides: int) -> str:
    """The slowest answer of `/health/live` while a call of 5,000 short records is answered: the median of nine."""
    rng, names = np.random.default_rng(0), [f"c{at}" for at in range(8)]

    def above(at: int, value: int) -> list[dict[str, Any]]:
        return [{"column": names[at % len(names)], "op": ">", "value": value}]

    rules = [
        {"id": f"r{at}", "label": "bad", "weight": 0.1 + at / 20, "conditions": above(at, 4 * at)} for at in range(20)
    ]
    ruled = [
        {"id": f"k{at}", "label": "bad", "conditions": [*above(at, 80 + at % 19), *above(at + 1 + at // 19, 50)]}
        for at in range(overrides)
    ]
    columns = [{"name": name, "type": "number"} for name in names]
    model = service.api.import_model({**RULE_SET, "columns": columns, "rules": rules, "overrides": ruled})
    caller, watcher, slowest = Caller(service), Caller(service), []
    with ThreadPoolExecutor(1) as thread:
        for _ in range(9):
            body = body_of([dict(zip(names, row, strict=True)) for row in rng.integers(0, 99, (5000, 8)).tolist()])
            calling, waits = thread.submit(caller.milliseconds, f"/v1/models/{model['id']}/predict", body), [0.0]
            while not calling.done():
                waits.append(watcher.milliseconds("/health/live"))
            calling.result()
            slowest.append(max(waits))
    return f"{median(slowest):.0f} ms"


def idle_memory(site: Site) -> str:
    """Proportional memory of all its processes, once they have come to rest."""
    process = psutil.Process(site.serve(warm_up=True).popen.pid)

    def spent() -> float:
        return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))

    before = -1.0
    while (now := spent()) - before > 0.2:
        before = now
        time.sleep(3)
    return f"{sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))) / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds spambase.csv")
    table = parser.parse_args().folder / "spambase.csv"
    frame = pd.read_csv(table).sample(frac=1, random_state=0)
    records, found = orjson.loads(frame.iloc[:, :-1].to_json(orient="records")), {}
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        found["an idle `evorules serve`, with its worker"] = idle_memory(site)
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        api = (service := site.serve()).api
        model = api.model_of(api.submit(api.upload(table.read_bytes(), table.name), {}, frame.columns[-1]))
        print(f"{len(model['rule_set']['rules'])} rules on {len(model['rule_set']['columns'])} columns\n")
        found[f"a model's memory after {len(records):,} records"] = remembered(model["rule_set"], records)
        found["the event loop, held by 5,000 records to 20 rules"] = loop_held(service, 0)
        found["the same with 100 overrides"] = loop_held(service, 100)
        found |= many_aliases(service, model, records)
    print(markdown(["cost", "measured"], found.items()))


if __name__ == "__main__":
    main()
