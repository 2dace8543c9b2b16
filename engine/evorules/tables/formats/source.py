"""What every format gives: names, then blocks of rows."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from evorules.arrays import Indices
from evorules.errors import InputError, LimitError, SizeError
from evorules.remedies import Remedy
from evorules.tables.options import ReadLimits
from evorules.tables.profile.schema import Reading
from evorules.warnings import DataWarning

BLOCK_CELLS = 500_000
_WIDE = 500  # Each column of a block has a fixed cost, so wider tables get no fewer rows.
QUOTABLE = ("NA", "N/A", "NULL")
"""What programs write bare for a missing value, and in quotes for that very text."""
_LONGEST_NAME = 2000

Row = tuple[int, list[str]]
"""A row's number and its cells."""


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of text cells, null where empty. `trimmed` vouches that no cell has white space around it."""

    cells: pl.DataFrame
    row_numbers: Indices
    trimmed: bool = False


@dataclass(eq=False)
class Source:
    """An opened file. `warnings` and `reading` are complete once `blocks` has run out."""

    names: list[str]
    reading: Reading
    blocks: Iterator[Block] = field(default_factory=lambda: iter(()))
    warnings: list[DataWarning] = field(default_factory=list)
    nested: set[str] = field(default_factory=set)
    """The columns that hold lists or objects, as JSON text."""
    numbers: set[str] = field(default_factory=set)
    """The columns that the file holds as numbers, not as text: their point is a decimal point."""
    percents: set[str] = field(default_factory=set)
    """The columns that show their numbers as percentages, and hold 12% as 0.12."""
    categories: set[str] = field(default_factory=set)
    """The columns that the file declares as categories, though their values may look like numbers."""
    unreadable: set[str] = field(default_factory=set)
    """The columns of a type that is neither text nor numbers. Their cells come as missing."""
    quotes_texts: bool = False
    """Whether the file puts quotes around every text, as R does."""
    quoted: dict[str, list[Indices]] = field(default_factory=dict)
    """By column, the numbers of the rows so far that hold one of QUOTABLE in quotes."""
    size: int = 0
    """The file's bytes, unpacked."""
    sparse_cells: int = 0
    """How many cells the table will have, if the file leaves most of them out."""
    unnamed: list[str] = field(default_factory=list)
    """The names that were made up."""

    skipped: set[int] = field(default_factory=set)
    """The rows next to the table that were no data."""

    def warn(self, code: str, fact: str, *remedies: Remedy, column: str | None = None, **figures: float) -> None:
        self.warnings.append(DataWarning.of(code, fact, *remedies, column=column, **figures))


def named_source(header: Sequence[str], reading: Reading, limits: ReadLimits) -> Source:
    """Names are trimmed, and put on one line. An empty one becomes `column_` and its position."""
    check_width(len(header), limits)
    names = [" ".join(map(str.strip, name.strip().splitlines())) for name in header]
    position: dict[str, int] = {}
    for at, name in enumerate(names, 1):
        if len(name) > _LONGEST_NAME:
            raise LimitError(f"Column {at}'s name has {len(name):,} characters, and the limit is {_LONGEST_NAME:,}.")
        if name and position.setdefault(name, at) != at:
            raise InputError(
                f"Two columns are named {name[:100]!r} (columns {position[name]} and {at}): a duplicate name would"
                " make a rule ambiguous. Give each column a name of its own."
            )
    source = Source(names, reading)
    for at, name in enumerate(names):
        if not name:
            names[at] = made_up_name(at, position)
            source.unnamed.append(names[at])
    return source


def made_up_name(at: int, taken: Container[str]) -> str:
    name = f"column_{at + 1}"
    while name in taken:
        name += "_"
    return name


def check_width(columns: int, limits: ReadLimits) -> None:
    if columns > limits.max_columns:
        raise LimitError(f"The table has {columns:,} columns, and the limit is {limits.max_columns:,}.")


def check_cells(cells: int, file_size: int, limits: ReadLimits) -> None:
    """A sparse file can describe a table far larger than itself. A cell takes about 16 bytes in memory."""
    if cells > max(file_size, limits.max_unpacked_bytes // 16):
        raise too_large(limits)


def check_sparse(cells: int, file_size: int, limits: ReadLimits) -> None:
    """Cells that a file leaves out take as long as any, so a megabyte could hold up a parser for a minute."""
    most = max(file_size, limits.max_unpacked_bytes // 256)
    if cells > most:
        raise SizeError(
            f"The file leaves out most of its cells, and in full would have {cells:,} or more. The limit is {most:,},"
            " one for each 256 bytes that a file may unpack to. Send fewer rows or columns."
        )


def too_large(limits: ReadLimits) -> SizeError:
    return SizeError(
        f"The file unpacks to more than the limit of {limits.max_unpacked_bytes:,} bytes. Send fewer rows or columns."
    )


def blocks_of(rows: Iterable[Row], names: list[str]) -> Iterator[Block]:
    """Yields the rows in blocks. Each row must have a cell for each name."""
    waiting: list[Row] = []
    for row in rows:
        waiting.append(row)
        if len(waiting) * min(len(names), _WIDE) >= BLOCK_CELLS:
            yield _block(waiting, names)
            waiting = []
    if waiting:
        yield _block(waiting, names)


def _block(rows: list[Row], names: list[str]) -> Block:
    columns = zip(*(cells for _, cells in rows), strict=True)
    empty = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    cells = {
        name: pl.Series([cell or None for cell in column], dtype=pl.String) if any(column) else empty
        for name, column in zip(names, columns, strict=True)
    }
    return Block(pl.DataFrame(cells), np.array([number for number, _ in rows], np.int64))


def cite_rows(numbers: Sequence[int]) -> str:
    """Returns words for some rows, as in `row 7` or `rows 7, 9, 11, 13, 15 and 12 more`."""
    count, shown = len(numbers), ", ".join(map(str, numbers[:5]))
    return f"row {shown}" if count == 1 else f"rows {shown}" + (f" and {count - 5:,} more" if count > 5 else "")
