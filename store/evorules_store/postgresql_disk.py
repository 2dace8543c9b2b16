"""PostgreSQL's disk. The reserve is room that evorules does not take.

A server that cannot extend its write-ahead log stops, and may not start again, so a write must be refused well before
that. No query tells the free space. So the server is asked to write a temporary file, which it does not log, removes at
once, and may fail at without harm.
"""

import logging
import math
import time
from contextlib import AbstractContextManager, nullcontext, suppress

from sqlalchemy import Connection, Engine, exc, text

from evorules_store.errors import UNAVAILABLE, DiskFullError, cause
from evorules_store.settings import MB

logger = logging.getLogger(__name__)

RESERVE_BYTES = 20 * MB  # the log grows by 16 MB at a time
_MARGIN_BYTES = 2 * MB
_TRUST_SECONDS = 30
_FURTHEST_AHEAD = 32 * MB
_BEYOND_TEMP_FILE_LIMIT = "53400"

_WRITE_TEMPORARY_FILE = text("""
    WITH filler AS MATERIALIZED (SELECT repeat('x', 1 << 20) AS megabyte FROM generate_series(1, :megabytes))
    SELECT sum(octet_length(megabyte)) FROM filler
""")
# The size of a value is read from its row, without the value. A twentieth goes to headers and the index.
_REUSABLE_BYTES = text("""
    SELECT pg_total_relation_size('chunks') / 1.05 - coalesce(sum(pg_column_size(data)), 0) FROM chunks
""")


class Disk:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._proven, self._proven_at, self._taken = 0, -math.inf, 0

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def has_room(self, connection: Connection, size: int) -> bool:
        if self._has_free_room(connection, size):
            return True
        # Deleted chunks leave their room inside the table, and a checkpoint lets the log use its own files again.
        reusable = connection.execute(_REUSABLE_BYTES).scalar_one()
        return bool(reusable >= max(size, _MARGIN_BYTES)) and _recycle_log(connection)

    def prepare_deletion(self, size: int) -> None:
        """A deletion logs each page that it touches, whole."""
        with self._engine.connect() as connection:
            if size > _MARGIN_BYTES and not self._has_free_room(connection, size):
                _recycle_log(connection)

    def erase_deleted(self) -> None:
        try:
            with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(text("VACUUM (SKIP_LOCKED) chunks"))
        except UNAVAILABLE as error:
            logger.warning("The room of deleted rows waits for autovacuum: %s", cause(error))

    def _has_free_room(self, connection: Connection, size: int) -> bool:
        """A trial covers more than is asked, in step with what was lately taken, so that a large file needs few."""
        if time.monotonic() > self._proven_at + _TRUST_SECONDS:
            self._proven = self._taken = 0
        if size >= self._proven:
            self._proven = 0
            for ahead in (min(self._taken // 2 + MB, _FURTHEST_AHEAD), 0):
                if _can_write(connection, RESERVE_BYTES + 2 * (size + ahead)):  # in the log and in the table
                    self._proven, self._proven_at = size + ahead, time.monotonic()
                    break
            else:
                return False
        self._proven, self._taken = self._proven - size, self._taken + size
        return True


def _can_write(connection: Connection, size: int) -> bool:
    savepoint = connection.begin_nested()
    try:
        connection.execute(text("SET LOCAL work_mem = '64kB'"))
        connection.execute(_WRITE_TEMPORARY_FILE, {"megabytes": math.ceil(size / MB)})
    except DiskFullError:
        return False
    except exc.OperationalError as error:
        if getattr(error.orig, "sqlstate", None) != _BEYOND_TEMP_FILE_LIMIT:  # then nothing more can be known
            raise
    finally:
        savepoint.rollback()
    return True


def _recycle_log(connection: Connection) -> bool:
    """False without room even for that: a checkpoint that cannot write its small files stops the server."""
    if not _can_write(connection, _MARGIN_BYTES):
        return False
    with suppress(exc.ProgrammingError), connection.begin_nested():  # not every role may ask for one
        connection.execute(text("CHECKPOINT"))
    return True
