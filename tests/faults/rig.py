"""A deployment to break: PostgreSQL and Redis behind cables, the service, two workers, and a client that retries."""

import itertools
import time
from contextlib import ExitStack, suppress
from signal import SIGCONT, SIGSTOP

import httpx
import psycopg
import pytest
from sqlalchemy import select, text

from evorules_store.clock import now
from evorules_store.errors import UNAVAILABLE
from evorules_store.tables import Job
from tests.faults.cable import Cable
from tests.faults.release import PacedSite, check_out_release
from tests.harness.api import answer
from tests.harness.disks import SmallDisk
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL, Redis, unprivileged
from tests.harness.site import Site

LEASE_SECONDS = 2
PATIENCE_SECONDS = 240

_TINY = {"population": 20, "generations": 10}
_METHODS = [
    {"method": "weighted", "evaluation": {"kind": "none"}},
    {"method": "covering", "params": _TINY, "evaluation": {"kind": "none"}},
    {"method": "entropy", "params": _TINY, "evaluation": {"kind": "holdout"}},
]
TRAININGS = [{**method, "target": "species", "seed": seed} for seed in range(2) for method in _METHODS]
_AT_WORK = "backend_xid IS NOT NULL AND wait_event_type IS DISTINCT FROM 'Client'"


class Servers(ExitStack):
    """What outlasts an installation. `disk` and `release` are None where this machine cannot have them."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.disk = folder, None

    def start(self):
        self.release = check_out_release(self.folder / "release")
        with suppress(pytest.skip.Exception):
            self.disk = self.enter_context(SmallDisk())
        self.postgresql, self.redis = self.enter_context(PostgreSQL()), self.enter_context(Redis(self.folder))
        self.to_postgresql = self.enter_context(Cable(self.postgresql.port))
        self.to_redis = self.enter_context(Cable(self.redis.port))
        if self.disk:  # for the tables alone: with the log on it too, PostgreSQL would stop when it is full
            self._run(f"CREATE TABLESPACE small LOCATION '{unprivileged(self.disk.path)['cwd']}'")

    def new_database(self, name):
        self._run(f"CREATE DATABASE {name} {'TABLESPACE small' if self.disk else ''}")

    def _run(self, statement):
        with psycopg.connect(self.postgresql.url(), autocommit=True) as connection:
            connection.execute(statement)


class Rig(ExitStack):
    """One installation, on a database of its own. The rig itself looks into it without a cable."""

    def __init__(self, servers, name, rng):
        super().__init__()
        self.servers, self.name, self.rng = servers, name, rng
        self.accepted = {}  # each job's request, by the job's id
        self.requests = list(TRAININGS)
        self.filled_at = 0
        self._numbers = itertools.count()
        servers.new_database(name)
        urls = {"database_url": servers.postgresql.url(name), "broker_url": servers.redis.url}
        self.direct = self.enter_context(Site(servers.folder, **urls))

    def install(self, workers=2, release=()):
        """Migrates, and starts this version or the released one."""
        servers = self.servers
        self.site = PacedSite(
            servers.folder / f"{self.name}{'-release' if release else ''}",
            release,
            lease_seconds=LEASE_SECONDS,
            database_url=f"postgresql://evorules@127.0.0.1:{servers.to_postgresql.port}/{self.name}",
            broker_url=f"redis://127.0.0.1:{servers.to_redis.port}/0",
        )
        migrated = self.enter_context(self.site).run("migrate")
        assert migrated.returncode == 0, migrated.stderr
        self.workers = [self.site.worker() for _ in range(workers)]
        self.service = self.site.serve()
        self.api = self.service.api

    def next_submission(self, request=None):
        """A body, and headers with an idempotency key of its own."""
        number = next(self._numbers)
        request = request or self.requests[number % len(self.requests)]
        return {**request, "dataset_id": self.dataset["id"]}, {"Idempotency-Key": f"job-{number}"}

    def submit(self, request=None):
        return self.insist(*self.next_submission(request))

    def insist(self, body, headers):
        """Tries until the job is accepted, under one idempotency key, as an answer may be lost after the commit."""

        def post():
            with suppress(httpx.TransportError):
                response = self.api.post("/v1/jobs", json=body, headers=headers)
                if response.status_code not in (503, 507):
                    return answer(response, 202)
            return time.sleep(0.2)

        job = wait_until(post, PATIENCE_SECONDS, self.service.log)
        self.accepted[job["id"]] = job["request"]
        return job["id"]

    def read(self, query):
        """Its rows, once the database answers."""

        def read():
            with suppress(*UNAVAILABLE), self.direct.database.read() as session:
                return [session.execute(query).all()]
            return time.sleep(0.2)

        return wait_until(read, PATIENCE_SECONDS)[0]

    def jobs(self, *conditions):
        columns = Job.id, Job.kind, Job.status, Job.attempt, Job.crashes, Job.worker, Job.created_at, Job.finished_at
        return self.read(select(*columns, Job.model_id, Job.result_id).where(*conditions))

    def job(self, job_id):
        return self.jobs(Job.id == job_id)[0]

    def live_jobs(self):
        return self.jobs(Job.status.in_(("queued", "running")))

    def wait(self, condition):
        return wait_until(lambda: condition() or time.sleep(0.1), PATIENCE_SECONDS, self.logs)

    def wait_for_work(self):
        """So that what happens next meets a job in mid-run. Returns those that are."""
        return self.wait(lambda: self.jobs(Job.status == "running", Job.lease_until > now()))

    def freeze_in_mid_job(self):
        """A worker, now frozen, and a job that it holds. None of its jobs has crashed: three would rightly fail it."""

        def attempt():
            under_way = Job.status == "running", Job.progress.between(0.01, 0.7), Job.lease_until > now()
            running = self.jobs(*under_way, Job.crashes == 0)
            for job, worker in itertools.product(running, self.workers):
                # A worker takes a new name each time it starts.
                is_its_worker = job.worker in worker.log().rpartition("Worker ")[2]
                if is_its_worker:
                    worker.signal_group(SIGSTOP)
                    self._wait_for_commits()
                    held = self.job(job.id)
                    crashed = self.jobs(Job.status == "running", Job.worker == job.worker, Job.crashes > 0)
                    if (held.status, held.attempt) == ("running", job.attempt) and not crashed:
                        return worker, held
                    worker.signal_group(SIGCONT)
            return None

        return self.wait(attempt)

    def _wait_for_commits(self):
        """One that a worker sent just before it froze may yet end its job."""
        time.sleep(0.2)
        self.wait(lambda: not self.read(text("SELECT 1 FROM pg_stat_activity WHERE " + _AT_WORK)))

    def logs(self):
        return "\n".join(worker.log()[-3000:] for worker in self.workers)
