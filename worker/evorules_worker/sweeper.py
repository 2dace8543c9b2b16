"""Runs in each worker's parent process, and finds the jobs that would otherwise be lost."""

import logging
import math
import threading
import time

from evorules_store import files, states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, cause
from evorules_store.queries import jobs, workers
from evorules_store.settings import Settings
from evorules_worker.broker import Broker

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 1.0
_TIDY_SECONDS = 60
# Nobody could renew a lease while the database was down, so workers get this long to do so afterwards.
_AMNESTY_SECONDS = 5


class Sweeper:
    """Any number may run at once."""

    def __init__(self, database: Database, settings: Settings, worker: str) -> None:
        self._database, self._settings, self._worker = database, settings, worker
        self._broker = Broker(settings)
        self._beat_at = self._tidied_at = self._failed_at = -math.inf

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self.sweep()
            except UNAVAILABLE as error:
                if time.monotonic() > self._failed_at + _AMNESTY_SECONDS:
                    logger.warning("The database is down, or needs `evorules migrate`: %s", cause(error))
                self._failed_at = time.monotonic()
            except Exception:
                logger.exception("A sweep failed.")
            stopping.wait(min(_SWEEP_SECONDS, self._settings.lease_seconds / 2))

    def sweep(self) -> None:
        started = time.monotonic()
        with self._database.write() as session:
            if started > self._beat_at + workers.BEAT_SECONDS:
                workers.beat(session, self._worker, self._settings.worker_concurrency)
                self._beat_at = started
            crashed = states.recover(session) if started > self._failed_at + _AMNESTY_SECONDS else []
            unanswered = jobs.take_unanswered(session)
        for job_id in crashed:
            logger.warning("Job %s lost its worker.", job_id)
        if unanswered and not self._broker.send(unanswered):
            with self._database.write() as session:
                jobs.mark_unsent(session, unanswered)
        if started > self._tidied_at + _TIDY_SECONDS:
            self._tidied_at = started
            files.discard_abandoned(self._database)
            with self._database.write() as session:
                workers.remove_silent(session)
