"""The processes that run jobs, as their parent sees them."""

import logging
import math
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

from celery.worker import state

from evorules_store.database import Database
from evorules_store.queries import jobs
from evorules_store.settings import Settings

logger = logging.getLogger(__name__)


@dataclass
class _Task:
    attempt: int | None = None  # the first that was seen: a later one is another process's
    unwanted_since: float = math.inf


class Pool:
    def __init__(self, database: Database, settings: Settings, worker: str) -> None:
        self._database, self._settings, self._worker = database, settings, worker
        self._tasks: dict[str, _Task] = {}

    def end_stuck_processes(self) -> None:
        """Kills a process that still works on a job one lease after the job was cancelled, failed or queued again.

        The parent does it, as a process may be so stuck that none of its threads run. Celery starts another.
        """
        requests = state.active_requests.copy()
        self._tasks = {request.id: self._tasks.get(request.id) or _Task() for request in requests}
        if not requests:
            return
        with self._database.read() as session:
            attempts = jobs.attempts_of(session, self._worker, [request.args[0] for request in requests])
        patience = self._settings.lease_seconds
        for request in requests:
            task, job_id = self._tasks[request.id], request.args[0]
            task.attempt = task.attempt or attempts.get(job_id)
            if task.attempt and task.attempt == attempts.get(job_id):
                task.unwanted_since = math.inf
                continue
            task.unwanted_since = min(task.unwanted_since, time.monotonic())
            if time.monotonic() > task.unwanted_since + patience and request in state.active_requests:
                logger.error("Job %s did not stop, so its process is killed.", job_id, extra={"job_id": job_id})
                task.unwanted_since = math.inf
                with suppress(ProcessLookupError):
                    os.kill(request.worker_pid, signal.SIGKILL)


def runs_elsewhere(job_id: str, task_id: str) -> bool:
    """Whether another process of this pool has the job too, as after the first one stalled past its lease."""
    return any(request.args[0] == job_id and request.id != task_id for request in state.active_requests.copy())
