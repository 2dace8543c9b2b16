"""Counts of jobs, for monitors."""

from dataclasses import dataclass

from sqlalchemy import func, select, union_all
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from evorules_store.clock import now
from evorules_store.tables import DeletedJobs, Job, Kind, Status


@dataclass(frozen=True)
class Tally:
    kind: Kind
    status: Status
    jobs: int
    crashes: int


def count_deleted(session: Session, job: Job) -> None:
    """Call it in the transaction that deletes the job.

    To count each job as it ends would have every worker wait for the same row, even behind one that is frozen.
    """
    dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
    first = dialect.insert(DeletedJobs).values(kind=job.kind, status=job.status, jobs=1, crashes=job.crashes)
    more = {"jobs": DeletedJobs.jobs + 1, "crashes": DeletedJobs.crashes + job.crashes}
    session.execute(first.on_conflict_do_update(index_elements=["kind", "status"], set_=more))


def of_all_jobs(session: Session) -> list[Tally]:
    """Counts stored and deleted jobs, so a kind and status may come twice. It is one statement, so no job does."""
    stored = select(Job.kind, Job.status, func.count(), func.sum(Job.crashes)).group_by(Job.kind, Job.status)
    deleted = select(DeletedJobs.kind, DeletedJobs.status, DeletedJobs.jobs, DeletedJobs.crashes)
    return [Tally(*row) for row in session.execute(union_all(stored, deleted))]


def queue_age(session: Session) -> float:
    """Seconds since the oldest queued job was submitted, or 0."""
    return session.scalar(select(now() - func.min(Job.created_at)).where(Job.status == "queued")) or 0.0
