"""Fit time beside LightGBM's, one thread each, and how time and memory grow with the table."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.fit_times import fit_times
from benchmarks.memory import memory
from benchmarks.pages import markdown, write_tables
from benchmarks.report import DOCS
from benchmarks.tables import load
from evorules import RuleClassifier

Table = tuple[pd.DataFrame, Any]


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds adult.csv and default.csv.")],
    quick: Annotated[bool, typer.Option(help="Leave out the million rows and the 26 labels.")] = False,
    docs: Annotated[bool, typer.Option(help="Write the tables into docs/benchmarks.md.")] = False,
) -> None:
    text = f"{fit_times(folder, ['weighted'])['weighted']}\n\n{growth(folder, quick)}"
    print(text)
    if docs:
        write_tables(DOCS / "benchmarks.md", {"fitting": text})


def growth(folder: Path, quick: bool) -> str:
    cases = {
        "adult": (copies, folder / "adult.csv", 1),
        "adult, ten times its rows": (copies, folder / "adult.csv", 10),
        "1,000,000 rows by 50 columns": (synthetic, 1_000_000, 50, 2),
        "20,000 rows, 16 columns, 26 labels": (synthetic, 20_000, 16, 26),
        "6,000 rows, 16 columns, 60 labels": (synthetic, 6000, 16, 60),
    }
    rows = []
    for name, case in cases.items():
        if quick and name.startswith(("1,000,000", "20,000")):
            continue
        # A process each, since a peak of memory cannot be reset.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            ours, peer, added, peak = pool.submit(measure, *case).result()
        rows.append([name, f"{ours:.2f} s", f"{ours / peer:.2f}", f"{added:,.0f} MB", f"{peak:,.0f} MB"])
    return markdown(["`weighted` on", "fit", "times LightGBM's", "memory for table and fit", "process's peak"], rows)


def measure(make: Callable[..., Table], *arguments: Any) -> tuple[float, float, float, float]:
    peers.warm_up()
    before = memory("VmRSS") / 1e6
    table = make(*arguments)
    ours, peak = seconds(RuleClassifier(), table), memory("VmHWM") / 1e6
    return ours, seconds(peers.lightgbm_model(), table), peak - before, peak


def copies(path: Path, count: int) -> Table:
    frame, y = load(path)
    return pd.concat([frame] * count, ignore_index=True), pd.concat([y] * count, ignore_index=True)


def synthetic(rows: int, columns: int, labels: int) -> Table:
    """All-different floats, each label around a centre of its own."""
    rng = np.random.default_rng(0)
    y, values = rng.integers(0, labels, rows), rng.normal(size=(columns, rows))
    for column in values:
        column += rng.normal(size=labels)[y] * np.log(labels) / np.sqrt(columns)
    return pd.DataFrame(values.T, copy=False).add_prefix("x"), y


def seconds(model: Any, table: Table) -> float:
    with threadpool_limits(1):
        start = process_time()
        model.fit(*table)
        return process_time() - start


if __name__ == "__main__":
    typer.run(main)
