"""Typed columns from pandas and polars frames and NumPy arrays. Types are taken as they are."""

from collections.abc import Iterable, Sequence
from datetime import date
from numbers import Real
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evorules.arrays import Floats
from evorules.errors import InputError
from evorules.tables.profile.schema import ColumnProfile, no_such_column
from evorules.tables.specs import NO_CATEGORY, fractions_for_percentages, number_spec
from evorules.tables.values.categories import find_categories
from evorules.tables.values.cells import Cells, coded_type
from evorules.tables.values.columns import (
    CategoryColumn,
    CategorySpec,
    Column,
    DateColumn,
    DateSpec,
    NumberColumn,
    NumberSpec,
    Spec,
)
from evorules.tables.values.dates import commonest_zone
from evorules.tables.values.notation import settle
from evorules.tables.values.numeric import find_marks, number_share, read_texts
from evorules.tables.values.readers import reader
from evorules.tables.values.scalars import CURRENCY, MARK, NO_TIME, UTC, cell_text, moment, zone_mark
from evorules.tables.values.signs import BOUNDED, Signs

_Coded = tuple[Sequence[object], NDArray[Any]]
"""Distinct cells, and each row's position among them. The last cell is None, so -1 is a missing value."""


def column_names(table: Any) -> list[str]:
    """A frame's own names if they are all text, else x0, x1 and so on."""
    if hasattr(table, "columns") and all(isinstance(name, str) and name for name in table.columns):
        names = list(table.columns)
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputError(f"Two columns are named {twice!r}. Give each column a name of its own.")
        return names
    return [f"x{at}" for at in range(table.shape[1])]


@overload
def columns_from(table: Any) -> tuple[Column, ...]: ...
@overload
def columns_from(table: Any, *, dates: bool) -> tuple[Column | DateColumn, ...]: ...
def columns_from(table: Any, *, dates: bool = False) -> tuple[Column | DateColumn, ...]:
    """Numbers stay numbers. So does text of numbers with signs. Other text, booleans and categoricals are categories,
    whose spellings are merged as a file's are; a categorical's values stay apart.

    Missing are None, NaN, pandas' NA, empty text and `?`. Infinities and other objects raise an InputError, and so do
    dates unless `dates` asks for them.
    """
    table = _as_table(table)
    return tuple(_learn(name, _series(table, at), dates) for at, name in enumerate(column_names(table)))


@overload
def columns_as(table: Any, specs: Iterable[NumberSpec | CategorySpec]) -> dict[str, Column]: ...
@overload
def columns_as(table: Any, specs: Iterable[Spec]) -> dict[str, Column | DateColumn]: ...
def columns_as(table: Any, specs: Iterable[Spec]) -> dict[str, Column] | dict[str, Column | DateColumn]:
    """The columns that the specs name, read as in a predict call, but that True is 1 in any number column."""
    table = _as_table(table)
    position = {name: at for at, name in enumerate(column_names(table))}
    columns = {}
    for spec in specs:
        if spec.name not in position:
            raise no_such_column(spec.name, list(position))
        columns[spec.name] = _read(spec, _series(table, position[spec.name]))
    return columns


def plain_rows(table: Any, positions: Sequence[int]) -> list[list[Any]] | None:
    """Returns some columns' cells by row, if all are what JSON could hold, and so read the same in a predict call."""
    is_array = isinstance(table, np.ndarray)
    whole = (
        table.rows() if isinstance(table, pl.DataFrame) else (table if is_array else table.to_numpy(object)).tolist()
    )
    rows = [[row[at] for at in positions] for row in whole]
    if not all(type(cell) in (str, int, float, type(None)) for row in rows for cell in row):
        return None
    # A short float is the number that its digits show, which these cells no longer tell.
    fractional = {
        at for row in rows for at, cell in zip(positions, row, strict=True) if type(cell) is float and cell == cell
    }
    types = [table.dtype] * table.shape[1] if is_array else list(table.dtypes) if fractional else []
    return rows if all(str(types[at]).lower() in ("float64", "object") for at in fractional) else None


def _as_table(table: Any) -> Any:
    if not hasattr(table, "columns") and not isinstance(table, np.ndarray):
        table = np.array(table, object)  # NumPy would make text of the numbers in mixed rows.
    if len(table.shape) != 2:
        raise InputError(f"Expected a table of rows and columns, but got an array of shape {table.shape}.")
    return np.asarray(table) if isinstance(table, np.ndarray) else table


def _series(table: Any, at: int) -> Any:
    if isinstance(table, pl.DataFrame):
        return table.to_series(at)
    return table[:, at] if isinstance(table, np.ndarray) else table.iloc[:, at]


def _learn(name: str, series: Any, dates: bool) -> Column | DateColumn:
    if dates and (clock := _clock(series)) is not None:
        return _learn_dates(name, *clock)
    values = _numbers(series)
    if values is None:
        distinct, positions = _code(name, series)
        if dates and any(isinstance(cell, date) for cell in distinct):
            moments = _read_each(DateSpec(name=name), distinct)[positions]
            return _learn_dates(name, np.floor(moments), np.nan_to_num(moments % 1 / MARK))
        declared = isinstance(series.dtype, pl.Categorical | pl.Enum) or str(series.dtype) == "category"
        if declared or not all(cell is None or _is_number(cell) for cell in distinct):
            cells = _cells(name, distinct, positions)
            return (None if declared else _learn_amounts(name, cells)) or _learn_categories(name, cells, declared)
        values = np.array([np.nan if cell is None else cell for cell in distinct], np.float64)[positions]
    gaps = np.isnan(_finite(name, values))
    known = values[~gaps]
    about = {"min": known.min(), "max": known.max(), "whole": (known == np.floor(known)).all()} if len(known) else {}
    column = ColumnProfile(name=name, type="number", missing=int(gaps.sum()), distinct=0, percent="unseen", **about)
    return NumberColumn(number_spec(column), values)


def _learn_dates(name: str, seconds: Floats, marks: Floats) -> DateColumn:
    gaps = np.isnan(seconds)
    found, counts = np.unique(marks[~gaps].astype(np.int64), return_counts=True)
    zone = commonest_zone(dict(zip(found.tolist(), counts.tolist(), strict=True)))
    spec = DateSpec(name=name, zone=zone, had_missing=bool(gaps.any()))
    return DateColumn(spec, moment(seconds, marks, zone_mark(zone)))


def _learn_amounts(name: str, cells: Cells) -> NumberColumn | None:
    """Returns text as numbers if all of it is, and some has a sign, as `<5` and `90%` do. Plain digits are codes."""
    if not cells.texts.str.contains(f"{BOUNDED}|%|{CURRENCY}").any() or number_share(cells, ()) < 1:
        return None
    notation = settle(name, find_marks(cells.texts), None, None, None)
    spec = NumberSpec(name=name, decimal=notation.decimal, thousands=notation.thousands)
    numbers = read_texts(cells.texts, spec)
    signs, values = Signs.of(cells.texts, numbers), cells.by_row(numbers.values)
    if numbers.refused.any() or signs.bounded == np.count_nonzero(~np.isnan(numbers.values)):
        return None
    if mixture := signs.mixture(name):
        raise InputError(f"{mixture} Convert them to one.")
    known: dict[str, object] = {"percent": "whole" if "%" in signs.units else "unseen", "currency": signs.currency}
    known |= {"bounds": signs.bounded > 0, "had_missing": bool(np.isnan(values).any())}
    return NumberColumn(spec.model_copy(update=known), values)


def _cells(name: str, distinct: Sequence[object], positions: NDArray[Any]) -> Cells:
    codes = (positions.astype(np.intp) % len(distinct)).astype(np.uint32)
    counts = np.bincount(codes, minlength=len(distinct))
    try:
        texts = [cell_text(cell, InputError).strip() if counts[at] else "" for at, cell in enumerate(distinct)]
    except InputError as error:
        raise InputError(f"Column {name!r}: {error}.") from None
    known = pl.Series(texts, dtype=pl.String)
    return Cells(known, known, codes, counts)


def _learn_categories(name: str, cells: Cells, declared: bool) -> CategoryColumn:
    found = find_categories(name, cells, NO_CATEGORY, None)
    return (find_categories(name, cells, NO_CATEGORY, True) if declared and found.merged else found).column


def _read(spec: Spec, series: Any) -> Column | DateColumn:
    if isinstance(spec, DateSpec) and (clock := _clock(series)) is not None:
        return DateColumn(spec, moment(*clock, zone_mark(spec.zone)))
    if isinstance(spec, NumberSpec) and not spec.missing_markers and (values := _numbers(series)) is not None:
        if spec.percent == "whole" and (values % 1 > 0).any() and np.nanmax(np.abs(values)) <= 1:
            raise fractions_for_percentages(spec.name)
        return NumberColumn(spec, _finite(spec.name, values))
    distinct, positions = _code(spec.name, series)
    if isinstance(spec, NumberSpec):  # pandas and NumPy turn one into the other unasked, as when a dummy is filled
        distinct = [int(cell) if isinstance(cell, bool) else cell for cell in distinct]
    values = _read_each(spec, distinct)
    if isinstance(spec, CategorySpec):
        return CategoryColumn(spec, values.astype(np.int32)[positions])
    values = values[positions]
    return NumberColumn(spec, values) if isinstance(spec, NumberSpec) else DateColumn(spec, values)


def _read_each(spec: Spec, cells: Sequence[object]) -> NDArray[Any]:
    try:
        return np.array(list(map(reader(spec), cells)))
    except InputError as error:
        raise InputError(f"Column {spec.name!r}: {error}.") from None


def _clock(series: Any) -> tuple[Floats, Floats] | None:
    """Returns the whole seconds as written, and the marks, of a column whose type is a date's or a timestamp's."""
    in_utc = None
    if isinstance(series, pl.Series):
        if series.dtype not in (pl.Date, pl.Datetime):
            return None
        has_time = isinstance(series.dtype, pl.Datetime)
        if getattr(series.dtype, "time_zone", None):
            series, in_utc = (own.dt.replace_time_zone(None) for own in (series, series.dt.convert_time_zone("UTC")))
    elif getattr(series.dtype, "kind", "O") != "M":
        return None
    else:
        has_time = not str(series.dtype).startswith(("date32", "date64", "datetime64[D]"))
        if getattr(getattr(series.dtype, "pyarrow_dtype", series.dtype), "tz", None):
            series, in_utc = (own.dt.tz_localize(None) for own in (series, series.dt.tz_convert("UTC")))
    seconds = _seconds(series)
    if in_utc is None:
        return seconds, np.full(len(seconds), 0.0 if has_time else NO_TIME)
    return seconds, UTC + np.nan_to_num(seconds - _seconds(in_utc)) // 60


def _seconds(series: Any) -> Floats:
    times = np.asarray(series if isinstance(series, pl.Series | np.ndarray) else series.astype("datetime64[us]"))
    return np.asarray((times.astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _numbers(series: Any) -> Floats | None:
    """The values of a column whose type is a number's."""
    if isinstance(series, pl.Series):
        if not series.dtype.is_numeric():
            return None
        return _widened(series.to_numpy() if series.dtype.is_float() else series.cast(pl.Float64).to_numpy())
    kind = getattr(series.dtype, "kind", "O")
    if kind not in "iuf" and not _are_plain_numbers(series):
        return None
    size = np.dtype(f"f{getattr(series.dtype, 'subtype', series.dtype).itemsize}" if kind == "f" else "f8")
    return _widened(series if isinstance(series, np.ndarray) else series.to_numpy(size, na_value=np.nan))


def _widened(values: NDArray[Any]) -> Floats:
    """A short float is the number that its digits show, as in a file: a plain cast makes 0.4 into 0.4000000059."""
    if values.dtype == np.float32:
        values = pl.Series(values).cast(pl.String).cast(pl.Float64).to_numpy()
    return np.ascontiguousarray(values.astype(str) if values.dtype == np.float16 else values, np.float64)


def _are_plain_numbers(series: Any) -> bool:
    """The usual object column of a mixed NumPy array, which is quicker to convert than to code."""
    if not isinstance(series, np.ndarray) or not len(series) or type(series[0]) not in (int, float):
        return False
    return set(map(type, series.tolist())) <= {int, float}


def _code(name: str, series: Any) -> _Coded:
    if series.dtype.is_temporal() if isinstance(series, pl.Series) else getattr(series.dtype, "kind", "O") in "mM":
        raise InputError(
            f"Column {name!r} holds dates or times. Leave it out, or turn it into a number, such as an age."
        )
    try:
        if isinstance(series, pl.Series):
            return _code_polars(series)
        if not isinstance(series, np.ndarray):
            positions, distinct = series.factorize()
            return [*map(_plain, _listed(np.asarray(distinct))), None], positions
        cells = _listed(series)
        position = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        return [*map(_plain, position), None], np.fromiter(map(position.__getitem__, cells), np.int64, len(cells))
    except TypeError:
        raise InputError(f"Column {name!r} holds lists or other objects, not text, numbers or booleans.") from None


def _code_polars(series: pl.Series) -> _Coded:
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise TypeError
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        distinct, positions = np.unique(series.drop_nulls().to_numpy(), return_inverse=True)
        every = np.full(len(series), -1)
        every[series.is_not_null().to_numpy()] = positions
        return [*_listed(distinct), None], every
    cells = Cells.of(series.cast(pl.String).cast(coded_type()))
    assert cells.codes is not None
    return [*cells.raw.to_list(), None], cells.codes


def _listed(cells: NDArray[Any]) -> list[Any]:
    return list((_widened(cells) if cells.dtype.kind == "f" else cells).tolist())


def _plain(cell: object) -> object:
    if isinstance(cell, np.generic):
        cell = float(str(cell)) if isinstance(cell, np.floating) else cell.item()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if type(cell).__name__ == "Interval":  # a band from `pandas.cut`
        return str(cell)
    return None if type(cell).__name__ in ("NAType", "NaTType") else cell


def _is_number(cell: object) -> bool:
    return (isinstance(cell, Real) and not isinstance(cell, bool)) or type(cell).__name__ == "Decimal"


def _finite(name: str, values: Floats) -> Floats:
    if (infinite := np.isinf(values)).any():
        row = int(infinite.argmax())
        raise InputError(f"Column {name!r} holds infinity at position {row}. Use NaN for a missing value.")
    return values
