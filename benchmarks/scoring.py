"""Time and memory of a `score` job, beside polars copying the file: `python -m benchmarks.scoring FOLDER`.

It starts the service and its worker on loopback with the tests' harness, so it needs the `test` extra.
"""

import argparse
import io
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import polars as pl
import psutil

from tests.harness.api import Api, answer
from tests.harness.site import Site

SIZES = (250_000, 1_000_000, 2_000_000)


@dataclass
class Cost:
    """`megabytes` is the most memory beyond what the process held at the start."""

    cpu_seconds: float = 0
    megabytes: float = 0


@contextmanager
def cost_to(process: psutil.Process) -> Iterator[Cost]:
    cost, done = Cost(), threading.Event()
    seen, start = [process.memory_info().rss], sum(process.cpu_times()[:2])

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    yield cost
    done.set()
    cost.cpu_seconds, cost.megabytes = sum(process.cpu_times()[:2]) - start, (max(seen) - seen[0]) / 1e6


def copy_with_polars(path: Path) -> Cost:
    with cost_to(psutil.Process()) as cost:
        pl.read_csv(path.read_bytes(), infer_schema=False).write_csv(io.BytesIO())
    return cost


def score(api: Api, model_id: str, dataset_id: str) -> str:
    """The path of the result."""
    job = answer(api.post("/v1/jobs", json={"kind": "score", "model": model_id, "dataset_id": dataset_id}), 202)
    *_, (_, _, ended) = api.events(job)
    assert ended["status"] == "succeeded", ended
    return f"/v1/jobs/{job['id']}/result"


def measure(site: Site, path: Path, rows: int, model_id: str, small_id: str) -> str:
    """A table row. Every process is fresh, so that none finds memory that an earlier run left free."""
    with_parser = site.serve("--no-worker")
    dataset = with_parser.api.upload(path.read_bytes(), path.name)
    with_parser.stop()
    service = site.serve()
    for _ in range(4):  # so that both processes of the pool have imported all
        score(service.api, model_id, small_id)
    first, second = map(cost_to, service.descendants("spawn_main"))
    with first as one, second as other:
        result = score(service.api, model_id, dataset["id"])
    ours = max(one, other, key=lambda cost: cost.cpu_seconds)
    with cost_to(psutil.Process(service.popen.pid)) as download, service.api.stream("GET", result) as response:
        lines = sum(piece.count(b"\n") for piece in response.iter_bytes())
    assert lines == rows + 1
    service.stop()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        peer = pool.submit(copy_with_polars, path).result()
    times = f"{ours.cpu_seconds:.1f} | {peer.cpu_seconds:.1f} | {ours.cpu_seconds / peer.cpu_seconds:.1f}"
    memory = f"{ours.megabytes:.0f} | {peer.megabytes:.0f} | {download.megabytes:.0f}"
    return f"| {rows:,} | {path.stat().st_size / 1e6:.0f} | {times} | {memory} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult.csv")
    adult = pl.read_csv(parser.parse_args().folder / "adult.csv", infer_schema=False)
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        service = site.serve()
        api = service.api
        training = api.submit(
            api.upload(adult.write_csv().encode()), {"evaluation": {"kind": "none"}}, adult.columns[-1]
        )
        model, small = api.model_of(training), api.upload(adult.head(100).write_csv().encode())
        service.stop()
        print(f"{len(model['rule_set']['rules'])} rules\n")
        print("| rows | file, MB | job, CPU s | polars, CPU s | ratio | job, MB | polars, MB | download, MB |")
        print("|---:|---:|---:|---:|---:|---:|---:|---:|")
        for rows in SIZES:
            path = site.folder / "rows.csv"
            adult.sample(rows, with_replacement=True, seed=0).write_csv(path)
            print(measure(site, path, rows, model["id"], small["id"]), flush=True)


if __name__ == "__main__":
    main()
