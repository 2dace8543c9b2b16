"""PostgreSQL's disk. The reserve is room that evorules does not take.

A server that cannot extend its write-ahead log stops, and may not start again, so a write must be refused well before
that. No query tells the free space. So the server is asked to write a temporary file, which it does not log, removes at
once, and may fail at without harm. Where `temp_file_limit` forbids that, it fills a temporary table instead.
"""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from sqlalchemy import Connection, Engine, exc, text

from evorules_store.errors import UNAVAILABLE, DiskFullError, cause
from evorules_store.settings import MB

logger = logging.getLogger(__name__)

_LOG_FILE_BYTES = 16 * MB  # the log grows by this much at a time
_MARGIN_BYTES = 4 * MB
RESERVE_BYTES = _LOG_FILE_BYTES + _MARGIN_BYTES
_TRUST_SECONDS = 30
_REPEAT_SECONDS = 5
_FURTHEST_AHEAD = 32 * MB
_BEYOND_TEMP_FILE_LIMIT, _NOT_PERMITTED = "53400", "42501"

_TAKE_TURN = text("""
    SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true),
           set_config('idle_in_transaction_session_timeout', '10s', true),
           pg_advisory_xact_lock(hashtext('evorules disk'))
""")
_WRITE_TEMPORARY_FILE = text("""
    WITH filler AS MATERIALIZED (SELECT repeat('x', 1 << 20) AS megabyte FROM generate_series(1, :megabytes))
    SELECT sum(octet_length(megabyte)) FROM filler
""")
# Four of these rows fill a page, and they are just too short to be compressed.
_WRITE_TEMPORARY_TABLE = """
    CREATE TEMPORARY TABLE evorules_room AS
    SELECT repeat('x', 1900) AS filler, generate_series(1, {megabytes:d} * 512) AS number
"""
# The size of a value is read from its row, without the value. A twentieth goes to headers and the index.
_REUSABLE_IN_TABLE = text("""
    SELECT pg_total_relation_size('chunks') / 1.05 - coalesce(sum(pg_column_size(data)), 0) FROM chunks
""")
_REUSABLE_IN_LOG = text("""
    SELECT coalesce(sum(size), 0) FROM pg_ls_waldir() WHERE name > pg_walfile_name(pg_current_wal_insert_lsn())
""")


class Disk:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._proven, self._proven_at, self._taken = 0, -math.inf, 0
        self._answer, self._asked_at = True, -math.inf
        self._deleted = 0
        self.is_checked = True

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def writing_essential(self, deleted_bytes: int) -> Iterator[None]:
        """Checks the log's room for each megabyte that is deleted, as a deletion logs each page it touches, whole."""
        self._deleted += deleted_bytes
        if self._deleted > MB:
            size, self._deleted = self._deleted, 0
            with self._engine.connect() as connection:
                if not self._has_ample_room(connection, size) and self._can_write(connection, MB):
                    _recycle_log(connection)
        yield

    def has_room(self, connection: Connection, size: int) -> bool:
        # Anyone may ask whether the service is ready, and on a full disk the answer is costly.
        if size == 0 and time.monotonic() < self._asked_at + _REPEAT_SECONDS:
            return self._answer
        answer = self._has_ample_room(connection, size) or self._has_room_to_reuse(connection, size)
        self._answer, self._asked_at = answer, time.monotonic() if size == 0 else -math.inf
        return answer

    def erase_deleted(self, with_files: bool) -> None:
        """Vacuums the files' chunks. Other rows are left to autovacuum, since vacuuming a long decision log is slow."""
        if not with_files:
            return
        try:
            with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(text("VACUUM (SKIP_LOCKED) chunks"))
        except UNAVAILABLE as error:
            logger.warning("The room of deleted rows waits for autovacuum: %s", cause(error))

    def _has_ample_room(self, connection: Connection, size: int) -> bool:
        """A trial covers more than is asked, in step with what was lately taken, so that a large file needs few."""
        if time.monotonic() > self._proven_at + _TRUST_SECONDS:
            self._proven = self._taken = 0
        if size >= self._proven:
            tried, self._proven = size + min(self._taken // 2 + MB, _FURTHEST_AHEAD), 0
            if not self._can_write(connection, RESERVE_BYTES + 2 * tried):  # in the log and in the table
                self._taken = 0
                return False
            self._proven, self._proven_at = tried, time.monotonic()
        self._proven, self._taken = self._proven - size, self._taken + size
        return True

    def _has_room_to_reuse(self, connection: Connection, size: int) -> bool:
        """The disk may look full after deletions, as the table and the log keep their room."""
        growth = max(0, size - max(0, int(connection.execute(_REUSABLE_IN_TABLE).scalar_one())))
        return self._can_write(connection, RESERVE_BYTES + growth) or (
            self._can_write(connection, _MARGIN_BYTES + growth) and _recycle_log(connection) >= _LOG_FILE_BYTES
        )

    def _can_write(self, connection: Connection, size: int) -> bool:
        """Whether the server can write so many bytes.

        Where neither trial is allowed, it says yes, and logs that once.
        """
        megabytes = math.ceil(size / MB)
        table = text(_WRITE_TEMPORARY_TABLE.format(megabytes=megabytes))
        for trial in (_WRITE_TEMPORARY_FILE.bindparams(megabytes=megabytes), table):
            try:
                with _turn(connection):
                    connection.execute(trial)
            except DiskFullError:
                return False
            except exc.DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) not in (_BEYOND_TEMP_FILE_LIMIT, _NOT_PERMITTED):
                    raise
            else:
                self.is_checked = True
                return True
        if self.is_checked:
            logger.warning("The database's disk is unchecked, and may fill. Grant the role TEMPORARY on the database.")
        self.is_checked = False
        return True


@contextmanager
def _turn(connection: Connection) -> Iterator[None]:
    """A trial that fails fills the disk for a moment, which would fail another, or crash a checkpoint."""
    savepoint = connection.begin_nested()
    try:
        connection.execute(_TAKE_TURN)
        yield
    finally:
        savepoint.rollback()


def _recycle_log(connection: Connection) -> int:
    """Lets the log use its old files again, which itself takes a little room. Returns their size, if the role may."""
    with suppress(exc.ProgrammingError), _turn(connection):
        connection.execute(text("CHECKPOINT"))
        return int(connection.execute(_REUSABLE_IN_LOG).scalar_one())
    return 0
