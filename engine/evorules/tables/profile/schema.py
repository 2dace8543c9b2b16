"""What is known of a dataset without its rows. Requests are checked against this alone."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal

from pydantic import BaseModel, ConfigDict

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.labels import listed
from evorules.tables.options import ReadOptions
from evorules.tables.values.columns import DateOrder, DateUnit, Percent
from evorules.tables.values.scalars import LAST_YEAR
from evorules.warnings import DataWarning

MAX_LISTED_LABELS = 250

ColumnType = Literal["number", "category", "date", "text"]
LeftOut = Literal["identifier", "group", "date", "text", "empty", "logged"]
"""Why a column is not trained on by default. `group` is an identifier that repeats, and `logged` a decision's time."""
Format = Literal["csv", "xlsx", "parquet", "arff", "json", "jsonl"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class ValueCount(_Frozen):
    value: str
    count: int


class ColumnProfile(_Frozen):
    """One column. `missing` counts rows, and `distinct` the values that are not missing."""

    name: str
    type: ColumnType
    missing: int
    distinct: int
    left_out: LeftOut | None = None
    min: float | None = None
    """With `max`, the range of a number column."""
    max: float | None = None
    median: float | None = None
    """The lower one of a number column. None for a dataset that was stored before this was noted."""
    whole: bool | None = None
    """Whether all of a number column's values are whole."""
    earliest: str | None = None
    """With `latest`, the range of a date column, as its cells spell it."""
    latest: str | None = None
    commonest: tuple[ValueCount, ...] = ()
    labels: dict[str, int] | None = None
    """The rows of each label that the column would have as a target, commonest first. None if they are too many."""
    missing_markers: tuple[str, ...] = ()
    """The texts in this column that were read as missing."""
    kept_markers: tuple[str, ...] = ()
    """Those of the file's markers that are values in this column, such as the region `NA`."""
    quotes_keep: bool = False
    """Whether a marker such as `NA` comes both in quotes, as a value, and bare, as missing."""
    case_sensitive: bool = False
    """Whether the file declares values that differ only in letter case or the like."""
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ","] | None = None
    decimal_guessed: bool = False
    """Whether neither the file nor the `decimal` field settles the decimal mark."""
    percent: Percent | None = None
    """What 12% is in a number column, as in its spec. None for a dataset that was stored before this was noted."""
    currency: str | None = None
    """The one sign that a number column's amounts have."""
    bounds: bool | None = None
    """Whether it has numbers such as `<5`. None for a dataset that was stored when those were read as missing."""
    date_zone: str | None = None
    """The zone that most of a date column's times have."""
    date_unit: DateUnit | None = None
    """What a date column counts, if it holds numbers."""
    has_times: bool = False
    """Whether most of a date column's cells have a time of day."""
    last_year: int = LAST_YEAR
    """The latest that a year of two digits is in a date column."""
    date_order: DateOrder | None = None
    """The order of day, month and year, where a date column shows one or `types` gives it."""
    date_fault: str | None = None
    """Why a date column's order of time is not known."""

    @property
    def time_fault(self) -> InputError | None:
        """Why the column cannot put the rows in order of time, if it cannot."""
        if self.type in ("number", "date"):
            remedies = order_remedies(self.name) if self.distinct and not self.date_order else ()
            return InputError(self.date_fault, *remedies) if self.date_fault else None
        remedy = Remedy("If it holds dates", "types", "date", self.name)
        return InputError(f"{self.name!r} holds neither dates nor numbers.", remedy)


class Reading(_Frozen):
    """How the file was read. A field is None where the format has no such thing."""

    format: Format
    compression: Literal["gzip", "zip"] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    """What is missing among categories and labels, beside an empty cell."""
    empty_rows: int = 0
    """Rows without a value, which were skipped."""
    empty_columns: int = 0
    """Columns with neither a name nor a value, which were skipped."""

    def guesses(self, given: ReadOptions) -> dict[str, str | int]:
        """The options that, beside those given, split the file into the same cells with nothing left to guess."""
        settled = self.model_dump(include={"encoding", "delimiter", "quote", "header_row", "sheet"}, exclude_none=True)
        return {name: value for name, value in settled.items() if getattr(given, name) is None}


class Schema(_Frozen):
    """What is known of a table's columns without its rows. A training request is resolved against it."""

    rows: int
    columns: tuple[ColumnProfile, ...]

    def column(self, name: str) -> ColumnProfile:
        """Raises an InputError that suggests a name if there is no such column."""
        for column in self.columns:
            if column.name == name:
                return column
        raise no_such_column(name, [column.name for column in self.columns])


class Profile(Schema):
    """`preview` has the first rows' cells, in the order of `columns`, with long ones cut short."""

    warnings: tuple[DataWarning, ...] = ()
    reading: Reading
    preview: tuple[tuple[str | None, ...], ...] = ()


def order_remedies(name: str) -> tuple[Remedy, ...]:
    """Returns the ways to say which part comes first, for dates that do not show it."""
    firsts = {"day": "date_dmy", "month": "date_mdy", "year": "date_ymd"}
    return tuple(Remedy(f"If the {part} comes first", "types", kind, name) for part, kind in firsts.items())


def closest_name(name: str, names: list[str]) -> str | None:
    by_lower = {other.lower(): other for other in names}
    close = get_close_matches(name.lower()[:200], by_lower, n=1)
    return by_lower[close[0]] if close else None


def no_such_column(name: str, names: list[str]) -> InputError:
    if close := closest_name(name, names):
        return InputError(f"The table has no column {name!r}. Did you mean {close!r}?")
    listed = ", ".join(map(repr, names[:20])) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
    return InputError(f"The table has no column {name!r}. It has {listed}.")


def value_hint(unknown: str, values: Sequence[str]) -> str:
    """Returns a sentence that suggests the value which was meant, or else lists some that the column has."""
    close = closest_name(unknown, list(values[:1000]))
    return f"Did you mean {close!r}?" if close else f"It has {listed(values)}."
