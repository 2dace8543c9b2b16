"""Typed columns, and the specs that say how their cells are read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.tables.values.scalars import CURRENCIES, LAST_YEAR

MISSING = -1
"""The code of a missing category."""
UNLISTED = -2
"""The code of a category that is not among a spec's `values`."""

Percent = Literal["whole", "fraction", "unseen"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DateUnit = Literal["excel", "seconds", "milliseconds", "microseconds", "nanoseconds"]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


def _known_currency(sign: str) -> str:
    if sign not in CURRENCIES:
        raise ValueError(f"must be one of {', '.join(CURRENCIES)}")
    return sign


class _Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)


class NumberSpec(_Spec):
    """How a number column is read. `thousands` is set where `1.234` or `1,234` stood for 1234 in training.

    `percent` says what `12%` is: 12 (`whole`, and where it is not known), 0.12 (`fraction`, as in a workbook), or an
    error, since training had none to tell the scale by (`unseen`). A `binary` column takes true for 1, false for 0.
    An amount in another `currency` is an error. `bounds` says that training had numbers such as `<5`.

    Rules read a missing value as `fill`, where there is one. `range` has the lowest and the highest training value.
    """

    type: Literal["number"] = "number"
    decimal: Literal[".", ","] = "."
    thousands: Literal[".", ","] | None = None
    percent: Percent | None = None
    binary: bool = False
    currency: Annotated[str, AfterValidator(_known_currency)] | None = None
    bounds: bool = False
    missing_markers: tuple[str, ...] = ()
    had_missing: bool = True
    fill: Number | None = None
    range: tuple[Number, Number] | None = None


class CategorySpec(_Spec):
    """How a category column is read. `spellings` maps other spellings seen in training to their value.

    Rules read a missing value as `fill`, where there is one. It is one of the `values`.
    """

    type: Literal["category"] = "category"
    values: tuple[str, ...]
    spellings: dict[str, str] = {}
    case_sensitive: bool = False
    missing_markers: tuple[str, ...] = ()
    had_missing: bool = True
    fill: str | None = None


class DateSpec(_Spec):
    """How a date column is read. Without an `order` of day, month and year, a date must show it, as 2024-01-31 does.

    A time with another zone is moved to the `zone`. A number is a count of the `unit`. A year of two digits is the
    latest that ends in them, up to `last_year`.
    """

    type: Literal["date"] = "date"
    order: DateOrder | None = None
    zone: str | None = Field(default=None, pattern="^[-+]([01][0-9]|2[0-3]):[0-5][0-9]$")
    unit: DateUnit | None = None
    last_year: int = Field(default=LAST_YEAR, ge=1900, le=2200)
    missing_markers: tuple[str, ...] = ()
    had_missing: bool = True


Spec = NumberSpec | CategorySpec | DateSpec


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """`values` are finite, or NaN where missing."""

    spec: NumberSpec
    values: Floats

    def take(self, rows: Indices) -> "NumberColumn":
        return NumberColumn(self.spec, self.values[rows])

    def missing(self) -> Flags:
        return np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class CategoryColumn:
    """`codes` index `spec.values`, or are MISSING or UNLISTED."""

    spec: CategorySpec
    codes: Codes

    @cached_property
    def positions(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.spec.values)}

    def take(self, rows: Indices) -> "CategoryColumn":
        return CategoryColumn(self.spec, self.codes[rows])

    def missing(self) -> Flags:
        return np.equal(self.codes, MISSING)


@dataclass(frozen=True, eq=False)
class DateColumn:
    """`moments` are as `scalars.moment` gives them, and NaN where missing."""

    spec: DateSpec
    moments: Floats

    @property
    def seconds(self) -> Floats:
        """The whole seconds since 1970 on the spec's clock."""
        return np.floor(self.moments)

    def take(self, rows: Indices) -> "DateColumn":
        return DateColumn(self.spec, self.moments[rows])

    def missing(self) -> Flags:
        return np.isnan(self.moments)


Column = NumberColumn | CategoryColumn
"""What a method can bin. A date reaches it only through a feature."""
