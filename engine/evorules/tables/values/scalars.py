"""How one cell becomes a number or a category. Only the standard library is used: the Python export embeds this."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real

NO_NUMBER = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "none", "\\n", ".", "-", "--", "\u2013", "\u2014"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"}
)
"""In lower case, what programs write where a number is missing."""

CURRENCY = r"(?:(?:US|[ACR])?\$|[€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|SEK|NOK|DKK|PLN|CAD|AUD|JPY|INR|[Kk]r\.?|zł|Kč)"
_DRESSED = re.compile(
    rf"([-+]?)(?:{CURRENCY}\s*)?([-+]?)([0-9.,](?:[0-9.,' ]*[0-9.,])?)([eE][-+]?[0-9]+)?(-?)\s*(?:%|{CURRENCY})?"
)
_BRACKETED = re.compile(rf"({CURRENCY}?)\s*\(([^-+()]+)\)")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WHOLE = re.compile(r"-?[0-9]+\.0")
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


def read_numbers(
    decimal: str = ".",
    thousands: str | None = None,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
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
        else:
            text = cell_text(cell, error)
            value = math.nan if not text else float(text) if _PLAIN.fullmatch(text) else None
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


def read_categories(
    values: Iterable[str],
    spellings: Mapping[str, str],
    case_sensitive: bool = False,
    missing_markers: Iterable[str] = (),
    error: type[ValueError] = ValueError,
) -> Callable[[object], int]:
    """A function from a cell to its position in `values`, -1 where it is missing, or -2 where it is not listed."""
    exact = {value: code for code, value in enumerate(values)}
    exact |= {spelling: exact[value] for spelling, value in spellings.items()}
    by_key = {category_key(text, case_sensitive): code for text, code in reversed(exact.items())}
    exact = dict.fromkeys(("", *missing_markers), -1) | exact
    by_key = {text.removesuffix(".0"): -1 for text in exact if exact[text] == -1 and _PLAIN.fullmatch(text)} | by_key

    def read(cell: object) -> int:
        if type(cell) is str and cell in exact:
            return exact[cell]
        text = cell_text(cell, error).strip()
        return exact[text] if text in exact else by_key.get(category_key(text, case_sensitive), -2)

    return read
