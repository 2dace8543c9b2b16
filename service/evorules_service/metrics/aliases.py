"""The calls through each alias. They are read from the database, so every service reports the same.

Drift takes tens of milliseconds to work out for one alias. So its lines are kept until its counts change, and where
too many have changed for one scrape, the rest are worked out after it, for the next.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from evorules_service.monitor.actions import Watched
from evorules_service.monitor.schemas import Period
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.queries import calls, models
from evorules_store.queries.calls import DAY, HOUR

logger = logging.getLogger(__name__)

_SECONDS_IN_A_SCRAPE = 0.2
_SHARE_AFTER_IT = 0.1  # of the time, as predictions come first
# The short one shows a break soon, and the long one shows drift where calls are few.
_WINDOWS = {"hour": HOUR, "day": DAY}
_GAUGES = {
    "rows": ("The records that were answered.", []),
    "refused_calls": ("The calls that were refused.", []),
    "refusing": ("1 if many calls were refused, or all of the latest.", []),
    "flagged_share": ("The share that got the positive label.", []),
    "psi": ("The population stability index of the score.", []),
    "drifted": ("1 if the answers have drifted.", []),
    "column_psi": ("The population stability index of a column.", ["column"]),
    "column_drifted": ("1 if a column has a drift warning.", ["column"]),
}


class _Source(NamedTuple):
    """All that an alias's lines follow from. `hours` has each window's, with how often each was written."""

    serving: models.Serving
    hours: tuple[tuple[tuple[int, int], ...], ...]


class _Lines(NamedTuple):
    source: _Source
    made_at: float
    by_gauge: dict[str, bytes]


class AliasMetrics:
    """Safe to share between threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lines: dict[str, _Lines] = {}
        self._scraping, self._catching_up = threading.Lock(), threading.Lock()

    def text(self) -> bytes:
        """An alias without calls in a window has no series in it. While the database is down, none has."""
        with self._scraping, suppress(*UNAVAILABLE):
            sources, deadline = self._sources(), time.monotonic() + _SECONDS_IN_A_SCRAPE
            # Lines that are out of date may be shown once more, but never those of another model or reference.
            kept = self._lines.copy().items()
            self._lines = {
                name: own for name, own in kept if name in sources and own.source.serving == sources[name].serving
            }
            for alias in self._due(sources):
                if alias in self._lines and time.monotonic() > deadline:
                    if self._catching_up.acquire(blocking=False):
                        threading.Thread(target=self._catch_up, name="metrics", daemon=True).start()
                    break
                self._work_out(alias, sources[alias])
            lines = [own.by_gauge for _, own in sorted(self._lines.copy().items())]
            return b"".join(_text(_gauge(name)) + b"".join(own[name] for own in lines) for name in _GAUGES)
        return b""

    def _sources(self) -> dict[str, _Source]:
        now = time.time()
        with self._database.read() as session:
            called, serving = calls.hours_called(session, now - DAY, now), models.resolve(session, ())
        return {
            alias: _Source(
                serving[alias],
                tuple(tuple(hour for hour in hours if hour[0] + HOUR > now - span) for span in _WINDOWS.values()),
            )
            for alias, hours in called.items()
            if alias in serving
        }

    def _due(self, sources: dict[str, _Source]) -> list[str]:
        """Returns the aliases whose lines are missing, and then those whose lines are out of date, oldest first."""
        lines = self._lines.copy()
        due = (alias for alias, source in sources.items() if alias not in lines or lines[alias].source != source)
        return sorted(due, key=lambda alias: lines[alias].made_at if alias in lines else 0)

    def _catch_up(self) -> None:
        try:
            for alias in self._due(sources := self._sources()):
                began = time.thread_time()
                self._work_out(alias, sources[alias])
                time.sleep((time.thread_time() - began) * (1 / _SHARE_AFTER_IT - 1))
        except UNAVAILABLE:
            pass
        except Exception:
            logger.exception("Could not work out the metrics of an alias.")
        finally:
            self._catching_up.release()

    def _work_out(self, alias: str, source: _Source) -> None:
        now, gauges = time.time(), {name: _gauge(name) for name in _GAUGES}
        try:
            with self._database.read() as session:
                model = models.get(session, source.serving.model_id)
                found = list(calls.between(session, now - DAY, now, model_id=model.id, alias=alias))
        except NotFoundError:  # it was deleted just now
            return
        watched, periods = Watched(model), {}
        for window, seconds in _WINDOWS.items():
            within = [own for slot, own in found if slot.start + slot.seconds > now - seconds]
            if within and len(within) not in periods:  # or else both windows have the same hours
                periods[len(within)] = watched.until_now(now - seconds, now, within)
            for name, labels, value in _samples(periods[len(within)]) if within else ():
                gauges[name].add_metric([alias, window, *labels], value)
        # Each gauge's two lines of comment are given once, for all the aliases.
        self._lines[alias] = _Lines(source, now, {name: _text(own).split(b"\n", 2)[2] for name, own in gauges.items()})


def _gauge(name: str) -> GaugeMetricFamily:
    meaning, labels = _GAUGES[name]
    return GaugeMetricFamily(f"evorules_alias_{name}", meaning, labels=["alias", "window", *labels])


class _One(NamedTuple):
    metric: Metric

    def collect(self) -> list[Metric]:
        return [self.metric]


def _text(metric: Metric) -> bytes:
    return generate_latest(_One(metric))


def _samples(period: Period) -> Iterator[tuple[str, list[str], float]]:
    yield "rows", [], period.rows
    yield "refused_calls", [], sum(refusal.calls for refusal in period.refused)
    yield "refusing", [], any(warning.code == "refused_calls" for warning in period.warnings)
    if period.flagged is not None:
        yield "flagged_share", [], period.flagged
    if period.drift is None:
        return
    warned = {warning.column for warning in period.warnings if warning.code == "drift"}
    yield "drifted", [], None in warned
    if period.drift.score:
        yield "psi", [], period.drift.score.psi
    for column, spread in period.drift.columns.items():
        yield "column_psi", [column], spread.psi
        yield "column_drifted", [column], column in warned
