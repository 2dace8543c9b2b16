"""Time and memory of batch scoring, beside polars copying the file: `python -m benchmarks.scoring FOLDER`."""

import argparse
import io
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import polars as pl
import psutil

from evorules.exports.scores import Scoring
from evorules.rules.rule_set import RuleSet
from evorules.tables.profile import Profile
from evorules.tables.reading import read_dataset
from evorules.training.request import TrainingRequest
from evorules.training.run import train

SIZES = (250_000, 1_000_000, 2_000_000)


def measure(data: bytes, rule_set: RuleSet | None, profile: Profile) -> tuple[float, float]:
    """CPU seconds, and the most MB beyond those held at the start. With no rule set, polars reads and writes."""
    process, done = psutil.Process(), threading.Event()
    seen = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.process_time()
    if rule_set is None:
        pl.read_csv(data, infer_schema=False).write_csv(io.BytesIO())
    else:
        for _ in Scoring(rule_set, data, "adult.csv", profile).chunks():
            pass
    done.set()
    return time.process_time() - start, (max(seen) - seen[0]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult.csv")
    path = parser.parse_args().folder / "adult.csv"
    dataset = read_dataset(path.read_bytes(), path.name)
    request = TrainingRequest(target=dataset.profile.columns[-1].name, evaluation={"kind": "none"})
    rule_set = train(dataset, request).rule_set
    print(f"{len(rule_set.rules)} rules\n")
    print("| rows | file, MB | scoring, CPU s | polars' copy, CPU s | ratio | scoring, MB | polars' copy, MB |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    for rows in SIZES:
        data = dataset.cells.sample(rows, with_replacement=True, seed=0).write_csv().encode()
        profile = read_dataset(data, path.name).profile
        # A fresh process for each, so that neither finds memory that the other left free.
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            (ours, held), (peer, peer_held) = pool.map(measure, [data] * 2, [rule_set, None], [profile] * 2)
        times = f"{ours:.1f} | {peer:.1f} | {ours / peer:.1f}"
        print(f"| {rows:,} | {len(data) / 1e6:.0f} | {times} | {held:.0f} | {peer_held:.0f} |", flush=True)


if __name__ == "__main__":
    main()
