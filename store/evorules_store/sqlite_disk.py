"""SQLite's disk. The reserve is two files beside the database, so that no other program can take its room.

While room is short, a write empties the small file, and fills it again when it ends. A program that is still filling
the disk can take that room meanwhile, and heartbeats and counts are written all the time. So the large file is lent
only to deletions and the other essential writes.
"""

import fcntl
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine

from evorules_store.errors import UNAVAILABLE, cause
from evorules_store.settings import MB
from evorules_store.sqlite import BUSY_SECONDS, create_privately

logger = logging.getLogger(__name__)

# Deleting a chunk of 4 MB logs its pages twice: overwritten, and moved as the file shrinks.
_DELETION_BYTES = 12 * MB
_WRITE_BYTES = 6 * MB  # up to 4 MB of the write-ahead log may have yet to be copied into the database
RESERVE_BYTES = _DELETION_BYTES + _WRITE_BYTES
_LOG_BYTES = 8 * MB  # the write-ahead log is emptied at 4 MB, and may take a chunk before that
_MARGIN_BYTES = MB
_INDEX_BYTES = 64 * 1024  # for the log's index, without which the database cannot even be read
_SHORT_WAIT_SECONDS = 0.2


class _Reserve:
    """A file that holds room on its disk. Any number of writes, of any process, can borrow it at once."""

    def __init__(self, path: Path, size: int) -> None:
        self.path, self._size = path, size

    def held(self) -> int:
        create_privately(self.path)
        return self.path.stat().st_size

    @contextmanager
    def lent(self) -> Iterator[None]:
        with self.path.open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            file.truncate(0)
            yield

    def fill(self) -> None:
        """Takes the room back as far as there is any, unless it is still lent: the last write to end does it."""
        if self.held() >= self._size:
            return
        with suppress(OSError), self.path.open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            size = max(0, min(self._size, self.held() + shutil.disk_usage(self.path).free - _INDEX_BYTES))
            if hasattr(os, "posix_fallocate"):  # it takes the room without writing to it, but macOS has none
                os.posix_fallocate(file.fileno(), 0, size)
            else:
                file.write(bytes(size))


class Disk:
    is_checked = True

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._small = _Reserve(Path(f"{engine.url.database}-spare"), _WRITE_BYTES)
        self._large = _Reserve(Path(f"{engine.url.database}-reserve"), _DELETION_BYTES)

    def writing(self) -> AbstractContextManager[None]:
        return self._lending(self._small)

    def writing_essential(self, deleted_bytes: int) -> AbstractContextManager[None]:
        return self._lending(self._small, self._large)

    def has_room(self, connection: Connection, size: int) -> bool:
        return self._free_beyond_reserve() >= size + min(size, _LOG_BYTES) + _MARGIN_BYTES

    def erase_deleted(self, with_files: bool) -> None:
        """Empties the write-ahead log, which keeps copies of rows after they are deleted."""
        try:
            with self.writing_essential(0):
                hindrance = None if self._empty_log(BUSY_SECONDS) else "a long reader holds it"
        except (sqlite3.Error, *UNAVAILABLE) as error:
            hindrance = cause(error)
        if hindrance:
            logger.warning("Deleted rows stay in SQLite's write-ahead log for now: %s.", hindrance)

    @contextmanager
    def _lending(self, *reserves: _Reserve) -> Iterator[None]:
        if self._free_beyond_reserve() >= RESERVE_BYTES:
            self._fill()
            yield
            return
        with ExitStack() as stack:
            stack.callback(self._fill)
            for reserve in reserves:
                stack.enter_context(reserve.lent())
            try:
                yield
            finally:
                with suppress(sqlite3.Error, *UNAVAILABLE):
                    self._empty_log(_SHORT_WAIT_SECONDS)

    def _free_beyond_reserve(self) -> int:
        return self._small.held() + self._large.held() + shutil.disk_usage(self._large.path).free - RESERVE_BYTES

    def _fill(self) -> None:
        self._large.fill()  # first, so that it never makes up for what the small one has lost
        self._small.fill()

    def _empty_log(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        with closing(self._engine.raw_connection()) as connection:
            connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            try:
                # It answers "busy" without waiting when another connection is at a checkpoint of its own.
                while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    if time.monotonic() > deadline:
                        return False
                    time.sleep(0.05)
                return True
            finally:
                connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
