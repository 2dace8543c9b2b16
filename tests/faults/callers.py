"""Callers who keep an alias with a log busy, and remember every answer that they got."""

import itertools
import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
from sqlalchemy import select

from evorules_store.tables import Deployment, LogEntry
from tests.harness.api import answer


class Callers:
    def __init__(self, api, alias, model_id, record):
        """The alias gets a log. Each call sends `record` with an id of its own."""
        answer(api.put(f"/v1/aliases/{alias}", json={"model_id": model_id, "log": {"id": "ref", "days": 30}}))
        self.api, self.alias, self.record = api, alias, record
        self.answered, self.statuses = {}, Counter()
        self._ids, self._counting = itertools.count(), threading.Lock()

    def call(self):
        ref = str(next(self._ids))
        try:
            response = self.api.post(
                f"/v1/models/{self.alias}/predict", json={"records": [{**self.record, "ref": ref}]}
            )
        except httpx.TransportError:
            return
        with self._counting:
            self.statuses[response.status_code] += 1
            if response.is_success:
                self.answered[ref] = response.json()["predictions"][0]

    @contextmanager
    def calling(self, threads=4, pause=0.002):
        over = threading.Event()

        def keep_calling():
            while not over.wait(pause):
                self.call()

        with ThreadPoolExecutor(threads) as pool:
            running = [pool.submit(keep_calling) for _ in range(threads)]
            try:
                yield self
            finally:
                over.set()
        for each in running:
            each.result()

    def wrong(self, database):
        """Returns a line for each answer without exactly its one entry, and for each status that is not allowed."""
        query = select(LogEntry.record_id, LogEntry.prediction).join(Deployment).where(Deployment.alias == self.alias)
        with database.read() as session:
            entries = session.execute(query).all()
        logged = {ref: json.loads(prediction) for ref, prediction in entries}
        wrong = [
            f"call {ref} was answered, but not logged so"
            for ref, own in self.answered.items()
            if logged.get(ref) != own
        ]
        wrong += ["a call was logged twice"] * (len(entries) - len(logged))
        return wrong + [
            f"{calls} calls got a {status}" for status, calls in self.statuses.items() if status not in (200, 503, 507)
        ]
