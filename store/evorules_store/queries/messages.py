"""The queue of messages that stands in for a broker."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from evorules_store.tables import Document, Message


def put(session: Session, payload: Document) -> None:
    session.add(Message(payload=payload))


def count(session: Session) -> int:
    return session.execute(select(func.count(Message.id))).scalar_one()


def take(session: Session) -> Document | None:
    """Removes and returns the oldest."""
    oldest = select(Message.id).order_by(Message.id).limit(1).with_for_update(skip_locked=True)
    return session.scalar(delete(Message).where(Message.id == oldest.scalar_subquery()).returning(Message.payload))
