"""The job state machine. Each move is one conditional update that names the states it may start from.

    queued  -> running    claim
    running -> succeeded  succeed
    running -> failed     fail; recover, at the last crash
    running -> queued     hand_back; recover
    either  -> cancelled  cancel

A worker's writes are conditional on its claim's attempt, so one that was presumed dead can change nothing.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.orm import Session

from evorules_store.clock import now
from evorules_store.tables import LIVE, Dataset, Document, Documents, Job, Model

MAX_CRASHES = 3
CERTAIN = 0.0
"""The end of a lease whose process is known to be dead: before any time that `recover` may be given."""

_QUEUED = {"status": "queued", "lease_until": None, "progress": 0.0, "resend_at": now(), "resend_after": 0.0}
_ENDED = {"lease_until": None, "finished_at": now()}


@dataclass(frozen=True)
class Claim:
    """One attempt's right to write to a job."""

    job_id: str
    attempt: int


@dataclass(frozen=True)
class Outcome:
    """What a job made: a model or dataset, not stored yet, or a stored file. `warnings` are all of the job's."""

    warnings: Documents
    model: Model | None = None
    dataset: Dataset | None = None
    result_id: str | None = None
    summary: Document | None = None
    reference: Document | None = None
    """For the job's model to keep."""


def claim(session: Session, job_id: str, worker: str, lease_seconds: float) -> Job | None:
    """The job, now running its next attempt; or None if it is not queued, as when a message comes twice."""
    moved = _move(
        session,
        and_(Job.id == job_id, Job.status == "queued"),
        status="running",
        attempt=Job.attempt + 1,
        worker=worker,
        lease_until=now() + lease_seconds,
        started_at=now(),
    )
    return session.get(Job, job_id, populate_existing=True) if moved else None


def renew(session: Session, held: Claim, lease_seconds: float, progress: float) -> bool:
    """Renews a job's lease, and returns whether the claim still holds.

    If so, it does for the rest of the transaction.
    """
    return bool(_move(session, _holds(held), lease_until=now() + lease_seconds, progress=progress))


def succeed(session: Session, held: Claim, outcome: Outcome) -> bool:
    """Stores the outcome with the new status, or nothing if the claim is lost."""
    values = {"progress": 1.0, "warnings": outcome.warnings, "result_id": outcome.result_id, "summary": outcome.summary}
    if not _move(session, _holds(held), status="succeeded", **values, **_ENDED):
        return False
    if outcome.model is not None:
        model = session.merge(outcome.model)  # a copy, so that a failed commit can be tried again
        model.job_id = held.job_id
        session.flush()
        _move(session, Job.id == held.job_id, model_id=model.id)
    if outcome.dataset is not None:
        dataset = session.merge(outcome.dataset)
        session.flush()
        _move(session, Job.id == held.job_id, dataset_id=dataset.id)
    if outcome.reference is not None:
        measured = select(Job.model_id).where(Job.id == held.job_id).scalar_subquery()
        given = {"given_reference": outcome.reference, "references_given": Model.references_given + 1}
        session.execute(update(Model).where(Model.id == measured).values(given))
    return True


def fail(session: Session, held: Claim, error: str) -> bool:
    # The message may quote a cell, and PostgreSQL's text has no room for NUL or a lone surrogate.
    text = error.replace("\0", "\\0").encode(errors="backslashreplace").decode()
    return bool(_move(session, _holds(held), status="failed", error=text, **_ENDED))


def cancel(session: Session, job_id: str) -> bool:
    """Cancels a job, or returns False if it has ended. Its worker learns of that when it next renews its lease."""
    return bool(_move(session, and_(Job.id == job_id, Job.status.in_(LIVE)), status="cancelled", **_ENDED))


def hand_back(session: Session, held: Claim) -> bool:
    """Queues the job again without counting a crash."""
    return bool(_move(session, _holds(held), **_QUEUED))


def hand_back_all(session: Session, worker: str) -> list[str]:
    """The same, for the jobs of a worker that is stopping."""
    return _move(session, _runs_on(worker), **_QUEUED)


def end_leases(session: Session, worker: str, job_id: str | None = None) -> None:
    """Spares the wait for leases whose process is known to be dead: all of a worker's, or one."""
    running = _runs_on(worker) if job_id is None else and_(_runs_on(worker), Job.id == job_id)
    _move(session, running, lease_until=CERTAIN)


def recover(session: Session, cutoff: float | None = None) -> list[str]:
    """Counts a crash for each job whose lease had run out at `cutoff`, or now, and queues it again or fails it."""
    expired = select(Job.id).where(Job.status == "running", Job.lease_until <= (now() if cutoff is None else cutoff))
    ids = list(session.scalars(expired.with_for_update(skip_locked=True)))
    if ids:
        error = (
            f"The worker died or stopped answering {MAX_CRASHES} times while it ran this job."
            " The usual cause is too little memory: give workers more, or use fewer rows or columns."
        )
        _move(session, Job.id.in_(ids), crashes=Job.crashes + 1)
        _move(session, and_(Job.id.in_(ids), Job.crashes < MAX_CRASHES), **_QUEUED)
        _move(session, and_(Job.id.in_(ids), Job.crashes >= MAX_CRASHES), status="failed", error=error, **_ENDED)
    return ids


def _holds(held: Claim) -> ColumnElement[bool]:
    return and_(Job.id == held.job_id, Job.attempt == held.attempt, Job.status == "running")


def _runs_on(worker: str) -> ColumnElement[bool]:
    return and_(Job.worker == worker, Job.status == "running")


def _move(session: Session, where: ColumnElement[bool], **values: Any) -> list[str]:
    statement = update(Job).where(where).values(values).returning(Job.id)
    return list(session.scalars(statement, execution_options={"synchronize_session": False}))
