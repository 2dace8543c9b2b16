"""What lists of huge models and idle event streams cost a service, at one and at ten times the size."""

import socket
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.pages import markdown
from evorules_store.tables import Model
from tests.harness.api import RULE_SET
from tests.harness.site import Service, Site

_IDLE_SECONDS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        service = site.serve("--no-worker")
        streams = [[f"{count:,}", f"{idle_streams(service, count):.1%}"] for count in (0, 200, 2000)]
        print(markdown(["idle streams, on up to 1,000 jobs", "of a core"], streams), end="\n\n")
    rows = []
    for rules in (100, 1000):
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
            add_models(site.migrate(), rules)
            service = site.serve("--no-worker")
            small = service.api.import_model()["id"]
            service.api.get("/datasets")  # so that the templates are compiled
            for title, path in {"list": "/v1/models?limit=200", "Use page": f"/models/{small}/use"}.items():
                rows.append([f"{title}, {rules:,} rules each", *cost(service, path)])
    print(markdown(["200 models", "CPU", "memory"], rows))


def idle_streams(service: Service, count: int) -> float:
    api, process = service.api, psutil.Process(service.popen.pid)
    dataset, jobs = api.upload(), api.items("jobs", limit=200)
    jobs += [api.submit(dataset) for _ in range(min(count, 1000) - len(jobs))]
    with ExitStack() as streams:
        for number in range(count):
            stream = streams.enter_context(socket.create_connection((api.base_url.host, api.base_url.port)))
            path = f"/v1/jobs/{jobs[number % len(jobs)]['id']}/events"
            stream.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert stream.recv(12) == b"HTTP/1.1 200"
        time.sleep(1)
        process.cpu_percent()
        time.sleep(_IDLE_SECONDS)
        return process.cpu_percent() / 100


def add_models(site: Site, rules: int) -> None:
    """Straight into the database, as importing them takes longer than all the rest."""
    values = [f"value {number}" for number in range(100)]
    conditions = [{"column": "purpose", "op": "in", "value": values}]
    listed = [{**RULE_SET["rules"][0], "id": f"r{number}", "conditions": conditions} for number in range(rules)]
    row = {"rule_set": {**RULE_SET, "rules": listed}, "text": str(values) * rules, "warnings": [], "engine_version": ""}
    for _ in range(200):
        with site.database.write() as session:
            session.add(Model(**row))


def cost(service: Service, path: str) -> list[str]:
    process = psutil.Process(service.popen.pid)
    cpu, before = sum(process.cpu_times()[:2]), process.memory_info().rss
    response = service.api.get(path)
    assert response.is_success, response.text
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return [f"{sum(process.cpu_times()[:2]) - cpu:.2f} s", f"{(peak - before) / 1e6:.0f} MB"]


if __name__ == "__main__":
    main()
