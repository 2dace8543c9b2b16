"""The monitor's plots, which have time across."""

import math
from datetime import UTC, datetime

from evorules_service.monitor.schemas import Monitor
from evorules_service.reports.numbers import counted, percent
from evorules_service.ui.plots import Axis, Line, Plot, round_axis
from evorules_service.ui.wording import moment
from evorules_store.queries.calls import DAY, HOUR

_TICKS = 4


def volume(found: Monitor) -> Plot | None:
    """A period without calls counts as 0."""
    if not found.periods:
        return None
    across, step = _time_axis(found), _step(found)
    calls = {period.since.timestamp(): period.calls for period in found.periods}
    starts = range(math.floor(found.since.timestamp() / step) * step, math.ceil(found.until.timestamp()), step)
    line = Line(f"Calls in each {found.period}", "main", [(start, calls.get(start, 0)) for start in starts])
    return Plot(across, round_axis("Calls", 0, max(6, *calls.values())), [line], height=240)


def flagged(found: Monitor) -> Plot | None:
    """A mark grows with its rows, since the share of a few strays by chance."""
    if found.flagged is None:
        return None
    most, points, marks = max(period.rows for period in found.periods), [], []
    for period in (period for period in found.periods if period.rows):
        points.append((period.since.timestamp(), 100 * (period.flagged or 0)))
        note = f"{percent(period.flagged)} of {counted(period.rows, 'record')}, from {moment(period.since)}"
        marks.append((round(2 + 3 * math.sqrt(period.rows / most), 1), note))
    across, lines = _time_axis(found), [Line("Now", "main", points, marks)]
    if found.drift and (shift := found.drift.predicted.get(str(found.positive))):
        ends = min(across.ticks), max(across.ticks)
        lines.insert(0, Line("In training", "guide", [(end, 100 * shift.training) for end in ends]))
    highest = max(0.1, *(share for line in lines for _, share in line.points))
    return Plot(across, round_axis("Flagged, %", 0, highest), lines, height=240)


def _step(found: Monitor) -> int:
    return HOUR if found.period == "hour" else DAY


def _time_axis(found: Monitor) -> Axis:
    since, until = found.since.timestamp(), found.until.timestamp()
    unit, form = (HOUR, "%H:%M") if until - since < 2 * DAY else (DAY, "%d %b")
    first, last = math.floor(since / unit), math.ceil(until / unit)
    step = math.ceil((last - first) / _TICKS)
    ticks = (unit * (last - step * back) for back in range(_TICKS + 1))
    return Axis(
        "UTC", {tick: f"{datetime.fromtimestamp(tick, UTC):{form}}".removeprefix("0" * (unit == DAY)) for tick in ticks}
    )
