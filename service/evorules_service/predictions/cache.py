"""Compiled models by ref. A prediction from one that is here does not wait for the database."""

import asyncio
import logging
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi.concurrency import run_in_threadpool

from evorules.rules.records import RecordPredictor
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import models

logger = logging.getLogger(__name__)

# How soon this process follows what another has done: a deleted model, or an alias that was moved.
_FOLLOW_SECONDS = 0.4


@dataclass(frozen=True, slots=True)
class Loaded:
    model_id: str
    predictor: RecordPredictor


class PredictorCache:
    """Keeps the refs that were used last. While the database is down, it keeps what it has."""

    def __init__(self, database: Database, size: int) -> None:
        self._database, self._size = database, size
        self._loaded: OrderedDict[str, Loaded] = OrderedDict()
        self._forgotten = 0
        self._lock = threading.Lock()

    async def get(self, ref: str) -> Loaded:
        """Raises NotFoundError."""
        with self._lock:
            if loaded := self._loaded.get(ref):
                self._loaded.move_to_end(ref)
                return loaded
        return await run_in_threadpool(self._load, ref)

    def forget(self, ref: str) -> None:
        """Call it, from any thread, after a commit that changes what `ref` means."""
        with self._lock:
            self._loaded.pop(ref, None)
            self._forgotten += 1

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            task.cancel()

    def _load(self, ref: str) -> Loaded:
        forgotten = self._forgotten
        with self._database.read() as session:
            model = models.get(session, ref)
        loaded = Loaded(model.id, RecordPredictor(models.to_rule_set(model)))
        with self._lock:
            if forgotten == self._forgotten:  # or what was read may already be out of date
                self._loaded[ref] = loaded
                if len(self._loaded) > self._size:
                    self._loaded.popitem(last=False)
        return loaded

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            try:
                if self._loaded:
                    await asyncio.to_thread(self._drop_outdated)  # not the routes' threads, which may all be busy
            except UNAVAILABLE:
                continue
            except Exception:
                logger.exception("Could not check the loaded models.")

    def _drop_outdated(self) -> None:
        with self._lock:
            held = {ref: loaded.model_id for ref, loaded in self._loaded.items()}
        with self._database.read() as session:
            current = models.resolve(session, list(held))
        for ref, model_id in held.items():
            if current.get(ref) != model_id:
                self.forget(ref)
