"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import sqlite3
import time
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import orjson
from pydantic_core import to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.orm import Session, sessionmaker

logger = logging.getLogger(__name__)

_BUSY_SECONDS = 10

_ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,  # or an error would put users' rows in the log
    "json_serializer": lambda value: to_json(value, inf_nan_mode="null").decode(),
    "json_deserializer": orjson.loads,
    "max_overflow": 15,
    "pool_timeout": _BUSY_SECONDS,
}

_END_STALLED = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
      AND application_name = current_setting('application_name')
      AND state = 'active' AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


class Database:
    """Safe to share between threads. It connects when it is first used."""

    def __init__(self, url: URL) -> None:
        self.engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)
        self.writer = self.engine.execution_options(writes=True)
        self._reads = sessionmaker(self.engine, expire_on_commit=False)
        self._writes = sessionmaker(self.writer, expire_on_commit=False)

    def read(self) -> AbstractContextManager[Session]:
        """A transaction that changes nothing. Rows stay usable after it."""
        return self._reads()

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that commits at the end of its block. Keep it short: SQLite has one writer at a time."""
        return self._writes.begin()

    def erase_deleted(self) -> None:
        """Empties SQLite's write-ahead log, which keeps copies of rows after they are deleted."""
        if self.engine.dialect.name != "sqlite":
            return
        deadline = time.monotonic() + _BUSY_SECONDS
        with closing(self.engine.raw_connection()) as connection:
            # It answers "busy" without waiting when another connection is at a checkpoint of its own.
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    logger.warning("A long reader keeps deleted rows in SQLite's write-ahead log for now.")
                    return
                time.sleep(0.05)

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


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, **_ENGINE_OPTIONS)

    @event.listens_for(engine, "do_connect")
    def create_privately(*_: object) -> None:
        path = Path(url.database or "")
        # Only when absent: closing any descriptor of the file would drop this process's locks on it.
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        if connection.execute("PRAGMA page_count").fetchone()[0] == 0:
            connection.execute("PRAGMA auto_vacuum = FULL")  # deleting shrinks the file; only a new file can choose
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")  # an accepted job survives a power cut
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns into a writer fails at once if another has written since; IMMEDIATE waits its turn.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _postgresql(url: URL) -> Engine:
    from evorules_store.postgresql import Server  # the driver is slow to import, and SQLite does without it

    engine = create_engine(url, pool_pre_ping=True, **_ENGINE_OPTIONS)
    server = Server(dict(engine.dialect.create_connect_args(url)[1]))
    event.listen(engine, "do_connect", lambda *_: server.connect())
    return engine
