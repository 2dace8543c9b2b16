"""Tells what stands between the cells of a text file, and what stands around them."""

import csv
import re
from collections import Counter

from evorules.tables.formats.header import HEAD_ROWS, is_figure
from evorules.tables.formats.lines import Dialect
from evorules.tables.formats.text import Text
from evorules.tables.options import GAP, ReadOptions

_DELIMITERS = "\t;|,"  # A tie goes to the first: commas are the likeliest to stand inside cells.
_HINT = re.compile(r'"?sep=([\t;|, :])"?[,;]*\s*', re.I)
_IN_SINGLE_QUOTES = re.compile(r"^ *'.*'(?:[,;\t| ]|$)|[,;\t|] ?'[^']*'(?:[,;\t|]|$)")
_OPENS_DOUBLE_QUOTES = re.compile(r'(?:^|[,;\t|]) *"')


def hinted_delimiter(text: Text) -> str | None:
    """Returns the delimiter that a first line such as Excel's `sep=;` names, if there is one."""
    hint = _HINT.fullmatch(text.open().readline(20))
    return hint[1] if hint else None


def find_dialect(text: Text, options: ReadOptions) -> Dialect:
    stream = text.open()
    lines = (stream.read(200_000) + stream.readline(1_000_000)).split("\n")
    lines = [line + "\n" for line in lines if line.strip()][:HEAD_ROWS]
    quote = options.quote or _find_quote(lines)
    return Dialect(options.delimiter or hinted_delimiter(text) or _find_delimiter(lines, quote), quote)


def _find_quote(lines: list[str]) -> str:
    single = sum(bool(_IN_SINGLE_QUOTES.search(line[:2000])) for line in lines)
    return "'" if 2 * single > len(lines) and not any(map(_OPENS_DOUBLE_QUOTES.search, lines)) else '"'


def _find_delimiter(lines: list[str], quote: str) -> str:
    """The one that splits the most rows into the same number of cells, the header among them."""

    def fit(delimiter: str) -> tuple[float, bool, bool, int]:
        """A score, whether the first row that splits looks like names, whether quotes pair up, and the usual width."""
        rows = _split(lines, Dialect(delimiter, quote))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, False, False, 0
        width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
        first = next(row for row in rows if len(row) > 1)
        # Decimal commas split each row evenly too, but not the header, and lists in cells are as ragged.
        named = len(first) >= width - 1 and any(re.search(r"[^\W\d]", cell) for cell in first)
        split_first = len(rows[0]) > 1
        share = (count + widths.total()) / (2 * len(rows))
        paired = 2 * sum(any(cell.count('"') % 2 for cell in row) for row in rows) < len(rows)
        return round(share + 0.2 * named + 0.2 * split_first, 1) if share > 0.25 else 0, named, paired, width

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=lambda delimiter: fits[delimiter][:3])
    # Between spaces, decimal commas and the commas in names split rows too, but they leave the header whole.
    if not fits[best][0] or not (fits[best][1] and best in lines[0]):
        for spaces in (" ", GAP):
            if _is_table(_split(lines, Dialect(spaces, quote)), best if fits[best][0] else None):
                return spaces
    if fits[best][0]:
        # One semicolon in each line, of a name and its cells, does not outweigh ten commas.
        return "," if fits[","][:3] == fits[best][:3] and fits[","][3] > 2 * fits[best][3] else best
    return " " if lines and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', lines[0]) else ","  # as R's write.table does


def _split(lines: list[str], dialect: Dialect) -> list[list[str]]:
    try:
        return list(csv.reader(map(dialect.separated, lines), **{**dialect.arguments, "skipinitialspace": True}))
    except csv.Error:
        return []


def _is_table(rows: list[list[str]], rival: str | None) -> bool:
    """Whether rows that were split at spaces are a table, and not one column of words or another delimiter's table."""
    if len(rows) < 2:
        return False
    width = Counter(map(len, rows)).most_common(1)[0][0]
    even = [row for row in rows if len(row) == width]
    if width < 2 or len(even) < max(2, 0.9 * len(rows) - 3) or len(rows[-1]) > width:
        return False
    if rival and any(rival in cell and not is_figure(cell) for row in even for cell in row):
        return False
    return len(rows[0]) == width or (width > 2 and any(map(is_figure, even[-1])))
