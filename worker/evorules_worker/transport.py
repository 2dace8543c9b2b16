"""Lets Celery queue in the database, where no broker is set.

kombu's own SQLAlchemy transport makes its tables outside the migrations, takes the write lock at every poll, and
never deletes a message.
"""

from contextlib import suppress
from functools import cache
from queue import Empty
from typing import Any

from kombu.transport import virtual

from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import messages
from evorules_worker.queues import open_queues

_database = cache(Database)


class Channel(virtual.Channel):
    do_restore = False  # the sweeper does that

    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)  # type: ignore[no-untyped-call]
        self._database = _database(connection.client.transport_options["database"])
        self._concurrency = connection.client.transport_options["concurrency"]

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        with self._database.write() as session:
            messages.put(session, queue, message)

    def _get_many(self, queues: list[str], timeout: float | None = None) -> None:
        """Delivers the oldest message of the open queues."""
        queues = open_queues(self._concurrency)
        if queues and self._has_any(queues):
            with self._database.write() as session:
                taken = messages.take(session, queues)
            if taken is not None:
                self.connection._deliver(*taken)
                return
        raise Empty

    def _has_any(self, queues: list[str]) -> bool:
        try:
            with self._database.read() as session:
                return messages.any_in(session, queues)
        except UNAVAILABLE:  # the sweeper logs it; there is no connection for Celery to mend
            return False


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "database"
    polling_interval = 0.1
    connection_errors = (*virtual.Transport.connection_errors, *UNAVAILABLE)  # type: ignore[assignment]
    # Celery then gives each process of the pool a pipe of its own. Otherwise they share one, and an idle process that
    # is killed takes its lock along, after which no job ever starts.
    implements = virtual.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(self.polling_interval, self._poll)

    def _poll(self) -> None:
        for channel in self.channels:
            with suppress(Empty):
                channel.drain_events()
