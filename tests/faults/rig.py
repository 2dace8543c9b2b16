"""A deployment to break: PostgreSQL, Redis, the service, two workers, and a client that retries as a real one would."""

import itertools
import time
from contextlib import ExitStack, suppress
from signal import SIGCONT, SIGSTOP

import httpx
from sqlalchemy import select, text

from evorules_store.errors import UNAVAILABLE
from evorules_store.tables import Job
from tests.harness.api import answer
from tests.harness.processes import wait_until
from tests.harness.servers import PostgreSQL, Redis
from tests.harness.site import Site

LEASE_SECONDS = 2

# Each takes some tenths of a second: long enough to be hit in mid-run.
_METHODS = [
    {"method": "weighted", "evaluation": {"kind": "cv", "folds": 3}},
    {"method": "entropy", "params": {"population": 100, "generations": 200}, "evaluation": {"kind": "cv", "folds": 2}},
    {"method": "covering", "params": {"population": 50, "generations": 50}, "evaluation": {"kind": "cv", "folds": 2}},
]
_AT_WORK = "backend_xid IS NOT NULL AND wait_event_type IS DISTINCT FROM 'Client'"


class Rig(ExitStack):
    def __init__(self, folder, seeds):
        super().__init__()
        self.folder = folder
        self.requests = [{**method, "target": "species", "seed": seed} for seed in range(seeds) for method in _METHODS]
        self.accepted = {}  # the number of each job's request, by the job's id
        self._numbers = itertools.count()

    def start(self):
        self.postgresql, self.redis = self.enter_context(PostgreSQL()), self.enter_context(Redis(self.folder))
        urls = {"database_url": self.postgresql.url(), "broker_url": self.redis.url}
        self.site = self.enter_context(Site(self.folder, lease_seconds=LEASE_SECONDS, **urls)).migrate()
        self.workers = [self.site.worker(), self.site.worker()]
        self.service = self.site.serve()
        self.api = self.service.api
        self.dataset = self.api.upload()

    def submit(self):
        """Tries until the job is accepted, under one idempotency key, as an answer may be lost after the commit."""
        number = next(self._numbers)
        body = {"dataset_id": self.dataset["id"], **self.requests[number % len(self.requests)]}

        def post():
            try:
                response = self.api.post("/v1/jobs", json=body, headers={"Idempotency-Key": f"job-{number}"})
            except httpx.TransportError:
                return None
            return None if response.status_code == 503 else answer(response, 202)

        job_id = wait_until(post, 120, self.service.log)["id"]
        self.accepted[job_id] = number % len(self.requests)
        return job_id

    def jobs(self, *conditions):
        """From the database itself, once it answers."""

        def read():
            try:
                with self.site.database.read() as session:
                    return [session.scalars(select(Job).where(*conditions)).all()]
            except UNAVAILABLE:
                return None

        return wait_until(read)[0]

    def job(self, job_id):
        return self.jobs(Job.id == job_id)[0]

    def live_jobs(self):
        return self.jobs(Job.finished_at.is_(None))

    def freeze_in_mid_job(self):
        """A worker, now frozen, and the job that it holds. That job has had no crash: three would rightly fail it."""

        def attempt():
            if not any(job.crashes == 0 for job in self.live_jobs()):
                self.submit()
            for job in self.jobs(Job.status == "running", Job.crashes == 0):
                for worker in self.workers:
                    # A worker takes a new name each time it starts.
                    if job.worker in worker.log().rpartition("Worker ")[2]:
                        worker.signal_group(SIGSTOP)
                        self._wait_for_commits()
                        held = self.job(job.id)
                        if (held.status, held.attempt) == ("running", job.attempt):
                            return worker, held
                        worker.signal_group(SIGCONT)
            return None

        return wait_until(attempt, 240, self.logs)

    def wait_for_work(self):
        """So that what happens next meets a job in mid-run."""
        self.freeze_in_mid_job()[0].signal_group(SIGCONT)

    def _wait_for_commits(self):
        """One that a worker sent just before it froze may yet end its job."""

        def are_done():
            with suppress(*UNAVAILABLE), self.site.database.read() as session:
                return not session.scalar(text("SELECT count(*) FROM pg_stat_activity WHERE " + _AT_WORK))

        time.sleep(0.2)
        wait_until(are_done)

    def logs(self):
        return "\n".join(worker.log()[-3000:] for worker in self.workers)
