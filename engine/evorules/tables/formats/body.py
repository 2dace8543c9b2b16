"""Takes out the rows below a header that are no data: empty rows, copies of the header, rules, totals and notes."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from evorules.arrays import Indices
from evorules.tables.formats.header import is_figure, is_word
from evorules.tables.formats.source import Block, Source, cite_rows

_RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*")
_ROW_COUNT = re.compile(r"\(?[0-9]+ (rows?|records?)( affected| selected)?\.?\)?", re.I)
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt(ergebnis)?:?", re.I)
_TAIL = 10


def data_rows(blocks: Iterable[Block], source: Source) -> Iterator[Block]:
    """Yields the blocks with only their rows of data, and none that is empty.

    What is skipped is told in the source's warnings or reading.
    """
    unnamed = set(source.unnamed)
    header = ["" if name in unnamed else name for name in source.names]
    copies: list[int] = []
    empties: list[int] = []
    held: Block | None = None
    first = 0
    for block in blocks:
        empty = _matching(block, [""] * len(header))
        again = _matching(block, header) if sum(map(bool, header)) > 1 else empty[:0]
        empties += block.row_numbers[empty].tolist()
        copies += block.row_numbers[again].tolist()
        block = _without(block, np.concatenate([empty, again]))
        if held is None and len(block.cells):
            block = _without_subheader(block, source)
        if not len(block.cells):
            continue
        first = first or int(block.row_numbers[0])
        if held and len(block.cells) <= _TAIL:  # The last rows are judged together.
            block = Block(pl.concat([held.cells, block.cells]), np.concatenate([held.row_numbers, block.row_numbers]))
        elif held:
            yield held
        held = block
    source.reading = source.reading.model_copy(update={"empty_rows": source.reading.empty_rows + len(empties)})
    if copies:
        source.warn("skipped_rows", f"The header comes again in {cite_rows(copies)}, which was skipped.")
    if held:
        held = _without_footer(held, source)
        # Among the rows, one of empty cells may be a record, and its place will be lacking in a scored file.
        if inner := [number for number in empties if first < number < held.row_numbers[-1]]:
            source.warn("skipped_rows", f"All cells are empty in {cite_rows(inner)}, which was skipped.")
        yield held


def _matching(block: Block, texts: list[str]) -> Indices:
    """The rows whose trimmed cells are these texts. Nearly all rows fail at the first column."""
    rows = np.arange(len(block.row_numbers))
    for at, text in enumerate(texts):
        column = block.cells.to_series(at).alias("text")
        column = column.gather(rows) if at else column
        column = column if block.trimmed else column.str.strip_chars()
        rows = rows[(column == text).fill_null(not text).to_numpy()]
        if not len(rows):
            break
    return rows


def _without(block: Block, rows: Indices) -> Block:
    if not len(rows):
        return block
    kept = np.ones(len(block.row_numbers), np.bool_)
    kept[rows] = False
    return Block(block.cells.filter(kept), block.row_numbers[kept], block.trimmed)


def _without_subheader(block: Block, source: Source) -> Block:
    """Returns the block without a first row that holds no data, and warns of that row.

    Database shells draw a line under the header, and people and survey tools put units or questions there.
    """
    first, *below = [[(cell or "").strip() for cell in row] for row in block.cells.head(30).rows()]
    if any(_RULE.fullmatch(cell[:300]) for cell in first) and not any(cell.strip("-=+|: ") for cell in first):
        what = "a line under the header"
    elif source.reading.header_row and len(below) >= 5 and _is_units(first, below):
        what = f"units or a second header ({' '.join(filter(None, first))[:60]!r})"
    else:
        return block
    source.warn("skipped_rows", f"Row {block.row_numbers[0]} was skipped, since it holds {what}.")
    source.skipped.add(int(block.row_numbers[0]))
    return _without(block, np.array([0]))


def _is_units(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds units: it has no figure, no value of a row below, and text over two columns of figures."""
    if any(map(is_figure, first)):
        return False
    columns = list(zip(*below, strict=True))
    numeric = [any(map(is_figure, column)) and not any(map(is_word, column)) for column in columns]
    above_numbers = [cell for cell, figures in zip(first, numeric, strict=True) if figures and cell]
    others = [(cell, column) for cell, column, figures in zip(first, columns, numeric, strict=True) if not figures]
    if len(above_numbers) < 2 or any(cell and cell in column for cell, column in others):
        return False
    alone = bool(others) and not any(cell for cell, _ in others)
    return len(set(filter(is_word, above_numbers))) > 1 or (
        alone and all(cell == "-" or is_word(cell) for cell in above_numbers)
    )


def _without_footer(block: Block, source: Source) -> Block:
    numbers = block.row_numbers[-_TAIL:].tolist()
    rows = [[(cell or "").strip() for cell in row] for row in block.cells.tail(_TAIL).rows()]
    start = next((at for at in range(len(source.names)) if any(row[at] for row in rows)), 0)
    rows = [row[start:] for row in rows]
    end = len(rows)
    alone = end  # From here on, rows hold their first cell alone.
    while alone > 1 and len(rows[0]) > 1 and not any(rows[alone - 1][1:]):
        alone -= 1
    for at in range(alone, end):
        text, others = rows[at][0], [row[0] for row in rows[:alone]]
        after_gap = numbers[at] > numbers[at - 1] + 1
        unlike = len(text.split()) > max(len(other.split()) for other in others) and not is_figure(text)
        if (
            _ROW_COUNT.fullmatch(text)
            or text.startswith(("# ", "```"))
            or (unlike and (after_gap or (len(rows[0]) > 2 and not re.fullmatch(r"\w+ \w+", text))))
        ):
            end = at
            break
    if end > 1 and _is_total(rows[end - 1], block.cells.to_series(start)):
        end -= 1
    if end == len(rows):
        return block
    source.warn(
        "skipped_rows",
        f"A total or note below the table was skipped ({cite_rows(numbers[end:])}: {rows[end][0][:60]!r}).",
    )
    source.skipped.update(numbers[end:])
    return _without(block, np.arange(end - len(rows), 0))


def _is_total(row: list[str], first_column: pl.Series) -> bool:
    if not _TOTAL.fullmatch(row[0]) or len(row) < 2 or not all(is_figure(cell) for cell in row[1:] if cell):
        return False
    return (first_column.alias("text").str.strip_chars() == row[0]).sum() == 1
