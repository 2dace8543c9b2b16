"""Jobs a minute, the time to a job's start, and what both cost PostgreSQL: `python -m benchmarks.jobs`.

It starts PostgreSQL, Redis, the service and workers on loopback with the tests' harness, so it needs the `test` extra.
"""

import re
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import psycopg
from sqlalchemy import select

from evorules.tables.reading import read_dataset
from evorules.training import run, validation
from evorules.training.fitting import fit_model
from evorules.training.request import TrainingRequest
from evorules_store.tables import LIVE, Job
from tests.harness.api import PENGUINS, QUICK
from tests.harness.processes import Process
from tests.harness.servers import PostgreSQL, Redis
from tests.harness.site import Site

# The least that a job can cost, and the default request on the 344 penguins.
LOADS = {"least": (QUICK, 200), "default": ({}, 30)}
LONG = {**QUICK, "params": {"population": 500, "generations": 10_000}, "evaluation": {"kind": "cv", "folds": 20}}
LATENCY_JOBS = 50
STEADY_SECONDS = 10


@dataclass
class Cost:
    statements: int = 0
    database_cpu: float = 0.0
    worker_cpu: float = 0.0
    connections: int = 0


def cpu_seconds(process: Process) -> float:
    """With that of its children, living and dead."""
    return sum(sum(each.cpu_times()[:4]) for each in [psutil.Process(process.popen.pid), *process.descendants()])


class Bench:
    def __init__(self, site: Site, postgresql: PostgreSQL) -> None:
        self.site, self.postgresql = site, postgresql
        self.api = site.serve(database_url=self._url("service")).api
        self.dataset = self.api.upload()
        self.workers: list[Process] = []

    def add_worker(self) -> None:
        self.workers.append(self.site.worker(database_url=self._url("worker")))
        self.finish(
            [self.submit(request) for request, _ in LOADS.values() for _ in range(8)]
        )  # which loads the kernels

    def submit(self, request: dict[str, object]) -> str:
        return str(self.api.submit(self.dataset, request)["id"])

    def finish(self, job_ids: list[str]) -> list[Job]:
        """Looks seldom, and past the service, so as to take little from the workers."""
        while True:
            time.sleep(0.25)
            with self.site.database.read() as session:
                if session.scalar(select(Job.id).where(Job.status.in_(LIVE)).limit(1)) is None:
                    jobs = list(session.scalars(select(Job).where(Job.id.in_(job_ids))))
                    assert {job.status for job in jobs} == {"succeeded"}
                    return jobs

    @contextmanager
    def metering(self, client: str = "worker") -> Iterator[Cost]:
        """Statements are counted in PostgreSQL's log, with every BEGIN, COMMIT and check of a connection."""
        cost, logged = Cost(), len(self.postgresql.log())
        database_cpu, worker_cpu = cpu_seconds(self.postgresql), sum(map(cpu_seconds, self.workers))
        yield cost
        cost.database_cpu = cpu_seconds(self.postgresql) - database_cpu
        cost.worker_cpu = sum(map(cpu_seconds, self.workers)) - worker_cpu
        cost.statements = len(
            re.findall(rf"^{client} LOG:  (?:statement|execute)", self.postgresql.log()[logged:], re.M)
        )
        with psycopg.connect(self.postgresql.url()) as connection:
            connected = "SELECT count(*) FROM pg_stat_activity WHERE application_name = %s"
            [(cost.connections,)] = connection.execute(connected, [client])

    @contextmanager
    def workers_held(self) -> Iterator[None]:
        """So that a whole batch is waiting when they begin, and submitting it is not part of their time."""
        for worker in self.workers:
            worker.signal_group(signal.SIGSTOP)
        yield
        for worker in self.workers:
            worker.signal_group(signal.SIGCONT)

    def _url(self, client: str) -> str:
        return f"{self.postgresql.url()}?application_name={client}"


def throughput(bench: Bench) -> list[str]:
    rows = []
    for name, (request, count) in LOADS.items():
        with bench.workers_held():
            job_ids = [bench.submit(request) for _ in range(count)]
        with bench.metering() as cost:
            jobs = bench.finish(job_ids)
        seconds = max(job.finished_at for job in jobs) - min(job.started_at for job in jobs)
        worker_ms, database_ms = 1000 * cost.worker_cpu / count, 1000 * cost.database_cpu / count
        each = f"{worker_ms:.0f} | {cost.statements / count:.0f} | {database_ms:.1f}"
        rows.append(f"| {name} | {len(bench.workers)} | {60 * count / seconds:,.0f} | {each} |")
    return rows


def six_fits() -> float:
    """Returns the CPU seconds of just the fits of a default job, here and on one thread."""
    table, spent = read_dataset(PENGUINS, "penguins.csv"), []

    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.process_time()
        fitted = fit_model(*arguments, **options)
        spent.append(time.process_time() - start)
        return fitted

    with patch.object(run, "fit_model", timed), patch.object(validation, "fit_model", timed):
        for _ in range(11):
            run.train(table, TrainingRequest(target="species"))
    assert len(spent) == 6 * 11
    return sum(spent[6:]) / 10


def latency(bench: Bench) -> str:
    """From just before the request is sent to the claim. One machine, so the two clocks are one."""
    waits = []
    with bench.metering("service") as cost:
        for _ in range(LATENCY_JOBS):
            sent = time.time()
            [job] = bench.finish([bench.submit(QUICK)])
            waits.append(1000 * (job.started_at - sent))
    median, high = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    return (
        f"From submitting a job to its start on an idle worker: median {median:.0f} ms, 95th percentile {high:.0f} ms."
        f" A submission takes the service {cost.statements / LATENCY_JOBS:.0f} statements."
    )


def steady(bench: Bench, name: str) -> str:
    with bench.metering() as cost:
        time.sleep(STEADY_SECONDS)
    count = len(bench.workers)
    each_second = (
        f"{cost.statements / STEADY_SECONDS / count:.1f} | {1000 * cost.database_cpu / STEADY_SECONDS / count:.1f}"
    )
    processes = [each for worker in bench.workers for each in [psutil.Process(worker.popen.pid), *worker.descendants()]]
    megabytes = sum(process.memory_info().rss for process in processes) / 1e6 / count
    return f"| {name} | {each_second} | {cost.connections / count:.1f} | {megabytes:.0f} |"


def main() -> None:
    logging = ["log_statement=all", "log_line_prefix=%a ", "log_parameter_max_length=0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        PostgreSQL("fsync=on", *logging) as postgresql,
        Redis(Path(folder)) as redis,
        Site(Path(folder), database_url=postgresql.url(), broker_url=redis.url) as site,
    ):
        bench, rates = Bench(site.migrate(), postgresql), []
        for _ in range(2):
            bench.add_worker()
            rates += throughput(bench)
        start, costs = latency(bench), [steady(bench, "idle")]
        for job_id in [bench.submit(LONG) for _ in bench.workers]:
            bench.api.wait_for_work({"id": job_id})
        costs.append(steady(bench, "in a long job"))
    print("| job | workers | jobs a minute | worker CPU ms a job | statements a job | database CPU ms a job |")
    print("|---|---:|---:|---:|---:|---:|", *sorted(rates), "", start, "", sep="\n")
    print(f"The six fits of a default job alone take {1000 * six_fits():.0f} CPU ms.\n")
    print("| one worker | statements a second | database CPU ms a second | connections | memory, MB |")
    print("|---|---:|---:|---:|---:|", *costs, sep="\n")


if __name__ == "__main__":
    main()
