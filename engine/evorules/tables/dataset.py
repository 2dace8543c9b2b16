"""A file's rows once they are read: as cells, as typed columns, or by a model's specs."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from evorules.arrays import Floats, Indices
from evorules.errors import InputError
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.tables.values.categories import find_categories, read_categories
from evorules.tables.values.cells import Cells
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, NumberColumn, NumberSpec
from evorules.tables.values.dates import read_dates
from evorules.tables.values.numeric import read_texts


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

    def read_as(self, spec: NumberSpec | CategorySpec) -> tuple[Column, dict[int, str]]:
        """The column as a model reads it, and why cells could not be read, by position; those are missing in it.

        This file need not be written like the one that the model was trained on. Its decimal mark holds where it
        shows one, and its markers for missing values count too, unless the model knows one as a value.
        """
        column = self.profile.column(spec.name)
        cells = self._columns[spec.name]
        if isinstance(spec, CategorySpec):
            markers = (*spec.missing_markers, *self._markers(column))
            codes = read_categories(cells, spec.model_copy(update={"missing_markers": markers})).codes
            return CategoryColumn(spec, codes), {}
        values, refused, _ = read_texts(cells.texts, self._in_this_file(spec, column))
        rows = np.flatnonzero(cells.by_row(refused))
        texts = cells.texts.gather(rows if cells.codes is None else cells.codes[rows]).to_list()
        errors = {
            row: f"column {spec.name!r}: {text[:100]!r} is not a number"
            for row, text in zip(rows.tolist(), texts, strict=True)
        }
        return NumberColumn(spec, cells.by_row(values)), errors

    def _in_this_file(self, spec: NumberSpec, column: ColumnProfile) -> NumberSpec:
        decimal, thousands = spec.decimal, spec.thousands
        if column.decimal:
            if not column.decimal_guessed or (decimal, thousands) == (".", None):
                decimal, thousands = column.decimal, column.thousands
        elif self.profile.reading.decimal not in (None, decimal):
            decimal = self.profile.reading.decimal or "."
            thousands = "." if decimal == "," else None
        markers = (*spec.missing_markers, *(self._options.missing or ()))
        return NumberSpec(name=spec.name, decimal=decimal, thousands=thousands, missing_markers=markers)

    def _markers(self, column: ColumnProfile) -> tuple[str, ...]:
        if column.type in ("number", "date"):
            return tuple(dict.fromkeys((*column.missing_markers, *(self._options.missing or ("?",)))))
        return self.profile.reading.missing


class Dataset(Rows):
    """All of a file's rows. Each method raises an InputError for a name that is no column."""

    def column(self, name: str) -> Column:
        """Numbers for a number column, in which a cell that is none is missing. Categories for every other type."""
        column = self.profile.column(name)
        if column.type != "number":
            return self.labels(name)
        spec = NumberSpec(
            name=name,
            decimal=column.decimal or ".",
            thousands=column.thousands,
            missing_markers=self._options.missing or (),
            had_missing=column.missing > 0,
        )
        cells = self._columns[name]
        return NumberColumn(spec, cells.by_row(read_texts(cells.texts, spec).values))

    def labels(self, name: str) -> CategoryColumn:
        """Any column as categories, spelled as in the file: `07` and `7` are two, but `7` and `7.0` are one."""
        markers = self._markers(self.profile.column(name))
        return find_categories(name, self._columns[name], markers, self._options.case_sensitive).column

    def times(self, name: str) -> Floats:
        """Numbers that rise with time, NaN where missing. An InputError says why a column cannot give them."""
        if fault := self.profile.column(name).time_fault:
            raise InputError(fault)
        if self.profile.column(name).type == "date":
            cells = self._columns[name]
            return cells.by_row(read_dates(name, cells, self._options.types.get(name)).seconds)
        column = self.column(name)
        assert isinstance(column, NumberColumn)
        return column.values
