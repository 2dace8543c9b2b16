"""The queues of messages that stand in for a broker."""

from sqlalchemy import bindparam, delete, exists, select
from sqlalchemy.orm import Session

from evorules_store.tables import Document, Message

# Built once, as an idle worker asks ten times a second.
_ANY_IN = select(exists().where(Message.queue.in_(bindparam("queues", expanding=True))))


def put(session: Session, queue: str, payload: Document) -> None:
    session.add(Message(queue=queue, payload=payload))


def any_in(session: Session, queues: list[str]) -> bool:
    return session.execute(_ANY_IN, {"queues": queues}).scalar_one()


def take(session: Session, queues: list[str]) -> tuple[Document, str | None] | None:
    """Removes the oldest in these queues, and returns it with its queue."""
    oldest = select(Message.id).where(Message.queue.in_(queues)).order_by(Message.id).limit(1)
    taken = delete(Message).where(Message.id == oldest.with_for_update(skip_locked=True).scalar_subquery())
    row = session.execute(taken.returning(Message.payload, Message.queue)).first()
    return None if row is None else (row.payload, row.queue)
