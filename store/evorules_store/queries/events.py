"""The steps that jobs have reported."""

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from evorules_store.tables import Documents, Event


def add(session: Session, job_id: str, events: Documents) -> None:
    """Only in a transaction that has renewed the job's lease, whose lock also keeps the events in order."""
    if events:
        # With RETURNING, SQLAlchemy sends one statement for them all, and not one for each.
        session.execute(insert(Event).returning(Event.id), [{"job_id": job_id, "data": data} for data in events])


def after(session: Session, job_id: str, event_id: int) -> list[Event]:
    return list(session.scalars(select(Event).where(Event.job_id == job_id, Event.id > event_id).order_by(Event.id)))
