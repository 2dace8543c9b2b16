"""Lets Celery queue in the database, where no broker is set.

kombu's own SQLAlchemy transport makes its tables outside the migrations, takes the write lock at every poll, and
never deletes a message.
"""

from functools import cache
from queue import Empty
from typing import Any

from celery.worker import state
from kombu.transport import virtual

from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import messages

_database = cache(Database)


class Channel(virtual.Channel):
    """There is one queue, so its name is not kept."""

    do_restore = False  # the sweeper does that

    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)  # type: ignore[no-untyped-call]
        self._database = _database(connection.client.transport_options["database"])
        self._slots = connection.client.transport_options["slots"]

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        with self._database.write() as session:
            messages.put(session, message)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        if len(state.reserved_requests) < self._slots and self._size(queue):
            with self._database.write() as session:
                if message := messages.take(session):
                    return message
        raise Empty

    def _size(self, queue: str) -> int:
        try:
            with self._database.read() as session:
                return messages.count(session)
        except UNAVAILABLE:  # the sweeper logs it; there is no connection for Celery to mend
            return 0


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "database"
    polling_interval = 0.1
    connection_errors = (*virtual.Transport.connection_errors, *UNAVAILABLE)  # type: ignore[assignment]

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        # Celery looks for a request to stop only between these calls.
        super().drain_events(connection, timeout=2 * self.polling_interval)  # type: ignore[no-untyped-call]
