"""What quotes in CSV tell beyond where a cell ends: that a text is no marker, or that rows were swallowed."""

import re

import polars as pl

from evorules.tables.formats.lines import Dialect
from evorules.tables.formats.source import QUOTABLE, Block, Source

_MARK = "\0"  # which no stretch has any more
_ENDINGS = "|".join(text.removeprefix("N") for text in QUOTABLE)


def mark_quoted(stretch: str, dialect: Dialect) -> tuple[str, int]:
    """Parsers do not say which cells had quotes, so a mark is put into those of QUOTABLE. Also gives their number."""
    quote = dialect.quote
    if quote == "none" or quote not in stretch:
        return stretch, 0
    return re.subn(f"{quote}N(?=(?:{_ENDINGS}){quote}(?!{quote}))", f"{quote}N{_MARK}", stretch)


def note_quoted(block: Block, source: Source) -> Block:
    """Takes the marks out again, and notes where they were."""
    marked = [f"N{_MARK}{text[1:]}" for text in QUOTABLE]
    for name, found in block.cells.select(pl.all().is_in(marked).fill_null(False)).to_dict().items():
        if found.any():
            source.quoted.setdefault(name, []).append(block.row_numbers[found.to_numpy()])
    cells = block.cells.select(pl.all().str.replace_all(_MARK, "", literal=True))
    return Block(cells, block.row_numbers, block.trimmed)


def swallowing(block: Block, delimiter: str, spaced: bool) -> tuple[int, int] | None:
    """The first row with a cell whose lines have about as many delimiters as rows do, and that cell's lines.

    Prose has a space or a line end after its commas. `spaced` says that this file's rows have such spaces too.
    """
    width, found = block.cells.width, []
    for at, spans in enumerate(block.cells.select(pl.all().str.contains("\n", literal=True).any()).row(0)):
        if spans and width > 1:
            cells = block.cells.to_series(at).alias("text")
            breaks = cells.str.count_matches(r"\n\s*")
            prose = [*([] if spaced else [" "]), *(["\n"] if width < 4 else [])]
            between = cells.str.count_matches(delimiter, literal=True).cast(pl.Int64)
            for after in prose:
                between -= cells.str.count_matches(delimiter + after, literal=True)
            rows = ((breaks > 0) & (between >= 0.8 * (width - 1) * breaks)).arg_true()
            found += [(int(block.row_numbers[row]), breaks[row] + 1) for row in rows.head(1)]
    return min(found, default=None)
