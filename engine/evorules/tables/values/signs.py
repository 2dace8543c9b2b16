"""What the signs around a column's numbers say: a percentage, a currency, or a bound."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evorules.tables.values.numeric import Numbers
from evorules.tables.values.scalars import CURRENCIES, CURRENCY

BOUNDED = "^[<>\u2264\u2265\uff1c\uff1e]"
"""Starts a number such as `<5`."""


@dataclass(frozen=True)
class Signs:
    """`units` has one sign for each unit, and `no sign` for plain numbers that may be fractions beside percentages."""

    units: tuple[str, ...] = ()
    bounded: int = 0
    """How many of the texts are bounds."""

    @classmethod
    def of(cls, texts: pl.Series, numbers: Numbers) -> "Signs":
        if not len(numbers.dressed):
            return cls()
        dressed = texts.gather(numbers.dressed)
        signs = dressed.str.extract(f"([%\uff05]|{CURRENCY})").replace("\uff05", "%")
        units = {CURRENCIES.get(sign): sign for sign in signs.drop_nulls().unique().sort(descending=True)}
        found = sorted(units.values())
        if "%" in found:
            plain = np.abs(np.delete(numbers.values, numbers.dressed[signs.is_not_null().to_numpy()]))
            found += ["no sign"] * bool(((plain > 0) & (plain <= 1)).any())
        return cls(tuple(found), int(dressed.str.contains(BOUNDED).sum()))

    @property
    def currency(self) -> str | None:
        return self.units[0] if len(self.units) == 1 and self.units[0] in CURRENCIES else None

    def mixture(self, name: str) -> str | None:
        """Returns the sentence that says so, if the numbers are in several units."""
        said = f"The numbers in {name!r} are in different units ({', '.join(self.units)}), so they cannot be compared."
        return said if len(self.units) > 1 else None
