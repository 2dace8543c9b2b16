"""The steps that jobs have reported."""

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from evorules_store.tables import Documents, Event, Job


def add(session: Session, job_id: str, events: Documents) -> None:
    """Adds a job's events. The transaction must have renewed the job's lease, whose lock keeps them in order."""
    if events:
        # With RETURNING, SQLAlchemy sends one statement for them all, and not one for each.
        session.execute(insert(Event).returning(Event.id), [{"job_id": job_id, "data": data} for data in events])


def after(session: Session, job_id: str, event_id: int) -> list[Event]:
    return list(session.scalars(select(Event).where(Event.job_id == job_id, Event.id > event_id).order_by(Event.id)))


def marks(session: Session, job_ids: list[str]) -> dict[str, object]:
    """Returns, for each job that exists, a value that changes with its status, its attempt and its events."""
    latest = select(func.max(Event.id)).where(Event.job_id == Job.id).scalar_subquery()
    rows = session.execute(select(Job.id, Job.status, Job.attempt, latest).where(Job.id.in_(job_ids)))
    return {row[0]: tuple(row) for row in rows.all()}
