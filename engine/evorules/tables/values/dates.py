"""Reads a whole column as dates. Day and month are never swapped in silence."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import cast

import numpy as np
import polars as pl

from evorules.arrays import Flags, Floats
from evorules.tables.values.cells import Cells
from evorules.tables.values.columns import DateOrder, DateSpec, DateUnit
from evorules.tables.values.readers import read_each
from evorules.tables.values.scalars import (
    COUNTED_SECONDS,
    LAST_YEAR,
    NO_TIME,
    ORDERS,
    SMALL_COUNT,
    UNITS,
    UTC,
    date_readings,
    moment,
    zone_mark,
)

_TIMESTAMP = re.compile(
    r"(?:\d{4}-\d\d-\d\d|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{4})"
    r"(?:(?P<gap>[ T])\d\d?:\d\d(?P<second>:\d\d)?(?P<fraction>\.\d+)?(?:(?P<zone>Z|[-+][\d:]+)|(?P<half> [AP]M))?)?"
)
_ZONE = r":\d\d(?:\.\d+)?(Z|[-+]\d\d(?::?\d\d)?)$"
_BIRTH = re.compile("birth|born|dob|geb(?:urt|oorte|oren)|naissance|nacimiento|nasci", re.IGNORECASE)
_YEAR, _NEAR_YEARS = 365.2425 * 86_400, 10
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
    last_year: int = LAST_YEAR


def date_share(cells: Cells, markers: tuple[str, ...]) -> float:
    """Estimates what share of the cells that are not missing hold dates."""
    sample = [(text, rows) for text, rows in cells.sample(60) if text not in markers]
    dates = sum(rows for text, rows in sample if not all(map(math.isnan, date_readings(text)[:3])))
    return dates / max(1, sum(rows for _, rows in sample))


def given_order(given: str | None) -> DateOrder | None:
    """The order that an entry of `types` names."""
    return cast(DateOrder, given[5:]) if given and given.startswith("date_") else None


def marks_of(cells: Cells) -> Counter[int]:
    """Counts the marks of a sample of the cells, which tell their zones, and whether they have a time of day."""
    readings = ((date_readings(text), rows) for text, rows in cells.sample(200))
    marks = Counter[int]()
    for own, rows in readings:
        marks[int(own[-1])] += rows * (not all(map(math.isnan, own[:3])))
    return +marks


def commonest_zone(marks: Mapping[int, int]) -> str | None:
    """Returns the zone, such as -05:00, that most of the marks with one have."""
    if not (zoned := sorted(mark for mark in marks if mark > NO_TIME)):
        return None
    minutes = max(zoned, key=marks.__getitem__) - UTC
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def unit_of(typical: float) -> DateUnit:
    """Returns what a program counts time in, if it gives such numbers. The units are a thousand times apart."""
    return cast(DateUnit, list(UNITS)[int(np.searchsorted([1e5, 1e11, 1e14, 1e17], abs(typical)))])


def counted_dates(cells: Cells, unit: DateUnit) -> Dates:
    """Returns the dates of a column of Excel's day numbers, or of Unix times."""
    seconds = np.floor(read_date_texts(cells.texts, DateSpec(name="count", unit=unit, zone="+00:00")))
    return Dates(np.where(np.isinf(seconds), np.nan, seconds))


def guess_dates(name: str, cells: Cells, given: str | None) -> Dates:
    """Reads a column as dates, and chooses the century of years with two digits.

    They are in the past if they are births, if that brings them together, or if all would be far in the future.
    """
    usual, this_year = find_dates(name, cells, given), date.today().year
    far = (this_year + _NEAR_YEARS - 1970) * _YEAR
    if usual.fault or not (usual.instants > (far - _NEAR_YEARS * _YEAR if _BIRTH.search(name) else far)).any():
        return usual
    past = find_dates(name, cells, given, this_year)
    if np.array_equal(past.instants, usual.instants, equal_nan=True) or past.fault:
        return usual
    (start, end), (first, last) = ((np.nanmin(own.instants), np.nanmax(own.instants)) for own in (usual, past))
    if _BIRTH.search(name) or start > far or last - first < end - start - _YEAR:
        # Halfway through the years that the column lacks, so that later records may go on at either end.
        return replace(past, last_year=max(1970 + int((first + last) / _YEAR + 100) // 2, 1970 + int(last / _YEAR)))
    fault = (
        f"The years in {name!r} have two digits, and do not show whether {_first(cells, usual.instants > far)!r} is in"
        " the past or in the future. Write them with four."
    )
    return replace(usual, fault=fault)


def find_dates(name: str, cells: Cells, given: str | None, last_year: int = LAST_YEAR) -> Dates:
    """Reads a column as dates, in the order of day, month and year that is given or that fits every cell.

    `given` is the column's entry in `types`.
    """
    readings = _all_readings(cells.texts, last_year)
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
    if spec.unit:
        seconds = counted_moments(texts.cast(pl.Float64, strict=False).to_numpy(), spec)
    elif not np.isnan(seconds := _timestamps(texts, [spec.order], as_written=True)[0]).all():
        seconds = moment(seconds, _marks(texts), zone_mark(spec.zone))
    if spec.missing_markers:
        seconds[texts.is_in(spec.missing_markers).to_numpy()] = np.nan
    if len(rest := np.flatnonzero(np.isnan(seconds))):
        left = Cells.of(texts.gather(rest)).coded()
        seconds[rest] = left.by_row(read_each(spec, left.texts.to_list()))
    return seconds


def counted_moments(numbers: Floats, spec: DateSpec) -> Floats:
    """Returns the moments of counts in the spec's unit, and NaN for those that the reader would refuse."""
    times, per, start = UNITS[str(spec.unit)]
    with np.errstate(over="ignore"):
        seconds = numbers * times / per + start
    fits = (seconds > COUNTED_SECONDS[0]) & (seconds < COUNTED_SECONDS[1])
    fits &= bool(start) | (seconds < 0) | (seconds >= SMALL_COUNT)
    return np.asarray(moment(np.floor(np.where(fits, seconds, np.nan)), 0 if start else UTC, zone_mark(spec.zone)))


def _marks(texts: pl.Series) -> Floats:
    """Returns the mark of each text that `_timestamps` can read."""
    zones = texts.str.extract(_ZONE)
    marks = {zone: zone_mark(zone) or math.nan for zone in zones.drop_nulls().unique()}
    of_zones = zones.replace_strict(marks, default=0, return_dtype=pl.Float64).fill_null(0).to_numpy() if marks else 0
    return np.where(texts.str.contains(":", literal=True).to_numpy(), of_zones, NO_TIME).astype(np.float64)


def _first(cells: Cells, which: Flags) -> str:
    return str(cells.texts.filter(which).min())


def _same_order(one: Floats, other: Floats) -> bool:
    order = np.argsort(one)
    return np.array_equal(np.sign(np.diff(one[order])), np.sign(np.diff(other[order])))


def _all_readings(texts: pl.Series, last_year: int) -> Floats:
    """A row of instants for each of ORDERS."""
    readings = _timestamps(texts, ORDERS, as_written=False)
    if len(rest := np.flatnonzero(np.isnan(readings).all(axis=0))):
        left = Cells.of(texts.gather(rest)).coded()
        found = np.array([date_readings(text, last_year) for text in left.texts.to_list()])
        readings[:, rest] = (found[:, :3] + found[:, 3:4])[left.codes].T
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
