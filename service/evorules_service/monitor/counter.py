"""Adds up a process's predict calls in memory, and writes the counts every few seconds. No call waits for that."""

import asyncio
import logging
import math
import secrets
import threading
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from evorules.monitoring.calls import MOST_SHAPES, Calls, Trial, count_values, shape_of, try_out
from evorules.scoring.records import Record, Scored
from evorules_service.predictions.cache import Loaded
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import calls
from evorules_store.queries.calls import HOUR, Slot

logger = logging.getLogger(__name__)

_WRITE_SECONDS = 2
_LAST_WRITE_SECONDS = 8  # a database that hangs must not hold up a shutdown
_MOST_VALUES = 200_000  # that wait to be counted
_MOST_SLOTS = 2000  # that wait for the database: a model's hour is a few kilobytes
_MOST_KEYS = 5000  # of one record


@dataclass
class _Fresh:
    """The last moments' calls. Counting their values together costs a small part of counting each call's."""

    loaded: Loaded
    values: list[list[Any]]
    arrays: list[list[Any]] = field(default_factory=list)  # the values of each large call
    calls: int = 0
    rows: int = 0
    keys: dict[tuple[str, ...], list[float]] = field(default_factory=dict)
    trials: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def counted(self) -> Calls:
        parts = list(zip(self.values, *self.arrays, strict=True))
        return Calls(
            calls=self.calls,
            counts=count_values(self.loaded.predictor.program, parts, self.rows, self.loaded.bins),
            trials={name: Trial(**own) for name, own in self.trials.items()},
            shapes={shape_of(keys): (first, last) for keys, (first, last) in self.keys.items()},
        )


class CallCounter:
    """Safe to share between threads. `database` is the counter's own, and is closed when `writing` ends."""

    def __init__(self, database: Database, kept_days: int) -> None:
        self._database, self._kept_days = database, kept_days
        self._fresh: dict[tuple[str, str, int], _Fresh] = {}
        self._values = 0
        self._waiting: dict[Slot, Calls] = {}
        self._sent: dict[Slot, Calls] = {}  # stays as it is until the database has confirmed it
        self._writer, self._batch = secrets.token_hex(8), 0
        self._noting, self._counting, self._writing = threading.Lock(), threading.Lock(), threading.Lock()

    def note(
        self, alias: str, loaded: Loaded, challenger: Loaded | None, records: Sequence[Record], scored: Scored
    ) -> None:
        """One call that was answered. It raises nothing."""
        if not records:
            return
        trial, now = challenger and _tried(challenger, loaded, records, scored), time.time()
        with self._noting:
            slot = loaded.model_id, alias, int(now) // HOUR * HOUR
            fresh = self._fresh.get(slot) or self._fresh.setdefault(slot, _Fresh(loaded, [[] for _ in scored.values]))
            fresh.calls += 1
            fresh.rows += len(records)
            if scored.values and not isinstance(scored.values[0], list):
                fresh.arrays.append(scored.values)
            else:
                for own, more in zip(fresh.values, scored.values, strict=False):
                    own += more
            if alias:
                fresh.keys.setdefault(tuple(islice(records[0], _MOST_KEYS)), [now, now])[1] = now
            if challenger and trial:
                fresh.trials[challenger.model_id].update(trial)
            self._values += len(records) * (len(scored.values) + 1)
            if len(fresh.keys) > MOST_SHAPES:
                del fresh.keys[min(fresh.keys, key=lambda keys: fresh.keys[keys][1])]
        if self._values > _MOST_VALUES:
            self._count()

    def write(self) -> None:
        """Writes all that was noted so far, if the database takes it. It blocks, so call it from a thread."""
        self._count()
        with self._writing, _logged("Could not write the counts of calls."):
            self._send()
            with self._counting:
                self._sent, self._waiting, self._batch = self._waiting, {}, self._batch + 1
            self._send()

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(target=self._keep_writing, args=[stopping], name="counts", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            if self._has_unwritten():
                await asyncio.to_thread(thread.join, _LAST_WRITE_SECONDS)
            if self._has_unwritten():
                logger.warning("The latest counts of calls are lost, as the database did not take them.")
            self._database.close()

    def _has_unwritten(self) -> bool:
        with self._counting:
            return bool(self._fresh or self._waiting or self._sent)

    def _count(self) -> None:
        with self._counting, _logged("Could not count some calls."):
            with self._noting:
                fresh, self._fresh, self._values = self._fresh, {}, 0
            for key, own in fresh.items():
                slot = Slot(*key)
                self._waiting[slot] = self._waiting.get(slot, Calls()) + own.counted()
            for slot in list(islice(self._waiting, max(len(self._waiting) - _MOST_SLOTS, 0))):
                lost = self._waiting.pop(slot).calls
                logger.warning("The counts of %d calls are dropped, as the database has long not taken any.", lost)

    def _send(self) -> None:
        if self._sent:
            with self._database.write() as session:
                calls.add(session, self._writer, self._batch, self._sent)
            self._sent = {}

    def _keep_writing(self, stopping: threading.Event) -> None:
        tidied_at = -math.inf
        while not stopping.wait(_WRITE_SECONDS):
            self.write()
            if time.monotonic() > tidied_at + HOUR:
                with _logged("Could not fold the counts of calls."):
                    self._tidy(stopping)
                    tidied_at = time.monotonic()
        self.write()

    def _tidy(self, stopping: threading.Event) -> None:
        with self._database.write() as session:
            calls.expire(session, self._kept_days)
        more = True
        while more and not stopping.is_set():
            with self._database.write() as session:
                more = calls.fold_some(session)


def _tried(challenger: Loaded, loaded: Loaded, records: Sequence[Record], scored: Scored) -> Counter[str]:
    with _logged("A challenger failed."):
        return try_out(challenger.predictor, records, scored.answers, loaded.positive)
    return Counter(rows=len(records), unanswered=len(records))


@contextmanager
def _logged(message: str) -> Iterator[None]:
    """An outage is no fault: the next turn tries again."""
    try:
        yield
    except UNAVAILABLE:
        pass
    except Exception:
        logger.exception(message)
