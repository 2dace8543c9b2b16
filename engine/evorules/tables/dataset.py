"""A file's rows once they are read: as cells, as typed columns, or by a model's specs."""

from collections.abc import Mapping
from functools import cached_property
from typing import overload

import numpy as np
import polars as pl

from evorules.arrays import Flags, Floats, Indices
from evorules.errors import InputError
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.tables.specs import date_spec, markers_of, number_spec, unknown_scale
from evorules.tables.values.categories import find_categories, read_categories
from evorules.tables.values.cells import Cells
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
from evorules.tables.values.dates import Dates, counted_dates, find_dates, given_order, read_date_texts
from evorules.tables.values.numeric import read_texts
from evorules.tables.values.readers import reader
from evorules.tables.values.scalars import LAST_YEAR, MARK, NO_TIME, moment, shifted, zone_mark
from evorules.tables.values.signs import BOUNDED


class Rows:
    """Some or all of a file's rows. `profile` is the whole file's, and `row_numbers` are as an editor shows them."""

    def __init__(
        self, columns: Mapping[str, Cells], row_numbers: Indices, profile: Profile, options: ReadOptions
    ) -> None:
        self._columns = columns
        self._options = options
        self.row_numbers = row_numbers
        self.profile = profile

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The cells as the file has them, all as text; an empty one is null."""
        return pl.DataFrame({name: cells.series() for name, cells in self._columns.items()})

    @overload
    def read_as(self, spec: NumberSpec | CategorySpec) -> tuple[Column, dict[int, str]]: ...
    @overload
    def read_as(self, spec: Spec) -> tuple[Column | DateColumn, dict[int, str]]: ...
    def read_as(self, spec: Spec) -> tuple[Column | DateColumn, dict[int, str]]:
        """The column as a model reads it, and why cells could not be read, by position; those are missing in it.

        This file need not be written like the one that the model was trained on. Its decimal mark and its order
        of day and month hold where it shows them, and its markers for missing values count too, unless the model knows
        one as a value.
        """
        column = self.profile.column(spec.name)
        cells = self._columns[spec.name]
        if isinstance(spec, CategorySpec):
            markers = (*spec.missing_markers, *self._markers(column))
            codes = read_categories(cells, spec.model_copy(update={"missing_markers": markers})).codes
            return CategoryColumn(spec, codes), {}
        if isinstance(spec, NumberSpec):
            numbers = self._in_this_file(spec, column)
            values, refused, _ = read_texts(cells.texts, numbers)
            if column.percent == "fraction" and spec.percent == "whole":
                values = np.array([shifted(value, 2) for value in values.tolist()])
            return NumberColumn(spec, cells.by_row(values)), _faults(numbers, cells, refused)
        order = column.date_order or given_order(self._options.types.get(spec.name)) or spec.order
        markers = (*spec.missing_markers, *self._markers(column))
        last_year = spec.last_year if column.last_year == LAST_YEAR else column.last_year
        unit = column.date_unit or spec.unit
        own = {"order": order, "unit": unit, "last_year": last_year, "missing_markers": markers}
        dates = spec.model_copy(update=own)
        moments = self._moments(dates, column)
        refused = np.isinf(moments)
        return DateColumn(spec, cells.by_row(np.where(refused, np.nan, moments))), _faults(dates, cells, refused)

    def _moments(self, spec: DateSpec, column: ColumnProfile) -> Floats:
        """Returns those of the column's texts, and infinity for one that is no date."""
        moments = read_date_texts(self._columns[spec.name].texts, spec)
        # A workbook's reader gives midnight as a bare date. Its times have no zone, so a column with one is text.
        if column.has_times and not column.date_zone and self.profile.reading.format == "xlsx":
            is_midnight = moments - np.floor(moments.clip(max=1e18)) == NO_TIME * MARK
            moments[is_midnight] = moment(np.floor(moments[is_midnight]), 0, zone_mark(spec.zone))
        return moments

    def _in_this_file(self, spec: NumberSpec, column: ColumnProfile) -> NumberSpec:
        decimal, thousands = spec.decimal, spec.thousands
        if column.decimal:
            if not column.decimal_guessed or (decimal, thousands) == (".", None):
                decimal, thousands = column.decimal, column.thousands
        elif self.profile.reading.decimal not in (None, decimal):
            decimal = self.profile.reading.decimal or "."
            thousands = "." if decimal == "," else None
        markers = (*spec.missing_markers, *(self._options.missing or ()))
        if column.percent == "fraction" and spec.percent == "unseen":
            raise unknown_scale(spec.name)
        percent = "fraction" if column.percent == "fraction" else spec.percent
        update = {"decimal": decimal, "thousands": thousands, "percent": percent, "missing_markers": markers}
        return spec.model_copy(update=update)

    def _markers(self, column: ColumnProfile) -> tuple[str, ...]:
        return markers_of(column, self.profile.reading.missing, self._options)


class Dataset(Rows):
    """All of a file's rows. Each method raises an InputError for a name that is no column."""

    def column(self, name: str) -> Column:
        """Numbers for a number column, in which a cell that is none is missing. Categories for every other type."""
        column = self.profile.column(name)
        if column.type != "number":
            return self.labels(name)
        spec, cells = number_spec(column, self._options), self._columns[name]
        values = read_texts(cells.texts, spec).values
        if column.bounds is None and column.missing:
            values[cells.texts.str.contains(BOUNDED).to_numpy()] = np.nan
        return NumberColumn(spec, cells.by_row(values))

    def labels(self, name: str) -> CategoryColumn:
        """Returns any column as categories, spelled as in the file: `07` and `7` are two, but `7` and `7.0` are one."""
        column = self.profile.column(name)
        case_sensitive = column.case_sensitive or self._options.case_sensitive
        return find_categories(name, self._columns[name], self._markers(column), case_sensitive).column

    def dates(self, name: str) -> DateColumn | None:
        """Returns a column as dates, or None if it is no date column or its order of day and month cannot be told."""
        column, cells = self.profile.column(name), self._columns[name]
        if column.type != "date" or column.date_fault:
            return None
        found = self._instants(column)
        if not found.settled:
            return None
        spec = date_spec(column.model_copy(update={"date_order": found.order}), self._options)
        moments = self._moments(spec, column)
        return DateColumn(spec, cells.by_row(np.where(np.isinf(moments), np.nan, moments)))

    def times(self, name: str) -> Floats:
        """Numbers that rise with time, NaN where missing. An InputError says why a column cannot give them."""
        if fault := self.profile.column(name).time_fault:
            raise fault
        if self.profile.column(name).type == "date":
            return self._columns[name].by_row(self._instants(self.profile.column(name)).instants)
        column = self.column(name)
        assert isinstance(column, NumberColumn)
        return column.values

    def _instants(self, column: ColumnProfile) -> Dates:
        cells = self._columns[column.name]
        if column.date_unit:
            return counted_dates(cells, column.date_unit)
        return find_dates(column.name, cells, self._options.types.get(column.name), column.last_year)


def _faults(spec: NumberSpec | DateSpec, cells: Cells, refused: Flags) -> dict[int, str]:
    """The reader's own words for each row whose text it refuses."""
    rows = np.flatnonzero(cells.by_row(refused))
    texts = cells.texts.gather(rows if cells.codes is None else cells.codes[rows]).to_list()
    read, words = reader(spec), {}
    for text in set(texts):
        try:
            read(text)
        except InputError as error:
            words[text] = f"column {spec.name!r}: {error}"
    return {row: words[text] for row, text in zip(rows.tolist(), texts, strict=True)}
