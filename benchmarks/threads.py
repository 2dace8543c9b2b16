"""A default training job on ten times adult's rows: with a worker's threads, with one, and in another version."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from joblib import cpu_count

from benchmarks.pages import markdown

# Run by itself, since a peak of memory cannot be reset, and with only what every version has.
_JOB = """
import json, sys, time
from benchmarks.memory import memory
from evorules.tables.reading import read_dataset
from evorules.training.request import TrainingRequest
from evorules.training.run import train

path, copies, options, baselines = json.loads(sys.argv[1])
header, rows = open(path, "rb").read().split(b"\\n", 1)
request = TrainingRequest(target=header.decode().strip().split(",")[-1], baselines=baselines)
train(read_dataset(header + b"\\n" + rows[: rows.rindex(b"\\n", 0, 100_000)], "warm.csv"), request)
began, cpu = time.perf_counter(), time.process_time()
train(read_dataset(header + b"\\n" + rows * copies, "adult.csv"), request, **options)
print(json.dumps([time.perf_counter() - began, time.process_time() - cpu, memory("VmHWM")]))
"""


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Holds adult.csv.")],
    against: Annotated[Path | None, typer.Option(exists=True, help="Another version's unpacked source.")] = None,
    copies: int = 10,
    baselines: bool = False,
) -> None:
    def job(source: Path, **options: int) -> list[float]:
        order = json.dumps([str(folder / "adult.csv"), copies, options, baselines])
        env = os.environ | {"PYTHONPATH": str(source / "engine")}
        return json.loads(subprocess.check_output([sys.executable, "-c", _JOB, order], env=env))

    own = Path(__file__).parent.parent
    runs = {} if against is None else {against.name: job(against)}
    runs |= {"1 thread": job(own), f"{cpu_count()} threads": job(own, threads=cpu_count())}
    first = next(iter(runs.values()))
    rows = [
        [
            name,
            f"{wall:.1f} s",
            f"{wall / first[0]:.2f}",
            f"{cpu:.1f} s",
            f"{peak / 1e6:.0f} MB",
            f"{peak / first[2]:.2f}",
        ]
        for name, (wall, cpu, peak) in runs.items()
    ]
    print(markdown(["job", "time", "times the first", "CPU", "peak memory", "times the first"], rows))


if __name__ == "__main__":
    typer.run(main)
