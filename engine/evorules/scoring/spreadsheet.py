"""Keeps text from running as a formula when a CSV file is opened in a spreadsheet."""

import io

import numpy as np
import polars as pl

from evorules.scoring.formula_signs import FORMULA, HARMLESS, INNER, INNER_CALL, SIGN

# In CSV: a sign where a cell may start, unless it is the minus of a plain number that is all of a cell.
_SUSPECT = rf'[;"\s\x00-\x1f--\n]{SIGN}|(?:^|[,\n])(?:[{SIGN}--\-]|-(?:[0-9][0-9.]*[^0-9.,\n]|[^0-9,\n]))'


def safe_csv(columns: list[pl.Series]) -> tuple[bytes, int]:
    """Returns columns of text as CSV rows, with every would-be formula escaped, and how many cells that changed."""
    written = _csv(columns)
    if not _is_suspect(written, len(columns[0])):
        return written, 0
    safe, escaped = zip(*map(as_text, columns), strict=True)
    return _csv(list(safe)), sum(escaped)


def as_text(cells: pl.Series) -> tuple[pl.Series, int]:
    """The cells, with an apostrophe before each would-be formula, and how many of them were changed."""
    starts = cells.str.contains(FORMULA)
    if starts.any():
        starts &= ~cells.str.contains(HARMLESS)
    inner = cells.str.contains(INNER_CALL)
    if inner.any():
        cells = cells.str.replace_all(INNER, "${1}'${2}").zip_with(inner.fill_null(False), cells)
    if starts.any():
        cells = ("'" + cells).zip_with(starts.fill_null(False), cells)
    return cells, int((starts | inner).sum())


def _is_suspect(written: bytes, rows: int) -> bool:
    """Whether written CSV may hold a cell that a spreadsheet would run as a formula.

    One look at the whole text clears most tables, at a small part of the cost of a look at each cell.
    """
    if b"\t" in written or b"\r" in written or (b'"' in written and written.count(b"\n") > rows):
        return True
    # As signed bytes, white space, control characters and all that is not ASCII are at or below the space.
    codes = np.frombuffer(written, np.int8)
    signs = np.flatnonzero((codes == ord("-")) | (codes == ord("=")) | (codes == ord("+")) | (codes == ord("@")))
    before = codes[signs - 1]  # before the first byte comes the last, a line end
    may_start = ((before <= ord(" ")) | np.isin(before, list(b',;"'))).any() or b"\xef" in written
    return bool(may_start and pl.Series([written]).cast(pl.String).str.contains(_SUSPECT).item())


def _csv(columns: list[pl.Series]) -> bytes:
    written = io.BytesIO()
    pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)]).write_csv(written, include_header=False)
    return written.getvalue()
