"""Connections and transactions, alike on SQLite and PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

import orjson
from pydantic_core import to_json
from sqlalchemy import URL, Connection, event, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.orm import Session, sessionmaker

from evorules_store.errors import DiskFullError, is_disk_full
from evorules_store.tables import Dataset, File, Job, Model

_ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # or an error would put users' rows in the log
    "json_serializer": lambda value: to_json(value, inf_nan_mode="null").decode(),
    "json_deserializer": orjson.loads,
    "max_overflow": 15,
    "pool_timeout": 10,
}

# New rows of these stay out of the disk's reserve. That is for all other writes: deletions, a job's end, a sign-in.
_GROWING = (File, Dataset, Job, Model)
_ROW_BYTES = 64 * 1024

_END_STALLED = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
      AND application_name = current_setting('application_name')
      AND state = 'active' AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


class Disk(Protocol):
    """Where a database lies. Some of its room is kept in reserve, as deleting takes room before it gives any."""

    is_checked: bool
    """False once it has turned out that the free room cannot be told."""

    def writing(self) -> AbstractContextManager[None]:
        """Wraps each transaction that writes, unless it is essential."""

    def writing_essential(self, deleted_bytes: int) -> AbstractContextManager[None]:
        """Wraps a transaction that may use all of the reserve."""

    def has_room(self, connection: Connection, size: int) -> bool:
        """Whether so many more bytes can be stored, and leave the reserve whole."""

    def erase_deleted(self, with_files: bool) -> None:
        """Gives the room of deleted rows back. It raises nothing: their deletion stands."""


class Database:
    """Safe to share between threads. It connects when it is first used."""

    disk: Disk

    def __init__(self, url: URL) -> None:
        # Each is imported only if it is used: PostgreSQL's driver is slow to load, and Windows lacks SQLite's locks.
        if url.get_backend_name() == "sqlite":
            from evorules_store import sqlite, sqlite_disk

            self.engine = sqlite.connect(url, **_ENGINE_OPTIONS)
            self.disk = sqlite_disk.Disk(self.engine)
        else:
            from evorules_store import postgresql, postgresql_disk

            self.engine = postgresql.connect(url, **_ENGINE_OPTIONS)
            self.disk = postgresql_disk.Disk(self.engine)
        self.writer = self.engine.execution_options(writes=True)
        self._reads = sessionmaker(self.engine, expire_on_commit=False)
        self._writes = sessionmaker(self.writer, expire_on_commit=False)
        event.listen(self.engine, "handle_error", _name_a_full_disk)
        event.listen(self._writes, "before_flush", self._guard_reserve)

    def read(self) -> AbstractContextManager[Session]:
        """A transaction that changes nothing. Rows stay usable after it."""
        return self._reads()

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits at the end of its block. Keep it short: SQLite has one writer at a time."""
        with self.disk.writing(), self._writes.begin() as session:
            yield session

    @contextmanager
    def essential_write(self, deleted_bytes: int = 0) -> Iterator[Session]:
        """Opens a transaction that commits at the end of its block, and may use all of the disk's reserve.

        It is for deletions, and for what must work before anyone can delete: starting, keys, sign-ins and cancelling.
        """
        with self.disk.writing_essential(deleted_bytes), self._writes.begin() as session:
            yield session

    @contextmanager
    def in_turn(self, transaction: AbstractContextManager[Session]) -> Iterator[Session]:
        """Runs one of many transactions in a row, and then rests, so that others who want to write never wait long.

        SQLite has no queue of writers: those who find it busy sleep, and try again.
        """
        with transaction as session:
            session.connection()
            began = time.monotonic()
            yield session
        if self.engine.dialect.name == "sqlite":
            time.sleep(time.monotonic() - began)

    def connect_for_statements(self) -> Connection:
        """Returns a connection for writes of one statement each, with a `commit()` after each.

        PostgreSQL then takes one round trip.
        """
        if self.engine.dialect.name == "sqlite":
            return self.writer.connect()
        return self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    def require_room(self, session: Session, size: int) -> None:
        """Raises DiskFullError unless so many more bytes can be stored."""
        if not self.disk.has_room(session.connection(), size):
            raise DiskFullError

    def erase_deleted(self, with_files: bool = True) -> None:
        self.disk.erase_deleted(with_files)

    def end_stalled_sessions(self, seconds: float) -> int:
        """Frees the locks of our processes that froze while they were sending a batch or a large value.

        PostgreSQL does not count such a session as idle, and would wait for the rest of the statement for ever.
        """
        if self.engine.dialect.name != "postgresql":
            return 0
        with self.read() as session:
            return len(session.execute(_END_STALLED, {"seconds": seconds}).all())

    def close(self) -> None:
        self.engine.dispose()

    def _guard_reserve(self, session: Session, *_: object) -> None:
        if any(isinstance(row, _GROWING) for row in session.new):
            self.require_room(session, _ROW_BYTES)


def _name_a_full_disk(context: ExceptionContext) -> DiskFullError | None:
    return DiskFullError() if is_disk_full(context.original_exception) else None
