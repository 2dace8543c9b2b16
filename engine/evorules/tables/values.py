"""Reads a cell by its column's spec. Training, predict and batch scoring all come here."""

import math
from collections.abc import Callable

from evorules.errors import InputError
from evorules.tables.columns import MISSING, UNLISTED, CategorySpec, NumberSpec


def number_reader(spec: NumberSpec) -> Callable[[object], float]:
    """A function from a cell (text, a number or None) to a finite number, or NaN where it is missing.

    It raises InputError for anything else; the caller adds the column and the row.
    """

    def read(cell: object) -> float:
        if cell is None or (isinstance(cell, str) and cell.strip() in ("", *spec.missing_markers)):
            return math.nan
        try:
            return float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise InputError(f"{cell!r} is not a number") from None

    return read


def category_reader(spec: CategorySpec) -> Callable[[object], int]:
    """A function from a cell (text, a number, a boolean or None) to its code, MISSING or UNLISTED.

    It raises InputError for anything else; the caller adds the column and the row.
    """
    codes = {value: code for code, value in enumerate(spec.values)}

    def read(cell: object) -> int:
        if cell is None or cell == "" or cell in spec.missing_markers:
            return MISSING
        return codes.get(spec.spellings.get(str(cell), str(cell)), UNLISTED)

    return read
