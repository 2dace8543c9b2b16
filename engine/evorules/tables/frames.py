"""Typed columns from pandas and polars frames and NumPy arrays. Types are taken as they are, not guessed from text."""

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
from evorules.tables.specs import NO_CATEGORY, number_spec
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
from evorules.tables.values.readers import reader
from evorules.tables.values.scalars import cell_text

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
    """Numbers stay numbers. Text, booleans and categoricals are categories, whose spellings are merged as a file's
    are; a categorical's values stay apart.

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
    if dates and (seconds := _seconds(series)) is not None:
        return DateColumn(DateSpec(name=name, had_missing=bool(np.isnan(seconds).any())), seconds)
    values = _numbers(series)
    if values is None:
        distinct, positions = _code(name, series)
        if dates and any(isinstance(cell, date) for cell in distinct):
            return _read(DateSpec(name=name, had_missing=bool((positions < 0).any())), series)
        declared = isinstance(series.dtype, pl.Categorical | pl.Enum) or str(series.dtype) == "category"
        if declared or not all(cell is None or _is_number(cell) for cell in distinct):
            return _learn_categories(name, distinct, positions, declared)
        values = np.array([np.nan if cell is None else cell for cell in distinct], np.float64)[positions]
    gaps = np.isnan(_finite(name, values))
    known = values[~gaps]
    about = {"min": known.min(), "max": known.max(), "whole": (known == np.floor(known)).all()} if len(known) else {}
    column = ColumnProfile(name=name, type="number", missing=int(gaps.sum()), distinct=0, percent="unseen", **about)
    return NumberColumn(number_spec(column), values)


def _learn_categories(name: str, distinct: Sequence[object], positions: NDArray[Any], declared: bool) -> CategoryColumn:
    codes = (positions.astype(np.intp) % len(distinct)).astype(np.uint32)
    counts = np.bincount(codes, minlength=len(distinct))
    try:
        texts = [cell_text(cell, InputError).strip() if counts[at] else "" for at, cell in enumerate(distinct)]
    except InputError as error:
        raise InputError(f"Column {name!r}: {error}.") from None
    known = pl.Series(texts, dtype=pl.String)
    cells = Cells(known, known, codes, counts)
    found = find_categories(name, cells, NO_CATEGORY, None)
    return (find_categories(name, cells, NO_CATEGORY, True) if declared and found.merged else found).column


def _read(spec: Spec, series: Any) -> Column | DateColumn:
    if isinstance(spec, DateSpec) and (seconds := _seconds(series)) is not None:
        return DateColumn(spec, seconds)
    if isinstance(spec, NumberSpec) and not spec.missing_markers and (values := _numbers(series)) is not None:
        return NumberColumn(spec, _finite(spec.name, values))
    distinct, positions = _code(spec.name, series)
    if isinstance(spec, NumberSpec):  # pandas and NumPy turn one into the other unasked, as when a dummy is filled
        distinct = [int(cell) if isinstance(cell, bool) else cell for cell in distinct]
    try:
        values = np.array(list(map(reader(spec), distinct)))
    except InputError as error:
        raise InputError(f"Column {spec.name!r}: {error}.") from None
    if isinstance(spec, CategorySpec):
        return CategoryColumn(spec, values.astype(np.int32)[positions])
    values = values[positions]
    return NumberColumn(spec, values) if isinstance(spec, NumberSpec) else DateColumn(spec, values)


def _seconds(series: Any) -> Floats | None:
    """The whole seconds, in its own zone, of a column whose type is a date's or a timestamp's."""
    if isinstance(series, pl.Series):
        if series.dtype not in (pl.Date, pl.Datetime):
            return None
        series = series.dt.replace_time_zone(None) if series.dtype == pl.Datetime else series
    elif getattr(series.dtype, "kind", "O") != "M":
        return None
    elif not isinstance(series, np.ndarray):
        zoned = getattr(getattr(series.dtype, "pyarrow_dtype", series.dtype), "tz", None)
        series = (series.dt.tz_localize(None) if zoned else series).astype("datetime64[us]")
    return np.asarray((np.asarray(series).astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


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
