"""Jobs. Their status is changed by `evorules_store.states` alone."""

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session

from evorules_store.clock import now
from evorules_store.errors import ConflictError, NotFoundError, QueueFullError
from evorules_store.queries import tallies
from evorules_store.queries.paging import Page, page
from evorules_store.settings import variable
from evorules_store.tables import LIVE, Job, Kind, Status

FIRST_RESEND_SECONDS = 2.0
LAST_RESEND_SECONDS = 30.0
# A job whose message was lost drifts to the head of the queue. Looking only there keeps a long queue, whose
# messages are merely waiting, from flooding the broker with copies.
QUEUE_HEAD = 20


def add(session: Session, job: Job, max_queued: int) -> Job:
    """Queues a job. After the commit, the caller sends its message."""
    if count(session, "queued") >= max_queued:
        raise QueueFullError(
            f"The queue is full: {max_queued:,} jobs are waiting ({variable('max_queued_jobs')}). Try again later."
        )
    job.resend_at, job.resend_after = now() + FIRST_RESEND_SECONDS, FIRST_RESEND_SECONDS
    session.add(job)
    session.flush()
    session.refresh(job)
    return job


def get(session: Session, job_id: str) -> Job:
    job = session.get(Job, job_id)
    if job is None:
        raise NotFoundError.of("job", job_id)
    return job


def with_key(session: Session, submitted_by: str, idempotency_key: str) -> Job | None:
    return session.scalar(select(Job).filter_by(submitted_by=submitted_by, idempotency_key=idempotency_key))


def newest(session: Session, limit: int, cursor: str | None = None, status: Status | None = None) -> Page[Job]:
    query = select(Job) if status is None else select(Job).where(Job.status == status)
    return page(session, Job, query, limit, cursor)


def on_dataset(session: Session, dataset_id: str, limit: int) -> list[Job]:
    return page(session, Job, select(Job).where(Job.dataset_id == dataset_id), limit, None).items


def using(session: Session, model_id: str, limit: int) -> list[Job]:
    """The newest that applied the model, so not the one that made it."""
    query = select(Job).where(Job.model_id == model_id, Job.kind != "train")
    return list(session.scalars(query.order_by(Job.created_at.desc()).limit(limit)))


def count(session: Session, status: Status) -> int:
    return session.execute(select(func.count()).where(Job.status == status)).scalar_one()


def delete(session: Session, job_id: str) -> str | None:
    """Returns the id of its result, which the caller discards after the commit."""
    session.get(Job, job_id, with_for_update=True)  # of two deletions at once, one counts it
    job = get(session, job_id)
    if job.status in LIVE:
        raise ConflictError(f"The job {job_id} is {job.status}. Cancel it first, or wait for its end.")
    tallies.count_deleted(session, job)
    session.delete(job)
    return job.result_id


def refuse_if_live(session: Session, using: ColumnElement[bool], what: str) -> None:
    job_id = session.scalar(select(Job.id).where(using, Job.status.in_(LIVE)).limit(1))
    if job_id is not None:
        raise ConflictError(f"{what} is in use by the job {job_id}. Cancel that first, or wait for its end.")


def attempts_of(session: Session, worker: str, job_ids: list[str]) -> dict[str, int]:
    """The attempt of each of these jobs that the worker is running, or has brought to success."""
    held = Job.id.in_(job_ids), Job.worker == worker, Job.status.in_(("running", "succeeded"))
    return dict(session.execute(select(Job.id, Job.attempt).where(*held)).all())


def take_unanswered(session: Session, kind: Kind, worker_is_idle: bool) -> list[str]:
    """A kind's queued jobs whose message is overdue, oldest first. Each gets twice as long for the next.

    While workers are busy, a message that was sent is only waiting its turn, unless a later job has overtaken it.
    """
    head = select(Job.id).filter_by(kind=kind, status="queued").order_by(Job.created_at).limit(QUEUE_HEAD)
    due = select(Job.id, Job.resend_after).where(Job.id.in_(head), Job.resend_at <= now()).order_by(Job.created_at)
    if not worker_is_idle:
        latest_running = (
            select(func.max(Job.created_at)).where(Job.kind == kind, Job.status == "running").correlate(None)
        )
        due = due.where(or_(Job.resend_after == 0, Job.created_at < latest_running.scalar_subquery()))
    rows = session.execute(due.with_for_update(skip_locked=True)).all()
    for job_id, waited in rows:
        wait = min(max(2 * waited, FIRST_RESEND_SECONDS), LAST_RESEND_SECONDS)
        session.execute(update(Job).where(Job.id == job_id).values(resend_at=now() + wait, resend_after=wait))
    return [job_id for job_id, _ in rows]


def mark_unsent(session: Session, job_ids: list[str]) -> None:
    """The broker was down, so no copies are piling up, and there is no reason to back off."""
    session.execute(update(Job).where(Job.id.in_(job_ids)).values(resend_at=now(), resend_after=0.0))
