"""Tells text that a spreadsheet would run as a formula. The patterns mean the same to Python and to polars."""

import re

SIGN = "[-=+@\uff0b\uff0d\uff1d\uff20]"  # East Asian spreadsheets take the full-width signs too
FORMULA = rf"^(?:[\t\r]|[\s\x00-\x1f]*{SIGN})"
HARMLESS = r"^ *[-+](?:[$€£]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?(?: ?[%$€£])?)? *$"  # a number, or a lone sign

# Where cells are parted by semicolons, a spreadsheet ignores a file's quotes and starts a cell at each of these.
INNER = rf'([;\t\r\n])([ "]*{SIGN})'
INNER_CALL = rf"(?s){INNER}.*[(|!]"  # it takes a call or a link to do harm, so a list with dashes is left alone


def escaped(cell: str) -> str:
    """Returns one cell with an apostrophe before each would-be formula. `spreadsheet.py` does so for whole columns."""
    is_formula = re.search(FORMULA, cell) and not re.fullmatch(HARMLESS, cell)
    return "'" * bool(is_formula) + (re.sub(INNER, r"\1'\2", cell) if re.search(INNER_CALL, cell) else cell)
