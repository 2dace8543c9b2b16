"""Reads a whole column as dates. Day and month are never swapped in silence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from evorules.arrays import Flags, Floats
from evorules.tables.values.cells import Cells
from evorules.tables.values.columns import DateOrder, DateSpec
from evorules.tables.values.readers import read_each
from evorules.tables.values.scalars import ORDERS, date_readings

_TIMESTAMP = re.compile(
    r"(?:\d{4}-\d\d-\d\d|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{4})"
    r"(?:(?P<gap>[ T])\d\d?:\d\d(?P<second>:\d\d)?(?P<fraction>\.\d+)?(?:(?P<zone>Z|[-+][\d:]+)|(?P<half> [AP]M))?)?"
)
_CLOCK_FORMS = {"second": ":%S", "fraction": "%.f", "zone": "%#z", "half": " %p"}


@dataclass(frozen=True, eq=False)
class Dates:
    """`instants` has the seconds since 1970 of each of the cells' texts, NaN where it is no date; a time with no zone
    counts as UTC. `fault` says why they cannot be trusted to order the rows.

    `order` is the one that the cells show. `settled` is false where they need one and show none.
    """

    instants: Floats
    order: DateOrder | None = None
    settled: bool = True
    fault: str | None = None


def date_share(cells: Cells, markers: tuple[str, ...]) -> float:
    """Roughly what share of the cells that are not missing hold dates."""
    sample = [(text, rows) for text, rows in cells.sample(60) if text not in markers]
    dates = sum(rows for text, rows in sample if not all(map(math.isnan, date_readings(text)[:3])))
    return dates / max(1, sum(rows for _, rows in sample))


def given_order(given: str | None) -> DateOrder | None:
    """The order that an entry of `types` names."""
    return cast(DateOrder, given[5:]) if given and given.startswith("date_") else None


def find_dates(name: str, cells: Cells, given: str | None) -> Dates:
    """`given` is the column's entry in `types`."""
    readings = _all_readings(cells.texts)
    if order := given_order(given):
        return Dates(readings[ORDERS.index(order)], order)
    valid = ~np.isnan(readings)
    dated: Flags = np.logical_or.reduce(valid)
    fitting = [order for order in range(3) if valid[order][dated].all()]
    if not fitting:
        best = int(np.argmax(valid @ cells.counts))
        odd = _first(cells, dated & ~valid[best])
        usual = _first(cells, valid[best] & ~valid.all(axis=0))
        fault = f"The dates in {name!r} put day and month in different orders, as in {usual!r} and {odd!r}."
        return Dates(np.fmax.reduce(readings), None, False, fault)
    seconds, settled = readings[fitting[0]], True
    for other in fitting[1:]:
        differ = dated & (readings[other] != seconds)
        # No country writes the month first with points.
        if not differ.any() or (fitting[0] == 0 and "." in _first(cells, differ)[:3]):
            continue
        settled = False
        if not _same_order(seconds[dated], readings[other][dated]):
            fault = f"The dates in {name!r}, such as {_first(cells, differ)!r}, do not show which part is the day."
            return Dates(seconds, None, False, fault)
    rivals = any((dated & (reading != seconds)).any() for reading in readings)
    alike = len(fitting) > 1 and np.array_equal(seconds, readings[fitting[1]], equal_nan=True)
    return Dates(seconds, cast(DateOrder, ORDERS[fitting[0]]) if settled and rivals and not alike else None, settled)


def read_date_texts(texts: pl.Series, spec: DateSpec) -> Floats:
    """What `date_reader(spec)` makes of trimmed texts, and infinity where it refuses one."""
    seconds: Floats = _timestamps(texts, [spec.order], as_written=True)[0]
    if spec.missing_markers:
        seconds[texts.is_in(spec.missing_markers).to_numpy()] = np.nan
    if len(rest := np.flatnonzero(np.isnan(seconds))):
        left = Cells.of(texts.gather(rest)).coded()
        seconds[rest] = left.by_row(read_each(spec, left.texts.to_list()))
    return seconds


def _first(cells: Cells, which: Flags) -> str:
    return str(cells.texts.filter(which).min())


def _same_order(one: Floats, other: Floats) -> bool:
    order = np.argsort(one)
    return np.array_equal(np.sign(np.diff(one[order])), np.sign(np.diff(other[order])))


def _all_readings(texts: pl.Series) -> Floats:
    """A row of instants for each of ORDERS."""
    readings = _timestamps(texts, ORDERS, as_written=False)
    if len(rest := np.flatnonzero(np.isnan(readings).all(axis=0))):
        left = Cells.of(texts.gather(rest)).coded()
        found = np.array([date_readings(text) for text in left.texts.to_list()])
        readings[:, rest] = (found[:, :3] + found[:, 3:])[left.codes].T
    return readings


def _timestamps(texts: pl.Series, orders: Sequence[str | None], as_written: bool) -> Floats:
    """A row of seconds for each order. Timestamps seldom repeat, so polars reads those that are written like the first,
    and the rest are NaN.

    It cannot do all the reading: it wants one format for a column and knows only English months, and the Python export
    must read the same spellings without it.
    """
    seconds = np.full((len(orders), len(texts)), np.nan)
    if len(texts) <= 1000 or not (first := _TIMESTAMP.fullmatch(str(texts.filter(texts != "").first()))):
        return seconds
    clock = (first["gap"] + ("%I:%M" if first["half"] else "%H:%M")) if first["gap"] else ""
    forms = {"second": ":%S", "half": " %p"} if as_written else _CLOCK_FORMS
    clock += "".join(form for part, form in forms.items() if first[part])
    if as_written and (first["fraction"] or first["zone"]):
        texts = texts.str.replace(r"(:\d\d)(?:\.\d+)?(?:Z|[-+]\d\d(?::?\d\d)?)?( [AP]M)?$", "$1$2")

    def read(day: str) -> Floats:
        times = texts.str.to_datetime(day + clock, time_unit="us", strict=False, cache=False)
        return np.asarray(times.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6)

    if not first["mark"]:
        seconds[:] = read("%Y-%m-%d")
    for at, order in enumerate(orders):
        if first["mark"] and order in ("dmy", "mdy"):
            seconds[at] = read(first["mark"].join((f"%{order[0]}", f"%{order[1]}", "%Y")))
    seconds[seconds < -3e10] = np.nan  # polars takes 24-01-15 for the year 24
    return seconds
