"""Commits the entries of many calls together (a group commit). Each call waits until its own are safe."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import NamedTuple

from sqlalchemy import insert
from sqlalchemy.exc import IntegrityError

from evorules_service.decision_log.entries import Entry
from evorules_service.predictions.cache import Answering
from evorules_store.database import Database
from evorules_store.decision_log import deployments
from evorules_store.errors import UNAVAILABLE, DiskFullError, UnloggedError, cause
from evorules_store.settings import MB
from evorules_store.tables import LogEntry

logger = logging.getLogger(__name__)

MOST_WAITING_BYTES = 64 * MB
_PATIENCE_SECONDS = 12  # a little longer than SQLite waits for its turn
_FULL_SECONDS = 1  # asking PostgreSQL whether a full disk has room is costly

_Deployed = tuple[str, str, str | None]
"""An alias, its model's id and its challenger's."""


class _Waiting(NamedTuple):
    deployed: _Deployed
    key_id: str | None
    entries: list[Entry]
    size: int
    done: asyncio.Future[None]


class LogWriter:
    """For the event loop alone. `database` is the writer's own, and is closed when `writing` ends."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[_Waiting] = []
        self._bytes = 0  # of those that wait, and those being written
        self._wanted = asyncio.Event()
        self._deployments: dict[_Deployed, int] = {}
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
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await done
        except TimeoutError:
            raise UnloggedError from None

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        thread = ThreadPoolExecutor(1, "log")
        task = asyncio.create_task(self._keep_writing(thread))
        try:
            yield
        finally:
            task.cancel()
            thread.shutdown(wait=False)
            self._database.close()

    async def _keep_writing(self, thread: ThreadPoolExecutor) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            taken, self._waiting = self._waiting, []
            calls = [call for call in taken if not call.done.done()]  # one that has had its 503 is not logged
            failures = await asyncio.get_running_loop().run_in_executor(thread, self._try_to_write, calls)
            self._bytes -= sum(call.size for call in taken)
            for call in calls:
                if call.done.done():
                    continue
                if failure := failures.get(call.deployed):
                    call.done.set_exception(failure())
                else:
                    call.done.set_result(None)
            del taken, calls  # or records would stay in memory until the next call

    def _try_to_write(self, calls: list[_Waiting]) -> dict[_Deployed, type[Exception]]:
        """Returns the error for the calls of each deployment that were not logged."""
        all_deployed = {call.deployed for call in calls}
        if time.monotonic() < self._full_until:
            return dict.fromkeys(all_deployed, DiskFullError)
        try:
            self._write(calls)
        except IntegrityError:  # an alias or a model was deleted just now, which must not fail the other calls
            self._deployments.clear()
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

    def _write(self, calls: list[_Waiting]) -> None:
        if not calls:
            return
        with self._database.write() as session:
            self._database.require_room(session, sum(call.size for call in calls))
            new = {call.deployed for call in calls} - self._deployments.keys()
            ids = self._deployments | {deployed: deployments.id_of(session, *deployed) for deployed in new}
            rows = [
                {**entry._asdict(), "deployment_id": ids[call.deployed], "key_id": call.key_id}
                for call in calls
                for entry in call.entries
            ]
            session.connection().execute(insert(LogEntry), rows)
        self._deployments = ids  # only now, as a deployment that was not committed does not exist
