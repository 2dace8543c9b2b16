"""How one cell becomes a number, a category or a date, with the standard library: the Python export embeds this."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Context, Decimal
from functools import cache, lru_cache, partial
from numbers import Integral, Real
from typing import Any

NO_NUMBER = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "none", "\\n", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"}
)
"""In lower case, what programs write where a number is missing."""

_SAME_CURRENCY = (
    *(("US$", "$", "USD"), ("A$", "AUD"), ("C$", "CAD"), ("R$",), ("€", "EUR"), ("£", "GBP"), ("¥", "JPY")),
    *(("₹", "INR"), ("Kr.", "kr.", "Kr", "kr"), ("zł", "PLN"), ("Kč",), *zip("₩₽₺₪₫฿")),
    *zip(("CHF", "SEK", "NOK", "DKK")),
)
CURRENCIES = {sign: signs for signs in _SAME_CURRENCY for sign in signs}
"""Each sign, with all that stand for the same currency."""
CURRENCY = f"(?:{'|'.join(map(re.escape, CURRENCIES))})"
_CURRENCY = re.compile(CURRENCY)
BOUND = "(?:[<>]=?|[\u2264\u2265]) *"
"""Starts a number that is only known to be past a bound, as a lab's `<5` is."""
NEXT_FLOAT, LEAST_SIZE = 2.0**-53 * (1 + 2.0**-52), 1e-80
"""A float plus or less this share of its size is its neighbour, in any language (Rump et al., 2009)."""
_BOUND = re.compile(BOUND)
_DRESSED = re.compile(
    rf"([-+]?)(?:{CURRENCY}\s*)?([-+]?)([0-9.,](?:[0-9.,' ]*[0-9.,])?)([eE][-+]?[0-9]+)?(-?)\s*(?:%|{CURRENCY})?"
)
_BRACKETED = re.compile(rf"({CURRENCY}?)\s*\(([^-+()]+)\)")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WHOLE = re.compile(r"-?[0-9]+\.0")
_NUMERAL = re.compile(r"[-+]?[0-9]{1,40}(?:\.[0-9]{1,40})?")
_BOOLEANS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("on", "off"), ("1", "0"))
_TYPESET = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"})
_TYPESET.update({code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)})  # full-width forms
# Thousands come in threes, or in India in twos before the last three, and keep to one separator.
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}([{other}' ])[0-9]{{3}}(?:\2[0-9]{{3}})*{indian})(?:[{mark}]([0-9]*))?"
    )
    for mark, other, indian in ((".", ",", "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"), (",", ".", ""))
}


def cell_text(cell: object, error: type[ValueError] = ValueError) -> str:
    """A cell as a file would spell it: empty for None and NaN, `true` or `false`, or a number's shortest digits."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, (int, Integral)):  # int first, as the test for Integral is slow
        return str(cell)
    if isinstance(cell, (Real, Decimal)):
        return "" if cell != cell else str(cell)
    raise error(f"expected text, a number, a boolean or null, not {type(cell).__name__}")


def parse_number(text: str, decimal: str) -> float | None:
    """The number that trimmed text spells with this decimal mark, if it does. `12%` is 12; `(5)` and `5-` are -5.

    A bound such as `<5` gives its number.
    """
    if len(text) > 400:
        return None
    text = text.translate(_TYPESET)
    if bound := _BOUND.match(text):
        text = text[bound.end() :]
    if bracketed := _BRACKETED.fullmatch(text):
        text = f"-{bracketed[1]}{bracketed[2].strip()}"
    if not (dressed := _DRESSED.fullmatch(text)) or not (digits := _DIGITS[decimal].fullmatch(dressed[3])):
        return None
    sign, whole, fraction = dressed[1] + dressed[2] + dressed[5], digits[1], digits[3] or ""
    if len(sign) > 1 or not (whole or fraction):
        return None
    value = float(f"{sign}{whole.replace(digits[2] or ',', '')}.{fraction}{dressed[4] or ''}")
    return value if math.isfinite(value) else None


def shifted(value: float, places: int) -> float:
    """Returns the value with its decimal point moved to the right. 0.07 * 100 would be 7.000000000000001."""
    return float(Decimal(repr(value)).scaleb(places, Context(17)))


def just_past(bound: float, side: int) -> float:
    """The number next to a bound: below it for a `side` of -1, and above it for 1."""
    return bound + side * (max(abs(bound), LEAST_SIZE) * NEXT_FLOAT)


def read_numbers(
    decimal: str = ".",
    thousands: str | None = None,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
    percent: str | None = None,
    binary: bool = False,
    currency: str | None = None,
) -> Callable[[object], float]:
    """A function from a cell to a finite number, or NaN where it is missing. It raises `error` for the rest."""
    markers = frozenset(missing_markers)

    def parse(text: str) -> float | None:
        if thousands and (value := parse_number(text, decimal)) is not None:
            return value
        if _PLAIN.fullmatch(text):
            return float(text)
        value = parse_number(text, ".") if decimal == "." or "," not in text else None
        return parse_number(text, ",") if value is None and decimal == "," else value

    plain_markers = (marker for marker in markers if not _BOUND.match(marker))
    sentinels = frozenset(value for value in map(parse, plain_markers) if value is not None)

    def in_its_unit(value: float, text: str) -> float:
        if "%" in text:
            if percent == "unseen":
                raise error(
                    f"{text!r} could mean {value:g} or {value / 100:g}, since training had no percentages in this"
                    " column; write it as a plain number, on the scale of training"
                )
            value = shifted(value, -2) if percent == "fraction" else value
        elif currency and (sign := _CURRENCY.search(text)) and sign[0] not in CURRENCIES[currency]:
            raise error(f"{text!r} is in {sign[0]}, and training was in {currency}; convert it")
        return just_past(value, 1 if text[0] == ">" else -1) if text[0] in "<>" and text[1] != "=" else value

    def read(cell: object) -> float:
        if type(cell) is float:
            value: float | None = cell
        elif type(cell) is int and cell.bit_length() < 1000:
            value = float(cell)
        elif isinstance(cell, str):
            text = cell.strip()
            if text in markers or text.lower() in NO_NUMBER:
                return math.nan
            value = parse(text)
            if value is not None and not _PLAIN.fullmatch(text):
                value = in_its_unit(value, text.translate(_TYPESET))
        else:
            text = cell_text(cell, error)
            value = math.nan if not text else float(text) if _PLAIN.fullmatch(text) else None
        if value is None and binary:
            value = {"true": 1.0, "false": 0.0}.get(text.lower())
        if value is None or math.isinf(value):
            shown = repr(cell[:100]) if isinstance(cell, str) else cell_text(cell)[:100]
            raise error(f"{shown} is not a number" + ("" if value is None else " of finite size"))
        return math.nan if value in sentinels else value

    return read


def category_key(text: str, case_sensitive: bool) -> str:
    """What two trimmed spellings of one category have in common."""
    if _WHOLE.fullmatch(text):
        return text[:-2]
    text = unicodedata.normalize("NFC", text)
    lower = text.lower()
    return text if case_sensitive and lower not in ("true", "false") else lower


def loose_key(key: str) -> str:
    """A category's key without doubled or invisible spaces, a closing full stop or full-width letters."""
    visible = key.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFKC", visible).split()).removesuffix(".") or key


def retyped(codes: Mapping[str, int]) -> dict[str, int]:
    """What these spellings become in a program that takes them for numbers or booleans, as `02139` becomes `2139`.

    Left out is a text that two values would become.
    """
    found: dict[str, int] = {}
    for text, code in codes.items():
        if _NUMERAL.fullmatch(text):
            digits = f"{Decimal(text):f}"
            digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
            for form in (digits, repr(float(text))) if digits.lstrip("-").startswith("0.0000") else (digits,):
                found[form] = code if found.get(form, code) == code else -2
    words = {text.lower().removesuffix(".0"): code for text, code in codes.items()}
    for pair in _BOOLEANS:
        if all(word in words for word in pair) or len(codes) == 1 or pair == _BOOLEANS[0]:  # `f` beside `m` is none
            for word, boolean, digit in zip(pair, _BOOLEANS[0], "10", strict=True):
                if word in words:
                    found.setdefault(digit if word == boolean else boolean, words[word])
    return {text: code for text, code in found.items() if code >= 0}


def read_categories(
    values: Iterable[str],
    spellings: Mapping[str, str],
    case_sensitive: bool = False,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
) -> Callable[[object], int]:
    """A function from a cell to its position in `values`, -1 where it is missing, or -2 where it is not listed."""
    listed = {value: code for code, value in enumerate(values)}
    listed |= {spelling: listed[value] for spelling, value in spellings.items()}
    gaps = dict.fromkeys(("", *missing_markers), -1)
    exact = gaps | listed

    @cache  # Most cells are spelled as listed, and a column may list 100,000 values.
    def keys() -> tuple[dict[str, int], dict[str, int]]:
        by_key = {category_key(text, case_sensitive): code for text, code in reversed(listed.items())}
        loose = {} if case_sensitive else {loose_key(key): code for key, code in by_key.items()}
        sentinels = {text.removesuffix(".0"): -1 for text in gaps if _PLAIN.fullmatch(text)}
        return retyped(listed) | sentinels | by_key, loose

    def read(cell: object) -> int:
        if type(cell) is str and cell in exact:
            return exact[cell]
        text = cell_text(cell, error).strip()
        if text in exact:
            return exact[text]
        (by_key, loose), key = keys(), category_key(text, case_sensitive)
        return by_key[key] if key in by_key else loose.get(loose_key(key), -2)

    return read


NO_DATE = NO_NUMBER | {"nat", "0000-00-00", "0000-00-00 00:00:00"}
ORDERS = ("dmy", "mdy", "ymd")
LAST_YEAR = 2068
"""The latest that a year of two digits can be, unless a column shows otherwise. POSIX has it so."""

# A moment is one float, so that every scorer and export can hold it: the whole seconds since 1970 on the model's clock,
# and in the fraction, in steps of MARK, what else is known. That is nothing, or NO_TIME, or UTC plus a zone's minutes.
MARK, NO_TIME, UTC = 2.0**-12, 1, 1442
UNITS = {
    "excel": (86_400.0, 1.0, -2_209_161_599.5),  # from 1900, and rounded, since a day's fraction is not exact
    "seconds": (1.0, 1.0, 0.0),
    "milliseconds": (1.0, 1e3, 0.0),
    "microseconds": (1.0, 1e6, 0.0),
    "nanoseconds": (1.0, 1e9, 0.0),
}
"""What a count is multiplied by, divided by, and then given, to make seconds since 1970."""
COUNTED_SECONDS = -2.2e9, 7.3e9
"""From 1900 to 2200. A count that gives another time is in another unit."""
SMALL_COUNT = 5e6
"""A Unix time of fewer seconds than this is refused too, as it is more likely a count in a larger unit."""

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
    r"(?:t|,? +|:)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(z|utc|gmt)? ?"
    r"(?:([-+])([01]\d|2[0-3]):?([0-5]\d)?)?$",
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

_NO_DATE = (math.nan,) * 3


def read_dates(
    order: str | None = None,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
    zone: str | None = None,
    unit: str | None = None,
    last_year: int = LAST_YEAR,
) -> Callable[[object], float]:
    """A function from a cell to its moment, or NaN where it is missing. It raises `error` for the rest.

    Without an `order`, a date must show which part is the day. With a `unit`, a number is a count of that.
    """
    markers, own = frozenset(missing_markers), zone_mark(zone)

    def read(cell: object) -> float:
        text = str(cell) if isinstance(cell, date) else cell_text(cell, error).strip()
        if text in markers or text.lower() in NO_DATE:
            return math.nan
        if unit and _PLAIN.fullmatch(number := text.replace(",", ".")):
            times, per, start = UNITS[unit]
            seconds = float(number) * times / per + start
            if not COUNTED_SECONDS[0] < seconds < COUNTED_SECONDS[1] or (not start and 0 <= seconds < SMALL_COUNT):
                counts = "Excel's day numbers" if start else f"Unix times in {unit}"
                raise error(f"{text[:100]!r} is not a date, as training had {counts}")
            return float(moment(seconds // 1, 0 if start else UTC, own))
        *readings, _, mark = date_readings(text, last_year)
        if not (found := {seconds for seconds in readings if seconds == seconds}):
            raise error(f"{text[:100]!r} is not a date")
        if order:
            seconds = readings[ORDERS.index(order)]
        else:  # No country writes the month first with points.
            seconds = found.pop() if len(found) == 1 else readings[0] if "." in text[:3] else math.nan
        if seconds != seconds:
            fault = f"is not a date in the order {order}" if order else "does not show which part is the day"
            raise error(f"{text!r} {fault}; write it as in 2024-01-31")
        return float(moment(seconds, mark, own))

    return read


def zone_mark(zone: str | None) -> int:
    """The mark of a zone such as -05:00, or 0 for none."""
    return int(date_readings(f"2000-01-01 00:00{zone}")[-1]) if zone else 0


def moment(seconds: Any, mark: Any, own: int) -> Any:
    """The moment of a time as written, or of an array of them, on the clock of the zone whose mark is `own`.

    A time without a zone is taken to be in that one. If `own` is 0, every time stays as it is written.
    """
    if not own:
        return seconds + mark * MARK
    return seconds + (mark > NO_TIME) * (own - mark) * 60 + (own - (mark == NO_TIME) * (own - NO_TIME)) * MARK


def date_readings(text: str, last_year: int = LAST_YEAR) -> tuple[float, ...]:
    """The whole seconds as written in each of ORDERS, NaN where that gives no date.

    Then comes what makes an instant of them (the fraction of a second, less the zone's offset), and last their mark.
    """
    if not 6 <= len(text) <= 60:
        return *_NO_DATE, 0, 0
    text, seconds, rest, mark = text.lower(), 0, 0.0, NO_TIME
    if clock := _CLOCK.search(text):
        hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
        if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
            return *_NO_DATE, 0, 0
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4] == "pm")
        zone = (int(clock[7] or 0) * 60 + int(clock[8] or 0)) * (-1 if clock[6] == "-" else 1)
        text, seconds, rest = text[: clock.start()], (hour * 60 + minute) * 60 + int(second), second % 1 - zone * 60
        mark = UTC + zone if clock[5] or clock[6] else 0
    dmy, mdy, ymd = _days(text, last_year)
    return dmy + seconds, mdy + seconds, ymd + seconds, rest, mark


@lru_cache(maxsize=50_000)
def _days(text: str, last_year: int) -> tuple[float, ...]:
    midnight_of = partial(_midnight, last_year)
    text = _WEEKDAY.sub("", text).removesuffix(".0")  # 20240131 is a float in a column with gaps
    if parts := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = parts.groups()
        if mark == "." and len(last) == 2 and len(first + second) < 4:
            return _NO_DATE  # a version, like 1.2.10
        year_first = mark == "-" and len(first + second + last) == 6
        ymd = midnight_of(first, second, last) if year_first else math.nan
        return midnight_of(last, second, first), midnight_of(last, first, second), ymd
    if parts := _YEAR_FIRST.fullmatch(text):
        month, day = parts[3] or parts[5] or parts[6], parts[4] or parts[7] or "1"
        sure = parts[2] or "1900" <= parts[1] <= "2100"
        midnight = midnight_of(parts[1], month, day) if sure else math.nan
    elif parts := _MONTH_YEAR.fullmatch(text):
        midnight = midnight_of(parts[2], parts[1], "1")
    elif (parts := _NAMED.fullmatch(text)) and parts[2] in _MONTHS and not (parts[1] and parts[3]):
        year, day = (parts[1], parts[4]) if len(parts[1] or "") == 4 else (parts[4], parts[1] or parts[3] or "1")
        midnight = midnight_of(year, str(_MONTHS[parts[2]]), day)
    else:
        return _NO_DATE
    return midnight, midnight, midnight


def _midnight(last_year: int, year: str, month: str, day: str) -> float:
    full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
    try:
        return (date(full_year, int(month), int(day)).toordinal() - _EPOCH) * 86_400.0
    except ValueError:
        return math.nan
