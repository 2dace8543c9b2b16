"""The calls through each alias. They are read from the database, so every service reports the same."""

import time
from collections.abc import Iterable, Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from evorules_service.monitor.actions import Watched
from evorules_service.monitor.schemas import Period
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.queries import calls, models
from evorules_store.queries.calls import DAY, HOUR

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


class AliasMetrics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterable[Metric]:
        """An alias without calls in a window has no series in it."""
        gauges = {
            name: GaugeMetricFamily(f"evorules_alias_{name}", meaning, labels=["alias", "window", *labels])
            for name, (meaning, labels) in _GAUGES.items()
        }
        try:
            for alias, window, period in self._periods():
                for name, labels, value in _samples(period):
                    gauges[name].add_metric([alias, window, *labels], value)
        except UNAVAILABLE:
            return []
        return gauges.values()

    def _periods(self) -> Iterator[tuple[str, str, Period]]:
        now = time.time()
        with self._database.read() as session:
            for alias in calls.aliases_called(session, now - DAY, now):
                try:
                    model = models.get(session, alias)
                except NotFoundError:  # it was deleted just now
                    continue
                found = list(calls.between(session, now - DAY, now, model_id=model.id, alias=alias))
                watched = Watched(model)
                for window, seconds in _WINDOWS.items():
                    if within := [own for slot, own in found if slot.start + slot.seconds > now - seconds]:
                        yield alias, window, watched.until_now(now - seconds, now, within)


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
