"""Counts and times of requests.

prometheus_client's own counters take locks, and for several processes write to a mapped file, which cost a prediction
3 to 7 microseconds. These are plain numbers that only the event loop touches, and each process publishes in a file.
"""

import asyncio
import json
import logging
import os
import secrets
from bisect import bisect_left
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from itertools import accumulate
from pathlib import Path

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily

from evorules_service.metrics.folder import VARIABLE

logger = logging.getLogger(__name__)

Series = tuple[str, str, int]  # the method, the route and the status
Counts = list[float]  # one for each bucket, one for what is slower, and then the sum of the seconds

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0)
_PUBLISH_SECONDS = 0.5


class RequestMetrics:
    """Use it from the event loop alone."""

    def __init__(self) -> None:
        self._counts: defaultdict[Series, Counts] = defaultdict(_zeros)
        folder = os.environ.get(VARIABLE)
        self._file = Path(folder, f"{secrets.token_hex(8)}.json") if folder else None
        self._is_published = True

    def count(self, series: Series, seconds: float) -> None:
        counts = self._counts[series]
        counts[bisect_left(_BUCKETS, seconds)] += 1
        counts[-1] += seconds
        self._is_published = False

    def collect(self) -> Iterable[Metric]:
        """For all of the service's processes, and those that have ended."""
        answers: defaultdict[Series, float] = defaultdict(float)
        times: defaultdict[tuple[str, str], Counts] = defaultdict(_zeros)
        for (method, route, status), counts in self._of_all_processes():
            answers[method, route, status] += sum(counts[:-1])
            times[method, route] = [a + b for a, b in zip(times[method, route], counts, strict=True)]
        counter = CounterMetricFamily("evorules_http_requests", "Answers.", labels=["method", "route", "status"])
        for (method, route, status), total in sorted(answers.items()):
            counter.add_metric([method, route, str(status)], total)
        histogram = HistogramMetricFamily(
            "evorules_http_request_duration_seconds", "Until the answer begins.", labels=["method", "route"]
        )
        for labels, counts in sorted(times.items()):
            buckets = zip([*map(str, _BUCKETS), "+Inf"], accumulate(counts[:-1]), strict=True)
            histogram.add_metric(labels, list(buckets), counts[-1])
        return counter, histogram

    @asynccontextmanager
    async def publishing(self) -> AsyncIterator[None]:
        async def publish_often() -> None:
            while self._file is not None:
                await asyncio.sleep(_PUBLISH_SECONDS)
                self._publish()

        task = asyncio.create_task(publish_often())
        try:
            yield
        finally:
            task.cancel()
            self._publish()

    def _of_all_processes(self) -> Iterable[tuple[Series, Counts]]:
        """This one's come from its file too, or the next process to be asked might report fewer."""
        if self._file is None:
            return self._counts.items()
        self._publish()
        return [row for file in self._file.parent.glob("*.json") for row in json.loads(file.read_bytes())]

    def _publish(self) -> None:
        if self._file is None or self._is_published:
            return
        self._is_published, draft = True, self._file.with_suffix(".draft")
        try:
            self._file.parent.mkdir(mode=0o700, exist_ok=True)  # a cleaner of temporary files may have been there
            draft.write_text(json.dumps(list(self._counts.items())))
            draft.replace(self._file)
        except OSError as error:
            logger.warning("The counts of requests could not be published: %s", error)


def _zeros() -> Counts:
    return [0] * (len(_BUCKETS) + 2)
