"""Keeps a running job's lease, writes its progress, and tells its work when to stop."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextvars import copy_context
from typing import Self, TypeVar

from sqlalchemy.orm import Session

from evorules.progress import Step
from evorules_migrations.schema import require_schema
from evorules_store import states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, DiskFullError, cause, is_refusal
from evorules_store.queries import events
from evorules_store.settings import Settings, variable
from evorules_store.tables import Document

logger = logging.getLogger(__name__)

T = TypeVar("T")

# One write this often renews the lease, stores the steps since the last one, and notices a cancel.
_RENEW_SECONDS = 0.5
# A step becomes an event once the job has come this much further, which bounds a job's events however long it runs.
_EVENT_SPACING = 0.002
MAX_REFUSALS = 3
_REFUSAL_PAUSE_SECONDS = 5


class Stopped(Exception):
    """The job is no longer this attempt's: it was cancelled, ran out of time, or was queued again."""


class Refused(Exception):
    """The database keeps refusing something that this job needs, while it takes other writes."""


def _reason(refusal: Exception) -> str:
    if isinstance(refusal, DiskFullError):
        return f"{refusal} Then submit the job again."
    return f"The database refused the job {MAX_REFUSALS} times: {cause(refusal)}. Mend that, and submit the job again."


class Lease:
    """Within its `with` block a thread renews the lease."""

    def __init__(self, database: Database, settings: Settings, claim: states.Claim) -> None:
        self._database, self._settings, self._claim = database, settings, claim
        self._pause = min(_RENEW_SECONDS, settings.lease_seconds / 4)
        self._deadline = time.monotonic() + settings.max_job_seconds
        self._done, self._ending = 0.0, False
        self._last_event: Step | None = None
        self._unwritten: deque[Document] = deque()
        self._writing = threading.Lock()
        self._lost, self._left = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        # In a copy of the context, so that its logs name the job too.
        threading.Thread(target=copy_context().run, args=[self._keep], name="lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()

    def report(self, step: Step) -> None:
        """The job's progress callback. It never waits for the database, and raises Stopped when work must end."""
        if self._lost.is_set():
            raise Stopped
        self._done = min(max(self._done, step.done), 1.0)
        last = self._last_event
        if step.figures and (last is None or step.fold != last.fold or step.done >= last.done + _EVENT_SPACING):
            self._last_event = step
            where = {"attempt": self._claim.attempt, "progress": self._done, "fold": step.fold}
            figures = {name: float(value) for name, value in step.figures.items()}
            self._unwritten.append({**where, "generation": int(step.generation), **figures})

    def insist(self, work: Callable[[], T]) -> T:
        """Does it again if the database refuses it, and at last raises Refused. An outage's error is passed on."""
        refusals = 0
        while True:
            try:
                return work()
            except UNAVAILABLE as error:
                if not is_refusal(error):
                    raise
                refusals += 1
                logger.warning("The database refused job %s: %s", self._claim.job_id, cause(error))
                if refusals == MAX_REFUSALS:
                    raise Refused(_reason(error)) from error
            self._lost.wait(min(_REFUSAL_PAUSE_SECONDS, self._settings.lease_seconds))
            # A database that takes no write at all is as good as down, which must not use up the tries.
            if not self._write_patiently(None):
                raise Stopped

    def store(self, move: Callable[[Session], object]) -> bool:
        """Ends the job by a move that holds its outcome, and raises if the database refuses that for good."""
        self._ending = True
        return self.insist(lambda: self._write_patiently(move, raise_refusals=True))

    def end(self, move: Callable[[Session], object]) -> bool:
        """Makes the job's last move, waiting for the database if need be. False if the claim was lost."""
        self._ending = True
        return self._write_patiently(move)

    def _write_patiently(self, move: Callable[[Session], object] | None, *, raise_refusals: bool = False) -> bool:
        while not self._lost.is_set():
            try:
                return self._write(move)
            except UNAVAILABLE as error:
                if raise_refusals and is_refusal(error):
                    raise
                self._lost.wait(self._pause)
        return False

    def _keep(self) -> None:
        failing = False
        while not self._lost.is_set() and not self._left.wait(self._pause):
            try:
                self._write(self._time_out if time.monotonic() > self._deadline else None)
                failing = False
            except UNAVAILABLE as error:
                if not failing:
                    logger.warning("Job %s goes on without the database: %s", self._claim.job_id, cause(error))
                failing = True
                if self._ending:  # work that is done must not run out of time while it waits to be stored
                    self._deadline = max(self._deadline, time.monotonic() + self._settings.lease_seconds)
            except Exception:
                logger.exception("The lease of job %s cannot be kept, so its work stops.", self._claim.job_id)
                self._lost.set()

    def _write(self, last_move: Callable[[Session], object] | None) -> bool:
        with self._writing:
            batch = [self._unwritten[at] for at in range(len(self._unwritten))]
            try:
                held = self._commit(batch, last_move)
            except DiskFullError:
                if not batch:
                    raise
                held = self._commit([], last_move)  # the lease and the job's end matter more than its steps
            for _ in batch:
                self._unwritten.popleft()
            if not held or last_move is not None:
                self._lost.set()
            return held

    def _commit(self, steps: list[Document], last_move: Callable[[Session], object] | None) -> bool:
        with self._database.write() as session:
            held = states.renew(session, self._claim, self._settings.lease_seconds, self._done)
            if held:
                events.add(session, self._claim.job_id, steps)
                if last_move is not None:
                    require_schema(session)  # a job is ended only by the version that the database is at
                    last_move(session)
        return held

    def _time_out(self, session: Session) -> None:
        limit = f"{self._settings.max_job_seconds:g} seconds ({variable('max_job_seconds')})"
        remedy = "Use fewer rows, folds or generations, or raise the limit."
        states.fail(session, self._claim, f"The job ran past the time limit of {limit}. {remedy}")
