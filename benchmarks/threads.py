"""A default training job on ten times adult's rows: with one thread, and with as many as a worker has."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from joblib import cpu_count

from benchmarks.pages import markdown

# Run by itself, since a peak of memory cannot be reset.
_JOB = """
import json, sys, time
from evorules_store.loading import loading_for_good

with loading_for_good():  # as a worker does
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
    copies: int = 10,
    baselines: bool = False,
) -> None:
    def job(**options: int) -> list[float]:
        order = json.dumps([str(folder / "adult.csv"), copies, options, baselines])
        return json.loads(subprocess.check_output([sys.executable, "-c", _JOB, order]))

    runs = {"1 thread": job(), f"{cpu_count()} threads": job(threads=cpu_count())}
    rows = [[name, f"{wall:.1f} s", f"{cpu:.1f} s", f"{peak / 1e6:.0f} MB"] for name, (wall, cpu, peak) in runs.items()]
    print(markdown(["job", "time", "CPU", "peak memory"], rows))


if __name__ == "__main__":
    typer.run(main)
