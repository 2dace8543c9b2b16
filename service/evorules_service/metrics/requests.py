"""Counts and times of requests."""

import asyncio
import os
from collections import deque
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

from evorules_service.metrics.folder import VARIABLE

Series = tuple[str, str, int]  # the method, the route and the status

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0)
_PENDING_SECONDS = 0.02

disable_created_metrics()  # type: ignore[no-untyped-call]


class RequestMetrics:
    """`registry` reports for all of the service's processes, and those that have ended."""

    def __init__(self) -> None:
        self._pending: deque[tuple[Series, float]] = deque()
        self.registry = CollectorRegistry()
        self.registry.register(self)
        own: CollectorRegistry | None = self.registry
        if VARIABLE in os.environ:
            MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
            own = None
        answers = Counter("evorules_http_requests", "Answers.", ["method", "route", "status"], registry=own)
        name, meaning = "evorules_http_request_duration_seconds", "Until the answer begins."
        times = Histogram(name, meaning, ["method", "route"], registry=own, buckets=_BUCKETS)
        # Finding a series by its labels takes as long as counting in it.
        self._series = cache(lambda series: (answers.labels(*series), times.labels(*series[:2])))

    def count(self, series: Series, seconds: float) -> None:
        """Notes a request, to be counted soon with others. Call it from the event loop.

        Passed on one by one, counts cost a prediction 9 microseconds; in a row, 2.
        """
        if not self._pending:
            asyncio.get_running_loop().call_later(_PENDING_SECONDS, self.collect)
        self._pending.append((series, seconds))

    def collect(self) -> tuple[()]:
        """Passes the counts on. The registry calls it too, before it reads them."""
        with suppress(IndexError):
            while True:
                series, seconds = self._pending.popleft()
                answers, times = self._series(series)
                answers.inc()
                times.observe(seconds)
        return ()
