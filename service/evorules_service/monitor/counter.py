"""Adds up a process's predict calls in memory, and writes the counts every few seconds. No call waits for that."""

import asyncio
import logging
import math
import secrets
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from evorules.errors import InputError
from evorules.monitoring.calls import LATEST_ROWS, Calls, Rivalry, Stretch, Trial, count_values, hashed, try_out
from evorules.monitoring.counts import Counts
from evorules.scoring.records import Cause, Record, RecordError, Scored
from evorules_service.predictions.cache import Loaded
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import calls
from evorules_store.queries.calls import HOUR, Slot

logger = logging.getLogger(__name__)

# Each alias that had calls takes some milliseconds to write. With many, writes come less often.
_WRITE_SECONDS, _LONGEST_REST_SECONDS, _WRITING_SHARE = 2, 30, 0.05
_LAST_WRITE_SECONDS = 8  # a database that hangs must not hold up a shutdown
_MANY_VALUES = 500_000  # that wait to be counted
_MOST_SLOTS = 2000  # that wait for the database: a model's hour is a few kilobytes
_MOST_KEYS = 5000  # of one record


class Call(NamedTuple):
    """One call that was answered. `rival` has what the challenger made of it."""

    alias: str
    loaded: Loaded
    challenger: Loaded | None
    records: Sequence[Record]
    scored: Scored
    rival: Rivalry | None = None


@dataclass
class _Fresh:
    """The last moments' calls. Counting their values together costs a small part of counting each call's."""

    loaded: Loaded
    values: list[list[Any]]
    arrays: list[list[Any]] = field(default_factory=list)  # the values of each large call
    calls: int = 0
    rows: int = 0
    latest: deque[tuple[int, list[Any]]] = field(default_factory=lambda: deque(maxlen=LATEST_ROWS))  # rows and values
    until: float = 0.0
    keys: set[str] | None = None
    trials: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    refused: dict[Cause, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    refused_in_a_row: int = 0

    def counted(self) -> Calls:
        counts = self._counts([self.values, *self.arrays], self.rows)
        return Calls(
            calls=self.calls,
            counts=counts,
            latest=[Stretch(until=self.until, counts=self._latest(counts))] if self.rows else [],
            trials={name: Trial(**own) for name, own in self.trials.items()},
            common_keys=None if self.keys is None else frozenset(map(hashed, self.keys)),
            refused=self.refused,
            refused_in_a_row=self.refused_in_a_row,
        )

    def _latest(self, of_all: Counts) -> Counts:
        """Takes only whole calls, since the end of a sorted batch is unlike the rest."""
        rows, parts = 0, []
        while self.latest and rows < LATEST_ROWS:
            more, values = self.latest.pop()
            rows += more
            parts.append(values)
        return of_all if rows == self.rows else self._counts(parts, rows)

    def _counts(self, parts: list[list[Any]], rows: int) -> Counts:
        by_column = list(zip(*parts, strict=True))
        return count_values(self.loaded.predictor.program, by_column, rows, self.loaded.bins) if rows else Counts()


class CallCounter:
    """Safe to share between threads. `database` is the counter's own, and is closed when `writing` ends."""

    def __init__(self, database: Database, kept_days: int) -> None:
        self._database, self._kept_days = database, kept_days
        self._fresh: dict[tuple[str, str, int], _Fresh] = {}
        self._values, self._crowded = 0, threading.Event()
        self._waiting: dict[Slot, Calls] = {}
        self._sent: dict[Slot, Calls] = {}  # stays as it is until the database has confirmed it
        self._writer, self._batch = secrets.token_hex(8), 0
        self._noting, self._counting, self._writing = threading.Lock(), threading.Lock(), threading.Lock()

    def note(self, call: Call) -> None:
        """Notes an answered call, to be counted later. It raises nothing."""
        alias, loaded, challenger, records, scored, rival = call
        if not records:
            return
        trial, now = rival and try_out(loaded.predictor.program, scored.answers, rival, loaded.positive), time.time()
        keys = set(islice(records[0], _MOST_KEYS)) if alias else None
        if keys and len(records) > 1:
            keys.intersection_update(*records)
        with self._noting:
            fresh = self._fresh_for(alias, loaded, now)
            fresh.calls += 1
            fresh.rows += len(records)
            fresh.until, fresh.refused_in_a_row = now, 0
            fresh.latest.append((len(records), scored.values))
            if scored.values and not isinstance(scored.values[0], list):
                fresh.arrays.append(scored.values)
            else:
                for own, more in zip(fresh.values, scored.values, strict=False):
                    own += more
            if keys is not None and keys != fresh.keys:
                fresh.keys = keys if fresh.keys is None else keys & fresh.keys
            if challenger and trial:
                fresh.trials[challenger.model_id].update(trial)
            self._values += len(records) * (len(scored.values) + 1)
        if self._values > 3 * _MANY_VALUES:  # the thread is waiting for the database
            self._count()
        elif self._values > _MANY_VALUES:
            self._crowded.set()

    def note_refusal(self, alias: str, loaded: Loaded, error: InputError) -> None:
        """Counts a refused call by its cause and column. Nothing that the caller sent is kept."""
        cause: Cause = error.cause if isinstance(error, RecordError) else "malformed_call"
        column = error.column if isinstance(error, RecordError) else ""
        with self._noting:
            fresh = self._fresh_for(alias, loaded, time.time())
            fresh.refused[cause][column] += 1
            fresh.refused_in_a_row += 1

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
            self._crowded.set()
            if self._has_unwritten():
                await asyncio.to_thread(thread.join, _LAST_WRITE_SECONDS)
            if self._has_unwritten():
                logger.warning("The latest counts of calls are lost, as the database did not take them.")
            self._database.close()

    def _fresh_for(self, alias: str, loaded: Loaded, now: float) -> _Fresh:
        slot = loaded.model_id, alias, int(now) // HOUR * HOUR
        if (fresh := self._fresh.get(slot)) is None:
            fresh = self._fresh[slot] = _Fresh(loaded, [[] for _ in loaded.predictor.lookups])
        fresh.loaded = loaded  # a new reference has other bins
        return fresh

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
        tidied_at, took = -math.inf, 0.0
        while not self._rest(stopping, min(max(_WRITE_SECONDS, took / _WRITING_SHARE), _LONGEST_REST_SECONDS)):
            began = time.thread_time()
            self.write()
            took = time.thread_time() - began
            if time.monotonic() > tidied_at + HOUR:
                with _logged("Could not fold the counts of calls."):
                    self._tidy(stopping)
                    tidied_at = time.monotonic()
        self.write()

    def _rest(self, stopping: threading.Event, seconds: float) -> bool:
        """Waits for the next write, and counts meanwhile whenever many values have come. True if it is time to stop."""
        due = time.monotonic() + seconds
        while time.monotonic() < due and self._crowded.wait(due - time.monotonic()) and not stopping.is_set():
            self._crowded.clear()
            self._count()
        return stopping.is_set()

    def _tidy(self, stopping: threading.Event) -> None:
        with self._database.write() as session:
            calls.expire(session, self._kept_days)
        more = True
        while more and not stopping.is_set():
            with self._database.write() as session:
                more = calls.fold_some(session)


@contextmanager
def _logged(message: str) -> Iterator[None]:
    """An outage is no fault: the next turn tries again."""
    try:
        yield
    except UNAVAILABLE:
        pass
    except Exception:
        logger.exception(message)
