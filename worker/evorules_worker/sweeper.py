"""Runs in each worker's parent process, and finds the jobs that would otherwise be lost."""

import logging
import math
import threading
import time
from collections import deque

from sqlalchemy import select
from sqlalchemy.orm import Session

from evorules_migrations.schema import WrongSchemaError, require_schema
from evorules_store import files, states
from evorules_store.clock import now
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, DiskFullError, cause
from evorules_store.queries import jobs, workers
from evorules_store.settings import Settings
from evorules_worker.broker import Broker
from evorules_worker.pool import Pool
from evorules_worker.queues import QUEUES, open_queues

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 1.0
_TIDY_SECONDS = 60
# A lease also runs out while the database is down or the machine sleeps, through no fault of its worker's. So a crash
# is counted only after the database has answered for this long (or one lease, if less) and no renewal has come.
_GRACE_SECONDS = 5


class Sweeper:
    """Any number may run at once."""

    def __init__(self, database: Database, settings: Settings, worker: str) -> None:
        self._database, self._settings, self._worker = database, settings, worker
        self._broker, self._pool = Broker(settings), Pool(database, settings, worker)
        self._beat_at = self._tidied_at = -math.inf
        self._failing = False
        self._were_open: list[str] = []
        self._sweeps: deque[tuple[float, float]] = deque()  # recent ones, on our clock and on the database's
        self._cutoff = states.CERTAIN

    def run(self, stopping: threading.Event) -> None:
        """Sweeps until the worker stops. Raises WrongSchemaError if the database becomes another version's."""
        while not stopping.is_set():
            try:
                self.sweep()
            except WrongSchemaError:
                raise
            except Exception:
                logger.exception("A sweep failed.")
            stopping.wait(min(_SWEEP_SECONDS, self._settings.lease_seconds / 2))

    def sweep(self) -> None:
        try:
            with self._database.read() as session:
                require_schema(session)
            self._beat()
            self._rescue()
            self._pool.end_stuck_processes()
            self._tidy()
        except UNAVAILABLE as error:
            if not self._failing:
                trouble = "is full" if isinstance(error, DiskFullError) else "is down, or needs `evorules migrate`"
                logger.warning("The database %s: %s", trouble, cause(error))
            self._failing, self._cutoff = True, states.CERTAIN
            self._sweeps.clear()
        else:
            if self._failing:
                logger.info("The database answers again.")
            self._failing = False

    def _beat(self) -> None:
        if time.monotonic() > self._beat_at + workers.BEAT_SECONDS:
            with self._database.write() as session:
                workers.beat(session, self._worker, self._settings.worker_concurrency)
            self._beat_at = time.monotonic()
            if ended := self._database.end_stalled_sessions(self._settings.lease_seconds):
                logger.warning("Ended %d database session(s) of a process that froze in mid-statement.", ended)

    def _rescue(self) -> None:
        # At two sweeps running, since a busy worker has room for a moment between jobs.
        are_open = open_queues(self._settings.worker_concurrency)
        idle, self._were_open = {*are_open} & {*self._were_open}, are_open
        with self._database.write() as session:
            crashed = states.recover(session, self._before_grace(session))
            unanswered = [
                (job_id, kind)
                for kind, queue in QUEUES.items()
                for job_id in jobs.take_unanswered(session, kind, queue in idle)
            ]
        for job_id in crashed:
            logger.warning("Job %s lost its worker.", job_id, extra={"job_id": job_id})
        if unanswered and not self._broker.send(unanswered):
            with self._database.write() as session:
                jobs.mark_unsent(session, [job_id for job_id, _ in unanswered])

    def _before_grace(self, session: Session) -> float:
        """The database's time at the latest sweep that is a whole grace ago, with none failed since."""
        database_time = session.execute(select(now())).scalar_one()
        self._sweeps.append((time.monotonic(), database_time))
        while self._sweeps[0][0] < self._sweeps[-1][0] - min(_GRACE_SECONDS, self._settings.lease_seconds):
            _, self._cutoff = self._sweeps.popleft()
        return self._cutoff

    def _tidy(self) -> None:
        if time.monotonic() > self._tidied_at + _TIDY_SECONDS:
            self._tidied_at = time.monotonic()
            files.discard_abandoned(self._database)
            with self._database.write() as session:
                workers.remove_silent(session)
