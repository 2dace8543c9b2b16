"""Reading and profiling a large CSV, against `polars.read_csv` with every column as text.

python -m benchmarks.reading [--megabytes 100] [--no-service]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.memory import memory
from evorules.tables.formats.opening import open_table
from evorules.tables.formats.text import as_text
from evorules.tables.reading import ReadLimits, ReadOptions, read_dataset

Maker = Callable[[np.random.Generator, int], pl.DataFrame]


def _choice(rng: np.random.Generator, rows: int, values: list[str]) -> pl.Series:
    return pl.Series(values).gather(rng.integers(len(values), size=rows))


def _mixed(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    columns = {f"count_{at}": pl.Series(rng.poisson(10 * at + 1, rows)) for at in range(4)}
    columns |= {f"amount_{at}": pl.Series(rng.lognormal(7, 1, rows).round(2)) for at in range(3)}
    for at in range(7):
        columns[f"kind_{at}"] = _choice(rng, rows, [f"category-{value}" for value in range(3 + 5 * at)])
    return pl.DataFrame(columns).with_columns(risk=_choice(rng, rows, ["good", "bad"]))


def _measurements(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return pl.DataFrame(rng.normal(size=(rows, 20)).round(6)).with_columns(risk=_choice(rng, rows, ["good", "bad"]))


def _letters(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return pl.DataFrame({f"site_{at}": _choice(rng, rows, list("ACGT")) for at in range(40)})


def _export(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    return _mixed(rng, rows).with_columns(
        order_id=pl.Series(rng.integers(2**62, size=rows)).cast(pl.String) + "-A",
        placed=pl.from_epoch(pl.Series(rng.integers(1_600_000_000, 1_700_000_000, rows))).dt.to_string("%F %T"),
    )


TABLES: dict[str, tuple[Maker, dict[str, object]]] = {
    "numbers and categories": (_mixed, {}),
    "measurements, all different": (_measurements, {}),
    "cells of one letter": (_letters, {}),
    "quoted, with identifiers and timestamps": (_export, {"quote_style": "non_numeric"}),
    "semicolons and decimal commas": (_mixed, {"separator": ";", "decimal_comma": True}),
}


def _write(name: str, megabytes: int, path: Path) -> None:
    make, style = TABLES[name]
    rng = np.random.default_rng(0)
    row_size = len(make(rng, 2000).write_csv(**style)) / 2000
    make(rng, int(megabytes * 1e6 / row_size)).write_csv(path, **style)


def _measure(path: Path, separator: str) -> str:
    """In a new process: peak memory over that after the imports, the file's bytes included; then the best of three."""
    read_dataset(b"x,y\n1.5,a\n2,b\n", "warm.csv")
    before = memory("VmRSS")
    data = path.read_bytes()
    read_dataset(data, path.name)
    peak = (memory("VmHWM") - before) / len(data)
    known = ReadOptions(encoding=as_text(data, None).encoding)
    works: list[Callable[[], object]] = [
        lambda: pl.read_csv(data, separator=separator, infer_schema=False),
        lambda: read_dataset(data, path.name),
        lambda: as_text(data, None),
        lambda: sum(1 for _ in open_table(data, path.name, known, ReadLimits()).blocks),
    ]
    peer, ours, encoding, rows = np.min([[_timed(work) for work in works] for _ in range(3)], axis=0)
    parts = (encoding[1], rows[1], ours[1] - encoding[1] - rows[1])
    shares = " + ".join(f"{part / peer[1]:.1f}" for part in parts)
    return f"{ours[0]:.2f} | {peer[0]:.2f} | {ours[0] / peer[0]:.1f} | {ours[1] / peer[1]:.1f} = {shares} | {peak:.1f}"


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def _upload(url: str, path: Path) -> float:
    from tests.harness.api import Api

    return _timed(lambda: Api(url).upload(path.read_bytes(), path.name))[0]


def _during_upload(path: Path) -> None:
    """One client sends a record at a time, first to an idle service and then while the file is uploaded."""
    from tests.harness.site import Site

    with Site(path.parent) as site, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        service = site.serve("--no-worker")
        api = service.api
        model = api.import_model()["id"]

        def waits(until: Callable[[], bool]) -> list[float]:
            found = []
            while not until():
                found.append(1000 * _timed(lambda: api.predict(model, {"months": 30, "purpose": "car"}))[0])
                time.sleep(0.005)
            return found

        api.upload()
        end = time.monotonic() + 3
        idle = waits(lambda: time.monotonic() > end)
        # From another process, since an upload in this one would hold up the client that is timed.
        upload = pool.submit(_upload, service.url, path)
        busy = waits(upload.done)
        print("\n| predictions | answered | median, ms | 99th percentile, ms | slowest, ms |\n|---|---|---|---|---|")
        for name, found in (("idle", idle), (f"during the upload, which took {upload.result():.1f} s", busy)):
            figures = (statistics.median(found), np.percentile(found, 99), max(found))
            print(f"| {name} | {len(found)} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--no-service", action="store_true")
    arguments = parser.parse_args()
    print("| table | ours, s | polars, s | ratio | CPU ratio = encoding + rows + profile | peak memory / file |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"table-{at}.csv") for at in range(len(TABLES))]
        for path, (name, (_, style)) in zip(paths, TABLES.items(), strict=True):
            _write(name, arguments.megabytes, path)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                figures = pool.submit(_measure, path, str(style.get("separator", ","))).result()
            print(f"| {name} | {figures} |", flush=True)
        if not arguments.no_service:
            _during_upload(paths[0])


if __name__ == "__main__":
    main()
