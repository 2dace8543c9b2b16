"""Commits the entries of many calls together (a group commit). Each call waits until its own are safe."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import NamedTuple

from sqlalchemy.exc import IntegrityError

from evorules_service.predictions.cache import Answering
from evorules_store.database import Database
from evorules_store.decision_log.appending import Appender, Deployed, Entry
from evorules_store.errors import UNAVAILABLE, DiskFullError, UnloggedError, cause
from evorules_store.settings import MB

logger = logging.getLogger(__name__)

MOST_WAITING_BYTES = 64 * MB
_PATIENCE_SECONDS = 12  # a little longer than SQLite waits for its turn
_FULL_SECONDS = 1  # asking PostgreSQL whether a full disk has room is costly
_MOST_TURNS = 4

_Failures = dict[Deployed, type[Exception]]
"""The error for the calls of each deployment that were not logged."""


class _Waiting(NamedTuple):
    deployed: Deployed
    key_id: str | None
    entries: list[Entry]
    size: int
    done: asyncio.Future[None]


class LogWriter:
    """Gathers the entries of waiting calls, and commits them in a thread. Call it only from the event loop.

    `database` is the writer's own, and is closed when `writing` ends.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._appender = database, Appender(database)
        self._waiting: list[_Waiting] = []
        self._bytes = 0  # of those that wait, and those being written
        self._wanted = asyncio.Event()
        self._full_until, self._is_failing = -math.inf, False

    async def keep(self, alias: str, answering: Answering, key_id: str, entries: list[Entry]) -> None:
        """Returns once the entries are committed. Raises UnloggedError or DiskFullError otherwise."""
        size = sum(entry.size for entry in entries)
        if self._bytes and self._bytes + size > MOST_WAITING_BYTES:
            raise UnloggedError
        champion, challenger, _ = answering
        deployed = alias, champion.model_id, challenger.model_id if challenger else None
        done = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(deployed, key_id or None, entries, size, done))
        self._bytes += size
        self._wanted.set()
        await done

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        thread = ThreadPoolExecutor(1, "log")
        task = asyncio.create_task(self._keep_writing(thread))
        try:
            yield
        finally:
            task.cancel()
            thread.submit(self._appender.close)
            thread.shutdown(wait=False)
            self._database.close()

    async def _keep_writing(self, thread: ThreadPoolExecutor) -> None:
        while await self._wanted.wait():
            await self._gather()
            self._wanted.clear()
            await self._write_waiting(thread)

    async def _gather(self) -> None:
        """Lets the calls that have already arrived join the commit. A lone call waits for no timer."""
        for _ in range(_MOST_TURNS):
            before = len(self._waiting)
            await asyncio.sleep(0)
            await asyncio.sleep(0)  # one turn of the loop reads a request, and the next answers it
            if len(self._waiting) == before:
                return

    async def _write_waiting(self, thread: ThreadPoolExecutor) -> None:
        calls, self._waiting = self._waiting, []
        if not calls:
            return
        writing = asyncio.get_running_loop().run_in_executor(thread, self._try_to_write, calls)
        while not (await asyncio.wait([writing], timeout=_PATIENCE_SECONDS))[0]:
            late, self._waiting = self._waiting, []
            self._bytes -= sum(call.size for call in late)
            _end([*calls, *late], {call.deployed: UnloggedError for call in (*calls, *late)})
        self._bytes -= sum(call.size for call in calls)
        _end(calls, writing.result())

    def _try_to_write(self, calls: list[_Waiting]) -> _Failures:
        all_deployed = {call.deployed for call in calls}
        if time.monotonic() < self._full_until:
            return dict.fromkeys(all_deployed, DiskFullError)
        try:
            self._appender.append(
                ((call.deployed, call.key_id, call.entries) for call in calls), sum(call.size for call in calls)
            )
        except IntegrityError:  # an alias or a model was deleted just now, which must not fail the other calls
            if len(all_deployed) == 1:
                return dict.fromkeys(all_deployed, UnloggedError)
            parts = (self._try_to_write([call for call in calls if call.deployed == each]) for each in all_deployed)
            return {deployed: failure for part in parts for deployed, failure in part.items()}
        except UNAVAILABLE as error:
            if not self._is_failing:
                logger.warning("Calls are refused, as their decisions cannot be logged: %s", cause(error))
            self._is_failing, is_full = True, isinstance(error, DiskFullError)
            self._full_until = time.monotonic() + _FULL_SECONDS * is_full
            return dict.fromkeys(all_deployed, DiskFullError if is_full else UnloggedError)
        except Exception:
            logger.exception("Could not log decisions.")
            return dict.fromkeys(all_deployed, UnloggedError)
        self._is_failing = False
        return {}


def _end(calls: list[_Waiting], failures: _Failures) -> None:
    for call in calls:
        if call.done.done():
            continue
        if failure := failures.get(call.deployed):
            call.done.set_exception(failure())
        else:
            call.done.set_result(None)
