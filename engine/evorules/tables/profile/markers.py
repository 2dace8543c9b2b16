"""Tells where a text such as `NA` stands for a missing category, and where it is one, as North America is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from evorules.arrays import Flags, Indices
from evorules.tables.formats.source import QUOTABLE, Source
from evorules.tables.profile.schema import ColumnProfile
from evorules.tables.values.cells import Cells

NULL_WORDS = re.compile(r"#?N/?A|#?n/a|NULL|\(?null\)?|\\N|NaN|nan|NaT|<NA>|#NV")
"""Markers that are missing among categories if the number columns use them. `-` and `None` are often true values."""

_CODE = re.compile("[A-Z]{2,5}")
_LIKE_NA = re.compile("(?!NO|OK)[A-Z]{2}|AMER|APAC|EMEA|LATAM")  # GOOD and BAD, or YES and NO, are no such codes


@dataclass(frozen=True)
class Markers:
    """`texts` are missing among the file's categories. `bare` are those that a number column has without quotes."""

    texts: tuple[str, ...]
    bare: frozenset[str] = frozenset()

    @classmethod
    def shown_by(cls, numbers: Iterable[ColumnProfile], source: Source) -> "Markers":
        uses = [(marker, column.name) for column in numbers for marker in column.missing_markers]
        words = sorted({marker for marker, _ in uses if NULL_WORDS.fullmatch(marker)})
        return cls(("?", *words), frozenset(marker for marker, name in uses if name not in source.quoted))

    def values_in(self, name: str, cells: Cells, source: Source, quotes_keep: bool) -> tuple[str, ...]:
        """Returns those of the usual markers for missing that are real values in this column, as the region `NA` is."""
        found = cells.distinct(cells.among(self.texts[1:])) if self.texts[1:] else ()
        if not found or name in source.categories:
            return found
        if name in source.quoted:
            if kept := tuple(text for text in found if text in QUOTABLE and (quotes_keep or text in self.bare)):
                return kept
        elif source.quotes_texts:
            return ()
        others = [text for text, _ in cells.sample(300) if text not in self.texts]
        codes = sum(bool(_CODE.fullmatch(text)) for text in others) >= 0.9 * len(others)
        return ("NA",) if "NA" in found and codes and any(map(_LIKE_NA.fullmatch, others)) else ()


def bare_rows(cells: Cells, row_numbers: Indices, quoted: list[Indices]) -> Flags:
    """The rows that hold one of QUOTABLE without quotes. `quoted` has the numbers of those that have them."""
    bare = cells.by_row(cells.among(QUOTABLE)).copy()
    near = [rows for rows in quoted if rows[-1] >= row_numbers[0]]
    bare[bare] = ~np.isin(row_numbers[bare], np.concatenate(near or [row_numbers[:0]]))
    return bare


def emptied(cells: Cells, rows: Flags) -> Cells:
    blanked = Cells.of(cells.series().set(pl.Series(rows), None))
    return blanked if cells.codes is None else blanked.coded()
