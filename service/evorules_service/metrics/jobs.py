"""The state of jobs and workers. It is read from the database, so every service reports the same."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import tallies, workers
from evorules_store.tables import LIVE, Kind, Status


class JobMetrics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterable[Metric]:
        """Returns the metrics from the database. While that is down they are left out, since a zero would be wrong."""
        try:
            found = list(self._read())
        except UNAVAILABLE:
            found = []
        return [GaugeMetricFamily("evorules_database_up", "1 if the database answers.", int(bool(found))), *found]

    def _read(self) -> Iterator[Metric]:
        with self._database.read() as session:
            rows, age, live = tallies.of_all_jobs(session), tallies.queue_age(session), workers.count_live(session)
        jobs: Counter[tuple[Kind, Status]] = Counter()
        for row in rows:
            jobs[row.kind, row.status] += row.jobs
        ended = CounterMetricFamily("evorules_jobs_ended", "Jobs by their outcome.", labels=["kind", "status"])
        for kind in get_args(Kind):
            for status in get_args(Status):
                if status not in LIVE:
                    ended.add_metric([kind, status], jobs[kind, status])
        yield ended
        queued, running = (sum(row.jobs for row in rows if row.status == status) for status in ("queued", "running"))
        crashes = sum(row.crashes for row in rows)
        yield CounterMetricFamily("evorules_job_crashes", "Attempts whose worker died or fell silent.", crashes)
        yield GaugeMetricFamily("evorules_queue_depth", "Jobs that wait for a worker.", queued)
        yield GaugeMetricFamily("evorules_queue_age_seconds", "Since the oldest queued job was submitted.", age)
        yield GaugeMetricFamily("evorules_jobs_running", "Jobs that a worker has claimed.", running)
        yield GaugeMetricFamily("evorules_workers_live", "Workers with a recent heartbeat.", live)
