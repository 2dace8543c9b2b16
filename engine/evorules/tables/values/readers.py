"""Reads a cell by its column's spec. Training, predict and batch scoring all come here."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from evorules.arrays import Floats
from evorules.errors import InputError
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.scalars import read_categories, read_dates, read_numbers


def reader(spec: Spec) -> Callable[[object], float]:
    """The cell reader of any spec: it gives a number, a category's code or a date's moment."""
    if isinstance(spec, CategorySpec):
        return category_reader(spec)
    return number_reader(spec) if isinstance(spec, NumberSpec) else date_reader(spec)


def read_each(spec: NumberSpec | DateSpec, cells: Sequence[object]) -> Floats:
    """Reads the cells one by one, with infinity for each that the reader refuses."""
    read, values = reader(spec), np.full(len(cells), np.inf)
    for at, cell in enumerate(cells):
        with suppress(InputError):
            values[at] = read(cell)
    return values


def date_reader(spec: DateSpec) -> Callable[[object], float]:
    """A function from a cell (text, a date, a datetime or None) to its moment. It raises InputError."""
    return read_dates(spec.order, spec.missing_markers, InputError, spec.zone, spec.unit, spec.last_year)


def number_reader(spec: NumberSpec) -> Callable[[object], float]:
    """A function from a cell (text, a number or None) to a finite number, or NaN where it is missing.

    1. Missing are None, NaN, and text that, trimmed, is empty, one of `missing_markers` or in `scalars.NO_NUMBER`.
    2. A number is itself. Text may have thousands separators and a currency sign; for `%` see `spec.percent`.
       `<5` is the float just below 5, and `<=5` is 5.
    3. With `decimal` a comma, `1.5` is still 1.5, and `1.234` is 1234 only if `thousands` is a point.
    4. A number that equals a marker, such as -999, is missing however it is spelled.

    It raises InputError for anything else, infinities too; the caller adds the column and the row.
    """
    return read_numbers(
        spec.decimal, spec.thousands, spec.missing_markers, InputError, spec.percent, spec.binary, spec.currency
    )


def category_reader(spec: CategorySpec) -> Callable[[object], int]:
    """A function from a cell (text, a number, a boolean or None) to its code, MISSING or UNLISTED.

    The cell is made text (`2`, `2.5`, `true`) and trimmed. Then the first of these holds:

    1. It is one of `values`, or a key of `spellings`.
    2. It is missing: None, NaN, empty or one of `missing_markers`.
    3. It has the same key as a value or spelling. The key is the text in lower case (as it is if `case_sensitive`,
       but for `true` and `false`), in Unicode's composed form, without the `.0` of a whole number.
    4. It is what one value, and no other, becomes as a number or a boolean: `2139` for `02139`, `1` for `True`.
    5. Unless `case_sensitive`, it has the same `scalars.loose_key` as a value or spelling.
    6. It is UNLISTED.

    It raises InputError for a list or an object; the caller adds the column and the row.
    """
    return read_categories(spec.values, spec.spellings, spec.case_sensitive, spec.missing_markers, InputError)
