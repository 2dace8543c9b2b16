"""Reads a whole column as numbers, and tells which decimal mark its cells speak for."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from evorules.arrays import Flags, Floats, Indices
from evorules.tables.values.cells import Cells
from evorules.tables.values.columns import NumberSpec
from evorules.tables.values.readers import number_reader, read_each
from evorules.tables.values.scalars import CURRENCIES, NO_NUMBER, parse_number

Mark = Literal[".", ","]

_EITHER = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_SAMPLE = 60


@dataclass(frozen=True)
class Marks:
    """Cells that show a column's notation: one that is a number only with a decimal point, one only with a decimal
    comma, and ones like `1.234` and `1,234` that are numbers with either."""

    point: str | None = None
    comma: str | None = None
    either_point: str | None = None
    either_comma: str | None = None
    mostly_comma: bool = False
    grouped_by_points: bool = False


def number_share(cells: Cells, markers: tuple[str, ...]) -> float:
    """Estimates what share of the cells that are not missing hold numbers."""
    sample = [(text, rows) for text, rows in cells.sample(_SAMPLE) if not (text in markers or is_no_number(text))]
    numbers = sum(rows for text, rows in sample if _is_number(text, ".") or _is_number(text, ","))
    return numbers / max(1, sum(rows for _, rows in sample))


def is_no_number(text: str) -> bool:
    return text.lower() in NO_NUMBER


def find_marks(texts: pl.Series) -> Marks:
    for text in texts.head(_SAMPLE).to_list():  # Most columns show one mark at once, and never have the other.
        if ("." in text) != ("," in text) and (point := _is_number(text, ".")) != _is_number(text, ","):
            if point == ("." in text) and not texts.str.contains("," if point else ".", literal=True).any():
                return Marks(point=text) if point else Marks(comma=text, mostly_comma=True)
            break
    marked = texts.filter(texts.str.contains_any([".", ","]))
    if marked.is_empty():
        return Marks()
    either = marked.str.contains(_EITHER)
    point_last = marked.str.contains(r"\.[0-9]*[^,]*$")
    found: dict[str, str] = {}
    rows, grouped = {"point": 0.0, "comma": 0.0}, False
    for kind in (either & point_last, either & ~point_last, ~either & point_last, ~either & ~point_last):
        alike = marked.filter(kind)
        sample = alike.bottom_k(_SAMPLE).sort().to_list()
        for text in sample:
            point, comma = _is_number(text, "."), _is_number(text, ",")
            if point and comma:
                found.setdefault("either_point" if "." in text else "either_comma", text)
            elif point or comma:
                found.setdefault("point" if point else "comma", text)
                rows["point" if point else "comma"] += len(alike) / len(sample)
                grouped |= comma and "." in text
    return Marks(**found, mostly_comma=rows["comma"] > rows["point"], grouped_by_points=grouped)


class Numbers(NamedTuple):
    values: Floats
    refused: Flags
    """The texts that are neither numbers nor missing. Their values are NaN."""
    dressed: Indices
    """The numbers that are more than digits, a sign and a decimal mark."""


def read_texts(texts: pl.Series, spec: NumberSpec) -> Numbers:
    """What `number_reader(spec)` makes of trimmed texts. Polars reads the common notations, that reader the rest."""
    pointed = texts.str.replace(",", ".", literal=True) if spec.decimal == "," else texts
    values = pointed.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if spec.thousands == "." and spec.decimal == ",":
        values[texts.str.contains(".", literal=True).to_numpy()] = np.nan
    rest = np.flatnonzero(~np.isfinite(values))
    rest = unusual = rest[(texts.gather(rest) != "").to_numpy()] if len(rest) else rest
    if len(rest) > _SAMPLE:
        values[rest] = _read_dressed(texts.gather(rest), spec)
        rest = rest[~np.isfinite(values[rest])]
    refused = np.zeros(len(values), np.bool_)
    if len(rest):
        left = Cells.of(texts.gather(rest)).coded()
        values[rest] = left.by_row(read_each(spec, left.texts.to_list()))
        refused = np.isinf(values)
        values[refused] = np.nan
    for marker in spec.missing_markers:
        if _is_number(marker, ".") or _is_number(marker, spec.decimal):
            values[values == number_reader(spec.model_copy(update={"missing_markers": ()}))(marker)] = np.nan
    return Numbers(values, refused, unusual[~np.isnan(values[unusual])])


def _read_dressed(texts: pl.Series, spec: NumberSpec) -> Floats:
    """Numbers like `-$1,234.50` and `1.234,5 €`; NaN for the rest."""
    mark, other = (",", ".") if spec.decimal == "," else (".", ",")
    fraction = f"(?:[{mark}][0-9]{{1,30}})"
    grouped = f"[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{3}}){{1,9}}{fraction}"
    grouped += "?" if mark == "." or spec.thousands else ""
    signs = [re.escape(sign) for sign in "$€£" if not spec.currency or sign in CURRENCIES[spec.currency]]
    before, after = "|".join(signs), "|".join([*signs, *"%" * (spec.percent != "unseen")])
    exponent = "e-2" * (spec.percent == "fraction")
    fits = texts.str.contains(f"^-?(?:{before})?(?:[0-9]{{1,30}}{fraction}?|{grouped})(?: ?(?:{after}))?$").to_numpy()
    bare = texts.str.replace_many([other, "$", "€", "£", "%", " ", mark], ["", "", "", "", exponent, "", "."])
    return np.where(fits, bare.cast(pl.Float64, strict=False).to_numpy(), np.nan)


def _is_number(text: str, decimal: str) -> bool:
    digits = text.removeprefix("-").replace(decimal, "", 1)
    return (digits.isdigit() and digits.isascii() and len(text) < 300) or parse_number(text, decimal) is not None
