"""SQLite's disk. The reserve is a file beside the database, so that no other program can take its room.

While room is short, the file is emptied for the length of each write, and filled again after it.
"""

import fcntl
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, Engine

from evorules_store.errors import UNAVAILABLE, cause
from evorules_store.settings import MB
from evorules_store.sqlite import BUSY_SECONDS, create_privately

logger = logging.getLogger(__name__)

# Deleting a chunk of 4 MB logs its pages twice: overwritten, and moved as the file shrinks.
RESERVE_BYTES = 12 * MB
_LOG_BYTES = 8 * MB  # the write-ahead log is emptied at 4 MB, and may take a chunk before that
_MARGIN_BYTES = MB
_INDEX_BYTES = 64 * 1024  # for the log's index, without which the database cannot even be read
_SHORT_WAIT_SECONDS = 0.2


class Disk:
    is_checked = True

    def __init__(self, engine: Engine) -> None:
        self._engine, self._reserve = engine, Path(f"{engine.url.database}-reserve")

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._spare() >= RESERVE_BYTES:
            if self._reserve.stat().st_size < RESERVE_BYTES:
                with self._reserve.open("r+b", buffering=0) as reserve:
                    self._fill(reserve)
            yield
            return
        with self._reserve.open("r+b", buffering=0) as reserve:
            fcntl.flock(reserve, fcntl.LOCK_SH)
            reserve.truncate(0)
            try:
                yield
            finally:
                with suppress(sqlite3.Error, *UNAVAILABLE):
                    self._empty_log(_SHORT_WAIT_SECONDS)
                self._fill(reserve)

    def has_room(self, connection: Connection, size: int) -> bool:
        return self._spare() >= size + min(size, _LOG_BYTES) + _MARGIN_BYTES

    def prepare_deletion(self, size: int) -> None:
        """`writing` does all that is needed."""

    def erase_deleted(self, with_files: bool) -> None:
        """Empties the write-ahead log, which keeps copies of rows after they are deleted."""
        try:
            with self.writing():
                hindrance = None if self._empty_log(BUSY_SECONDS) else "a long reader holds it"
        except (sqlite3.Error, *UNAVAILABLE) as error:
            hindrance = cause(error)
        if hindrance:
            logger.warning("Deleted rows stay in SQLite's write-ahead log for now: %s.", hindrance)

    def _spare(self) -> int:
        """The free bytes beyond a whole reserve."""
        create_privately(self._reserve)
        return self._reserve.stat().st_size + shutil.disk_usage(self._reserve).free - RESERVE_BYTES

    def _fill(self, reserve: BinaryIO) -> None:
        """As far as there is room, and only if no other write is using it: the last one to end does it."""
        with suppress(OSError):
            fcntl.flock(reserve, fcntl.LOCK_EX | fcntl.LOCK_NB)
            size = max(0, RESERVE_BYTES + min(0, self._spare() - _INDEX_BYTES))
            if hasattr(os, "posix_fallocate"):  # it takes the room without writing to it, but macOS has none
                os.posix_fallocate(reserve.fileno(), 0, size)
            else:
                reserve.write(bytes(size))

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
