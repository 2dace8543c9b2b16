"""Workers' heartbeats. They are for people and monitors: jobs depend on leases alone."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from evorules_store.clock import now
from evorules_store.tables import Worker

BEAT_SECONDS = 5
SILENT_SECONDS = 3 * BEAT_SECONDS


def beat(session: Session, name: str, concurrency: int) -> None:
    seen = update(Worker).where(Worker.name == name).values(seen_at=now(), concurrency=concurrency)
    if session.scalar(seen.returning(Worker.name)) is None:
        session.add(Worker(name=name, concurrency=concurrency))


def count_live(session: Session) -> int:
    return session.execute(select(func.count()).where(Worker.seen_at > now() - SILENT_SECONDS)).scalar_one()


def is_live_on(session: Session, host: str) -> bool:
    on_host = Worker.name.endswith(f"@{host}", autoescape=True)
    return session.scalar(select(Worker.name).where(on_host, Worker.seen_at > now() - SILENT_SECONDS)) is not None


def remove(session: Session, name: str) -> None:
    session.execute(delete(Worker).where(Worker.name == name))


def remove_silent(session: Session) -> None:
    session.execute(delete(Worker).where(Worker.seen_at < now() - SILENT_SECONDS))
