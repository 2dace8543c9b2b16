"""How one cell becomes a number, a category or a date, with the standard library: the Python export embeds this."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Context, Decimal
from functools import cache, lru_cache
from numbers import Integral, Real

NO_NUMBER = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "none", "\\n", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"}
)
"""In lower case, what programs write where a number is missing."""

CURRENCIES = (
    *("US$", "A$", "C$", "R$", *"$€£¥₹₩₽₺₪₫฿", "Kr.", "kr.", "Kr", "kr", "zł", "Kč"),
    *("USD", "EUR", "GBP", "CHF", "SEK", "NOK", "DKK", "PLN", "CAD", "AUD", "JPY", "INR"),
)
CURRENCY = f"(?:{'|'.join(map(re.escape, CURRENCIES))})"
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
    """The number that trimmed text spells with this decimal mark, if it does. `12%` is 12; `(5)` and `5-` are -5."""
    if len(text) > 400:
        return None
    text = text.translate(_TYPESET)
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
    """With its decimal point moved to the right. 0.07 * 100 would be 7.000000000000001."""
    return float(Decimal(repr(value)).scaleb(places, Context(17)))


def read_numbers(
    decimal: str = ".",
    thousands: str | None = None,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
    percent: str | None = None,
    binary: bool = False,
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

    sentinels = frozenset(value for value in map(parse, markers) if value is not None)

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
            if value is not None and ("%" in text or "\uff05" in text):
                if percent == "unseen":
                    raise error(
                        f"{text!r} could mean {value:g} or {value / 100:g}, since training had no percentages in this"
                        " column; write it as a plain number, on the scale of training"
                    )
                value = shifted(value, -2) if percent == "fraction" else value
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

_NO_DATE = (math.nan,) * 3


def read_dates(
    order: str | None = None, missing_markers: Iterable[str] = (), error: type[ValueError] = ValueError
) -> Callable[[object], float]:
    """A function from a cell to the whole seconds since 1970 of the time as written, or NaN where it is missing.

    Without an `order`, a date must show which part is the day. It raises `error` for the rest.
    """
    markers = frozenset(missing_markers)

    def read(cell: object) -> float:
        text = str(cell) if isinstance(cell, date) else cell_text(cell, error).strip()
        if text in markers or text.lower() in NO_DATE:
            return math.nan
        readings = date_readings(text)[:3]
        if not (found := {seconds for seconds in readings if seconds == seconds}):
            raise error(f"{text[:100]!r} is not a date")
        if order:
            seconds = readings[ORDERS.index(order)]
        else:  # No country writes the month first with points.
            seconds = found.pop() if len(found) == 1 else readings[0] if "." in text[:3] else math.nan
        if seconds != seconds:
            fault = f"is not a date in the order {order}" if order else "does not show which part is the day"
            raise error(f"{text!r} {fault}; write it as in 2024-01-31")
        return seconds

    return read


def date_readings(text: str) -> tuple[float, ...]:
    """The whole seconds as written in each of ORDERS, NaN where that gives no date. Last comes what makes an instant
    of them: the fraction of a second, less the zone's offset."""
    if not 6 <= len(text) <= 60:
        return *_NO_DATE, 0
    text, seconds, rest = text.lower(), 0, 0.0
    if clock := _CLOCK.search(text):
        hour, minute, second = int(clock[1]), int(clock[2]), float((clock[3] or "0").replace(",", "."))
        if hour > (12 if clock[4] else 24) or minute > 59 or second >= 61:
            return *_NO_DATE, 0
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4] == "pm")
        zone = (int(clock[6] or 0) * 60 + int(clock[7] or 0)) * (-60 if clock[5] == "-" else 60)
        text, seconds, rest = text[: clock.start()], (hour * 60 + minute) * 60 + int(second), second % 1 - zone
    dmy, mdy, ymd = _days(text)
    return dmy + seconds, mdy + seconds, ymd + seconds, rest


@lru_cache(maxsize=50_000)
def _days(text: str) -> tuple[float, ...]:
    text = _WEEKDAY.sub("", text).removesuffix(".0")  # 20240131 is a float in a column with gaps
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
