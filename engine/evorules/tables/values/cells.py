"""A column's cells as text. A text that repeats is held, and so is read, only once."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evorules.arrays import Flags, Indices

_Item = TypeVar("_Item", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `texts[codes[i]]`, or `texts[i]` where there are no codes. `counts` has each text's rows.

    `texts` are trimmed and never null, and may repeat. `raw` has them as they came.
    """

    raw: pl.Series
    texts: pl.Series
    codes: NDArray[np.unsignedinteger[Any]] | None
    counts: Indices

    @classmethod
    def of(cls, series: pl.Series, trimmed: bool = False) -> "Cells":
        """Returns the cells of a String or Categorical series. `trimmed` says that none has white space around it."""
        series = series.alias("text")  # Polars takes some names for patterns, and has uses of its own for others.
        if not isinstance(series.dtype, pl.Categorical):
            return cls(
                series,
                series.fill_null("") if trimmed else _trimmed(series),
                None,
                np.broadcast_to(np.int64(1), len(series)),
            )
        known, physical = distinct_texts(series)
        counts = np.bincount(physical, minlength=len(known) + 1)
        used = np.flatnonzero(counts)
        raw = known.extend_constant(None, 1).gather(used)
        codes = (np.cumsum(counts > 0) - 1).astype(np.min_scalar_type(len(used)))
        return cls(raw, _trimmed(raw), codes.take(physical), counts[used])

    def __len__(self) -> int:
        return len(self.texts if self.codes is None else self.codes)

    def coded(self) -> "Cells":
        """The same cells, with each raw text held once."""
        return self if self.codes is not None else Cells.of(self.raw.cast(coded_type()))

    def by_row(self, by_text: NDArray[_Item]) -> NDArray[_Item]:
        return by_text if self.codes is None else by_text.take(self.codes)

    def series(self, rows: int | None = None) -> pl.Series:
        """The first rows' cells as they came, or all of them."""
        return self.raw[:rows] if self.codes is None else self.raw.gather(self.codes[:rows])

    def among(self, texts: tuple[str, ...]) -> Flags:
        return self.texts.is_in(texts).to_numpy()

    def distinct(self, which: Flags) -> tuple[str, ...]:
        """The flagged texts that are not empty, each once, in order."""
        return tuple(filter(None, self.texts.filter(which).unique().sort().to_list())) if which.any() else ()

    def sample(self, size: int) -> list[tuple[str, int]]:
        """Texts that are not empty, with their rows: the commonest, or some from all over the column."""
        if self.codes is not None:
            commonest = np.argsort(-self.counts, kind="stable")
            if len(commonest) > size:  # Ties are settled by the text, since threads hand out the codes.
                ranked = pl.DataFrame({"text": self.texts, "rows": self.counts})
                return [row for row in ranked.top_k(size, by=["rows", "text"]).rows() if row[0]]
            return [row for row in zip(self.texts.to_list(), self.counts.tolist(), strict=True) if row[0]]
        texts = self.texts.filter(self.texts != "") if self.raw.has_nulls() else self.texts
        return [(text, 1) for text in texts.gather_every(len(texts) // size + 1).to_list() if text]

    def cite(self, which: Flags, row_numbers: Indices, most: int = 5) -> str:
        """The first cells whose text is flagged, as in `'twelve' in row 7, 'x' in row 9 and 3 more`."""
        rows = np.flatnonzero(self.by_row(which))
        texts = self.texts.gather(rows[:most] if self.codes is None else self.codes[rows[:most]]).to_list()
        cited = ", ".join(f"{text[:60]!r} in row {row_numbers[row]}" for text, row in zip(texts, rows, strict=False))
        return cited + (f" and {len(rows) - most:,} more" if len(rows) > most else "")


def coded_type() -> pl.Categorical:
    """Returns a Categorical type with categories of its own, as polars' shared ones would hold every column's texts."""
    return pl.Categorical(pl.Categories.random())


def distinct_texts(coded: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    """The categories of a Categorical series, and each cell's position among them. A null's is past their end."""
    assert isinstance(coded.dtype, pl.Categorical)
    known = coded.dtype.categories.to_series().alias("text")
    physical = coded.to_physical()
    return known, (physical.fill_null(len(known)) if physical.has_nulls() else physical).to_numpy().astype(np.intp)


def column_threads() -> ThreadPoolExecutor:
    """Polars and NumPy work without the GIL. Each thread holds a few arrays as long as a column, so they are few."""
    return ThreadPoolExecutor(min(4, pl.thread_pool_size()))


def _trimmed(raw: pl.Series) -> pl.Series:
    texts = raw.str.strip_chars()
    if texts.str.len_bytes().sum() == raw.str.len_bytes().sum():
        texts = raw  # which saves a copy
    return texts.fill_null("") if texts.has_nulls() else texts
