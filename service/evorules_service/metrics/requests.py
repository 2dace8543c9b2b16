"""Counts and times of requests."""

import os
from collections.abc import Iterable

from prometheus_client import Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

from evorules_service.metrics.folder import VARIABLE

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

disable_created_metrics()  # type: ignore[no-untyped-call]  # several processes have none, so one should not


class RequestMetrics:
    def __init__(self) -> None:
        self._answers = Counter(
            "evorules_http_requests", "Requests that were answered.", ["method", "route", "status"], registry=None
        )
        self._times = Histogram(
            "evorules_http_request_duration_seconds",
            "From a request's head to its answer's head.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=None,
        )
        # `labels()` takes longer than counting does.
        self._series: dict[tuple[tuple[str, str], int], tuple[Counter, Histogram]] = {}

    def count(self, labels: tuple[str, str], status: int, seconds: float) -> None:
        """`labels` are the method and the route."""
        series = self._series.get((labels, status))
        if series is None:
            series = self._series[labels, status] = self._answers.labels(*labels, status), self._times.labels(*labels)
        series[0].inc()
        series[1].observe(seconds)

    def collect(self) -> Iterable[Metric]:
        """For all of the service's processes, and those that have ended."""
        if VARIABLE in os.environ:
            return list(MultiProcessCollector(None).collect())  # type: ignore[no-untyped-call]
        return [*self._answers.collect(), *self._times.collect()]
