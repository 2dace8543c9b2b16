"""Keeps text from running as a formula when a CSV file is opened in a spreadsheet."""

import numpy as np
import polars as pl

_SIGN = r"[-=+@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}]"  # East Asian spreadsheets take the full-width signs too
_FORMULA = rf"^(?:[\t\r]|[\s\x00-\x1f]*{_SIGN})"
_HARMLESS = r"^ *[-+](?:[$€£]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?(?: ?[%$€£])?)? *$"  # a number, or a lone sign

# Where cells are parted by semicolons, a spreadsheet ignores this file's quotes and starts a cell at each of these.
_INNER = rf'([;\t\r\n])([ "]*{_SIGN})'
_INNER_CALL = rf"(?s){_INNER}.*[(|!]"  # it takes a call or a link to do harm, so a list with dashes is left alone
# The first bytes of signs, of white space and of control characters, in UTF-8.
_MAY_START = np.isin(np.arange(256), [*range(1, 33), *b"-=+@\xc2\xe1\xe2\xe3\xef"])


def as_text(cells: pl.Series) -> tuple[pl.Series, int]:
    """The cells, with an apostrophe before each would-be formula, and how many of them were changed."""
    # One look at all the bytes clears most columns, at a third of the cost of the patterns.
    joined = f"\0{cells.str.join(chr(0)).item()}".encode()
    codes = np.frombuffer(joined, np.uint8)
    may_start, may_part = _MAY_START[codes[1:][codes[:-1] == 0]].any(), any(part in joined for part in b";\t\r\n")
    if not may_start and not may_part:
        return cells, 0
    starts = cells.str.contains(_FORMULA)
    if starts.any():
        starts &= ~cells.str.contains(_HARMLESS)
    inner = cells.str.contains(_INNER_CALL) if may_part else starts & False
    if inner.any():
        cells = cells.str.replace_all(_INNER, "${1}'${2}").zip_with(inner.fill_null(False), cells)
    if starts.any():
        cells = ("'" + cells).zip_with(starts.fill_null(False), cells)
    return cells, int((starts | inner).sum())
