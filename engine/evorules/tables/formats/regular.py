"""The quick way through CSV, for lines in which quotes stand only around cells and each row has all its cells.

Polars pads short rows and takes some stray quotes without a word, so both are ruled out around it.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evorules.arrays import Flags, Indices

_NEWLINE, _SPACE = ord("\n"), ord(" ")


class Regular(NamedTuple):
    cells: pl.DataFrame
    starts: Indices
    """Each row's first line, from 0."""
    lines: int
    trimmed: bool


def read_regular(stretch: str, delimiter: str, quote: str, width: int) -> Regular | None:
    """Reads a stretch of text, which ends with a newline, with polars. Returns None if its rows are not regular."""
    # With a header of ours, polars cannot take the first cell for a compressed stream or a byte order mark.
    header = delimiter.join(f"c{at}" for at in range(width)) + "\n"
    data = (header + stretch).encode()
    chars = np.frombuffer(data, np.int8, offset=len(header))
    delimiters, newlines = chars == ord(delimiter), chars == _NEWLINE
    lines = int(np.count_nonzero(newlines))
    starts = np.arange(lines)
    quotes = np.flatnonzero(chars == ord(quote)) if quote != "none" and quote in stretch else starts[:0]
    if len(quotes):
        if len(quotes) % 2 or not _are_edges(chars, quotes[::2] - 1, quotes[1::2] + 1, delimiter + quote).all():
            return None
        outside = np.searchsorted(quotes, np.flatnonzero(newlines)) % 2 == 0
        starts = np.concatenate([[0], np.flatnonzero(outside)[:-1] + 1])
    needed, found = len(starts) * (width - 1), np.count_nonzero(delimiters)
    if found < needed:
        return None
    try:
        cells = pl.read_csv(data, separator=delimiter, quote_char=quote if len(quotes) else None, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if len(cells) != len(starts):
        return None
    if len(quotes):
        # A short row lacks its last cell. Only then need the delimiters inside quotes be told from the others.
        if cells.to_series(-1).has_nulls():
            found = np.count_nonzero(delimiters & ~np.logical_xor.accumulate(chars == ord(quote)))
            if found != needed:
                return None
        if (quotes[1::2] - quotes[::2] == 1).any():
            cells = cells.select(pl.when(pl.all() != "").then(pl.all()))
    elif found != needed:
        return None
    # As signed bytes, all of Unicode's white space is at or below the space.
    blanks = np.flatnonzero((chars <= _SPACE) & ~(delimiters | newlines))
    spanning = len(starts) < lines
    padded = _are_edges(chars, blanks - 1, blanks + 1, delimiter + quote * bool(len(quotes))).any()
    return Regular(cells, starts, lines, not (spanning or padded))


def _are_edges(chars: NDArray[np.int8], before: Indices, after: Indices, marks: str) -> Flags:
    """Returns whether the character at each of these positions is a newline or one of the `marks`.

    `marks` has the delimiter, and then any quote.
    """
    beside = np.concatenate([chars[before], chars[after]])
    edges: Flags = (beside == ord(marks[0])) | (beside == _NEWLINE) | (beside == ord(marks[-1]))
    return edges
