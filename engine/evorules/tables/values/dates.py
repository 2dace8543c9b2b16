"""Reads dates in their usual spellings, as seconds since 1970. Day and month are never swapped in silence."""

import math
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
import polars as pl

from evorules.arrays import Flags, Floats
from evorules.tables.values.cells import Cells

ORDERS = ("date_dmy", "date_mdy", "date_ymd")

_MONTH_NAMES = (
    "jan january januar",
    "feb february februar",
    "mar march mär mrz märz",
    "apr april",
    "may mai",
    "jun june juni",
    "jul july juli",
    "aug august",
    "sep sept september",
    "oct october okt oktober",
    "nov november",
    "dec december dez dezember",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_CLOCK = re.compile(
    r"(?:t|,? +|:)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)? ?(?:([-+])(\d\d):?(\d\d)?)?$",
    re.ASCII,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.])(\d{1,2})\2(\d{1,2})|[-/](\d\d)|(\d\d)(\d\d))", re.ASCII)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)", re.ASCII)
_MONTH_YEAR = re.compile(r"(\d{1,2})/((?:19|20)\d\d)", re.ASCII)
_NAMED = re.compile(
    r"(?:([0-9]{1,4})(?:st|nd|rd|th)?[-/. ]*)?([a-zä]{3,9})[-/., ]*(?:([0-9]{1,2})(?:st|nd|rd|th)?[-/, ]+)?"
    r"([0-9]{4}|[0-9]{2})"
)
_EPOCH = date(1970, 1, 1).toordinal()

_Readings = tuple[float, float, float]
_NO_DATE = (math.nan,) * 3


@dataclass(frozen=True, eq=False)
class Dates:
    """`seconds` has an entry for each of the cells' texts, NaN where it is no date. `fault` says why they cannot be
    trusted to order the rows."""

    seconds: Floats
    fault: str | None = None


def date_share(cells: Cells, markers: tuple[str, ...]) -> float:
    """Roughly what share of the cells that are not missing hold dates."""
    sample = [(text, rows) for text, rows in cells.sample(60) if text not in markers]
    dates = sum(rows for text, rows in sample if not all(map(math.isnan, _readings(text))))
    return dates / max(1, sum(rows for _, rows in sample))


def read_dates(name: str, cells: Cells, given: str | None) -> Dates:
    """`given` is the column's entry in `types`. Times with no zone count as UTC."""
    readings = _all_readings(cells.texts)
    if given in ORDERS:
        return Dates(readings[ORDERS.index(given)])
    valid = ~np.isnan(readings)
    dated: Flags = np.logical_or.reduce(valid)
    fitting = [order for order in range(3) if valid[order][dated].all()]
    remedy = f'Say which with `types`, such as {{"{name}": "date_dmy"}} or {{"{name}": "date_mdy"}}'
    if not fitting:
        best = int(np.argmax(valid @ cells.counts))
        odd = _first(cells, dated & ~valid[best])
        usual = _first(cells, valid[best] & ~valid.all(axis=0))
        fault = f"The dates in {name!r} put day and month in different orders, as in {usual!r} and {odd!r}. {remedy}."
        return Dates(np.fmax.reduce(readings), fault)
    seconds = readings[fitting[0]]
    for other in fitting[1:]:
        differ = dated & (readings[other] != seconds)
        # No country writes the month first with points.
        if not differ.any() or (fitting[0] == 0 and "." in (example := _first(cells, differ))[:3]):
            continue
        if _same_order(seconds[dated], readings[other][dated]):
            continue
        example = _first(cells, differ)
        remedy += f', or "{ORDERS[2]}"' if other == 2 else ""
        fault = f"The dates in {name!r}, such as {example!r}, do not show which part is the day. {remedy}."
        return Dates(seconds, fault)
    return Dates(seconds)


def _first(cells: Cells, which: Flags) -> str:
    return str(cells.texts.filter(which).min())


def _same_order(one: Floats, other: Floats) -> bool:
    order = np.argsort(one)
    return np.array_equal(np.sign(np.diff(one[order])), np.sign(np.diff(other[order])))


def _all_readings(texts: pl.Series) -> Floats:
    """A row for each of ORDERS."""
    seconds = np.full(len(texts), np.nan)
    if len(texts) > 1000:  # Timestamps seldom repeat, and polars reads those in ISO's form much faster.
        first = texts.filter(texts != "").head(1).to_list()[0] if (texts != "").any() else ""
        if re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+][\d:]+)?)?", first):
            form = "%Y-%m-%d" + (f"{first[10]}%H:%M:%S" if first[10:] else "") + ("%.f" if "." in first else "")
            form += "%#z" if re.search("[-+Z]", first[19:]) else ""
            times = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            seconds = times.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6
            seconds[seconds < -3e10] = np.nan  # polars takes 24-01-15 for the year 24
    readings = np.tile(seconds, (3, 1))
    if len(rest := np.flatnonzero(np.isnan(seconds))):
        left = Cells.of(texts.gather(rest)).coded()
        found = np.array([_readings(text) for text in left.texts.to_list()])
        readings[:, rest] = found[left.codes].T
    return readings


def _readings(text: str) -> _Readings:
    if not 6 <= len(text) <= 60:
        return _NO_DATE
    text, seconds = text.lower(), 0.0
    if clock := _CLOCK.search(text):
        hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
        if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
            return _NO_DATE
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4] == "pm")
        zone = (int(clock[6] or 0) * 60 + int(clock[7] or 0)) * (-1 if clock[5] == "-" else 1)
        text, seconds = text[: clock.start()], (hour * 60 + minute - zone) * 60 + second
    dmy, mdy, ymd = _days(text)
    return dmy + seconds, mdy + seconds, ymd + seconds


@lru_cache(maxsize=50_000)
def _days(text: str) -> _Readings:
    text = _WEEKDAY.sub("", text)
    if parts := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = parts.groups()
        if mark == "." and len(last) == 2 and len(first + second) < 4:
            return _NO_DATE  # a version, like 1.2.10
        year_first = mark == "-" and len(first + second + last) == 6
        ymd = _midnight(first, second, last) if year_first else math.nan
        return _midnight(last, second, first), _midnight(last, first, second), ymd
    if parts := _YEAR_FIRST.fullmatch(text):
        month, day = parts[3] or parts[5] or parts[6], parts[4] or parts[7] or "1"
        sure = parts[2] or "1900" <= parts[1] <= "2100"
        midnight = _midnight(parts[1], month, day) if sure else math.nan
    elif parts := _MONTH_YEAR.fullmatch(text):
        midnight = _midnight(parts[2], parts[1], "1")
    elif (parts := _NAMED.fullmatch(text)) and parts[2] in _MONTHS and not (parts[1] and parts[3]):
        year, day = (parts[1], parts[4]) if len(parts[1] or "") == 4 else (parts[4], parts[1] or parts[3] or "1")
        midnight = _midnight(year, str(_MONTHS[parts[2]]), day)
    else:
        return _NO_DATE
    return midnight, midnight, midnight


def _midnight(year: str, month: str, day: str) -> float:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        return (date(century + int(year), int(month), int(day)).toordinal() - _EPOCH) * 86_400.0
    except ValueError:
        return math.nan
