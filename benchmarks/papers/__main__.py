"""Reruns both papers' experiments, prints the tables, and writes them into docs/benchmarks.md."""

import argparse
from pathlib import Path

from benchmarks import fit_times
from benchmarks.pages import write_tables
from benchmarks.papers import muntean, yang
from benchmarks.papers.trials import run_all
from benchmarks.report import DOCS

PAPERS = {"entropy": yang, "covering": muntean}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("folder", type=Path, help="the CSV files, each with its target in the last column")
    parser.add_argument("--method", choices=PAPERS, help="run only this method's paper")
    parser.add_argument("--docs", type=Path, default=DOCS, help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    methods = [arguments.method] if arguments.method else list(PAPERS)
    trials = [trial for method in methods for trial in PAPERS[method].trials()]
    needed = {f"{table}.csv" for table in (*fit_times.TABLES, *(protocol.table for protocol, _ in trials))}
    if absent := sorted(name for name in needed if not (arguments.folder / name).is_file()):
        parser.error(f"{arguments.folder} lacks {', '.join(absent)}")

    # Timing comes first: it has the machine to itself, and compiles the kernels once for all the processes.
    times = fit_times.fit_times(arguments.folder, methods)
    results = run_all(arguments.folder, trials)
    for method in methods:
        tables = {**PAPERS[method].tables(results), "speed": times[method]}
        for name, table in tables.items():
            print(f"## {method}: {name}\n\n{table}\n")
        write_tables(arguments.docs / "benchmarks.md", {f"{method}-{name}": table for name, table in tables.items()})


if __name__ == "__main__":
    main()
