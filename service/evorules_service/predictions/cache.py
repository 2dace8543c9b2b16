"""Models by ref, each compiled once. A prediction from one that is here does not wait for the database."""

import logging
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from fastapi.concurrency import run_in_threadpool

from evorules.monitoring.counts import Edges, thresholds
from evorules.rules.rule_set import RuleSet
from evorules.scoring.records import RecordScorer
from evorules_service.predictions.threads import off_the_loop
from evorules_store import references
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.queries import models
from evorules_store.tables import MODEL_PREFIX, Alias, Model

logger = logging.getLogger(__name__)

# How soon this process follows what another has done: a deleted model, or an alias that was moved.
FOLLOW_SECONDS = 0.3


@dataclass(frozen=True, slots=True)
class Loaded:
    model_id: str
    predictor: RecordScorer
    bins: Edges
    """The edges of the bins in which the monitor counts each number column's values."""
    positive: str | None


class Answering(NamedTuple):
    """What answers for a ref. With a `log_id`, which is the key of a record's id, its decisions are logged."""

    champion: Loaded
    challenger: Loaded | None
    log_id: str | None


class _Entry:
    """A stored rule set. It is compiled at its first use, once, however many requests are waiting."""

    def __init__(self, model: Model) -> None:
        self.model_id, self._rule_set = model.id, model.rule_set
        self.references_given = model.references_given
        reference = references.in_force(model)
        self._edges, self._positive = (reference.edges, reference.positive) if reference else ({}, None)
        self.loaded: Loaded | None = None
        self._compiling = threading.Lock()

    def compile(self) -> Loaded:
        with self._compiling:
            if self.loaded is None:
                scorer = RecordScorer(rule_set := RuleSet.from_dict(self._rule_set))
                bins, positive = thresholds(scorer.program, self._edges), self._positive or rule_set.label_of_interest
                self.loaded = Loaded(self.model_id, scorer, bins, positive)
            return self.loaded


class _Served(NamedTuple):
    """The models that answer for a ref, which may not be compiled yet, and the key of a logged record's id."""

    entry: _Entry
    challenger: _Entry | None = None
    log_id: str | None = None

    @property
    def entries(self) -> list[_Entry]:
        return [self.entry, self.challenger] if self.challenger else [self.entry]

    def state(self) -> models.Serving:
        challenger_id = self.challenger.model_id if self.challenger else None
        return models.Serving(self.entry.model_id, challenger_id, self.entry.references_given, self.log_id)


class PredictorCache:
    """Keeps every alias, and the `size` models that were last called by their ids, also while the database is down.

    Aliases are fetched before anyone asks, so that every process of a service can answer for them in an outage.
    `database` is the cache's own, and is closed when `following` ends.
    """

    def __init__(self, database: Database, size: int) -> None:
        self._database, self._size = database, size
        self._ids: OrderedDict[str, _Served] = OrderedDict()
        self._aliases: OrderedDict[str, _Served] = OrderedDict()
        self._by_model: dict[str, _Entry] = {}  # of all that the two hold
        self._fetching: dict[object, str] = {}
        self._lock = threading.Lock()

    async def get(self, ref: str) -> Loaded:
        """Raises NotFoundError."""
        return (await self.answering(ref)).champion

    async def answering(self, ref: str) -> Answering:
        shelf = self._shelf(ref)
        with self._lock:
            if served := shelf.get(ref):
                shelf.move_to_end(ref)
            elif entry := self._by_model.get(ref):  # the id of a model that an alias keeps here
                served = _Served(entry)
        entry, challenger, log_id = served or await run_in_threadpool(self._fetch, ref)
        loaded = entry.loaded or await off_the_loop(entry.compile)
        rival = (challenger.loaded or await off_the_loop(challenger.compile)) if challenger else None
        return Answering(loaded, rival, log_id)

    def refresh(self, ref: str) -> None:
        """Call it from a thread, after a commit that changes what `ref` means. No later `get` gives the old model."""
        with self._lock:
            self._fetching = {ticket: wanted for ticket, wanted in self._fetching.items() if wanted != ref}
            self._shelf(ref).pop(ref, None)
            self._by_model.pop(ref, None)
        with suppress(NotFoundError, *UNAVAILABLE):
            self._fetch(ref)

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        # A thread of its own: a pool's may all be busy, and a database that hangs must not hold up a shutdown.
        stopping = threading.Event()
        threading.Thread(target=self._follow, args=[stopping], name="models", daemon=True).start()
        try:
            yield
        finally:
            stopping.set()
            self._database.close()

    def _shelf(self, ref: str) -> OrderedDict[str, _Served]:
        return self._ids if ref.startswith(MODEL_PREFIX) else self._aliases

    def _fetch(self, ref: str) -> _Served:
        shelf, ticket = self._shelf(ref), object()
        with self._lock:
            self._fetching[ticket] = ref
        try:
            with self._database.read() as session:
                model, alias = models.get(session, ref), session.get(Alias, ref)
                # If the alias has changed between these statements, the next catching up sees that.
                challenger = session.get(Model, alias.challenger_id) if alias and alias.challenger_id else None
            with self._lock:
                rival, log_id = self._entry(challenger) if challenger else None, alias.log_id if alias else None
                served = shelf.get(ref) or _Served(self._entry(model), rival, log_id)
                if ticket in self._fetching:  # or a refresh came between, and what was read may be out of date
                    shelf[ref] = served
                    self._by_model.update({entry.model_id: entry for entry in served.entries})
                    if len(self._ids) > self._size:
                        self._ids.popitem(last=False)
                return served
        finally:
            with self._lock:
                self._fetching.pop(ticket, None)
                self._drop_unused()

    def _drop_unused(self) -> None:
        shelved = (*self._ids.values(), *self._aliases.values())
        used = {entry.model_id for served in shelved for entry in served.entries}
        self._by_model = {model_id: entry for model_id, entry in self._by_model.items() if model_id in used}

    def _entry(self, model: Model) -> _Entry:
        known = self._by_model.get(model.id)
        return known if known and known.references_given == model.references_given else _Entry(model)

    def _follow(self, stopping: threading.Event) -> None:
        while not stopping.wait(FOLLOW_SECONDS):
            try:
                self._catch_up()
            except UNAVAILABLE:
                continue
            except Exception:
                logger.exception("Could not check the loaded models.")

    def _catch_up(self) -> None:
        with self._lock:
            served = {ref: _Served(entry) for ref, entry in self._by_model.items()} | self._ids | self._aliases
            held = {ref: own.state() for ref, own in served.items()}
        with self._database.read() as session:
            current = models.resolve(session, [ref for ref in held if ref.startswith(MODEL_PREFIX)])
        for ref in held | current:
            if current.get(ref) != held.get(ref):
                self.refresh(ref)
