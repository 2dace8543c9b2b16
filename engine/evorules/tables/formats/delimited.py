"""CSV and its kin. Polars reads the stretches that are in perfect order, and the csv module reads the rest."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.formats.body import data_rows
from evorules.tables.formats.dialect import find_dialect, hinted_delimiter
from evorules.tables.formats.header import HEAD_ROWS, read_header
from evorules.tables.formats.lines import QUOTES_AS_TEXT, Dialect, RecordReader
from evorules.tables.formats.quotes import mark_quoted, note_quoted, swallowing
from evorules.tables.formats.regular import read_regular
from evorules.tables.formats.source import Block, Row, Source, blocks_of, check_width, cite_rows, made_up_name
from evorules.tables.formats.text import Text
from evorules.tables.options import GAP, ReadLimits, ReadOptions
from evorules.tables.profile.schema import Reading

STRETCH = 2_000_000
"""Characters read at a time."""


def open_delimited(text: Text, options: ReadOptions, limits: ReadLimits) -> Source:
    dialect, hint = find_dialect(text, options), hinted_delimiter(text)
    head = [row for row in _head(text, dialect, options.header_row or 0, limits) if row[0] > bool(hint)]
    reading = Reading(format="csv", encoding=text.encoding, delimiter=dialect.delimiter, quote=dialect.quote)
    source = read_header(head, options.header_row, reading, limits)
    header_row = source.reading.header_row or 0
    body = [cells for number, cells in head if number > header_row]
    start = text.open().read(200_000)
    source.quotes_texts = all(f"{dialect.quote}{name}{dialect.quote}" in start for name in source.names[-5:])
    if 2 * sum(map(len, body)) < len(body) * len(source.names):
        source.sparse_cells = len(source.names) * sum(not line.isspace() for line in text.open())
    if _has_row_names(body, source, start):
        source.names.insert(0, made_up_name(0, source.names))
        source.unnamed.insert(0, source.names[0])
    if len(source.names) == 1 and not options.delimiter:
        source.warn("one_column", "The table was read as one column.", Remedy("If it has more", "delimiter"))

    stream = text.open()
    records = RecordReader(stream, dialect)
    for number, _ in records if header_row or hint else ():
        if number >= max(header_row, 1):
            break
    source.blocks = _Body(source, dialect, body, trusting=bool(options.quote)).blocks(stream, records.lines_read)
    return source


def _head(text: Text, dialect: Dialect, header_row: int, limits: ReadLimits) -> list[Row]:
    def narrow(line: str) -> str:  # A line of millions of cells is refused before it is split.
        if len(line) > 100_000 and dialect.quote not in line:
            check_width(line.count(dialect.delimiter) + 1, limits)
        return line

    head: list[Row] = []
    cells_seen = 0
    for number, cells in RecordReader(map(narrow, text.open()), dialect):
        if number >= header_row and any(map(str.strip, cells)):
            if len(cells) > limits.max_columns + 1:
                check_width(len(cells), limits)
            head.append((number, cells))
            cells_seen += len(cells)
        if len(head) >= HEAD_ROWS or (cells_seen > 50_000 and len(head) >= 30):
            break
    return head


def _has_row_names(body: list[list[str]], source: Source, start: str) -> bool:
    """R's write.table puts a name before each row, and none above those in the header."""
    width = len(source.names) + 1
    if len(body) < 2 or any(len(cells) != width for cells in body) or len({cells[0] for cells in body}) < len(body):
        return False
    # Without R's quotes around a row's number, the cell too many could be any other.
    quoted = f'\n"{body[0][0]}"{source.reading.delimiter}' in start
    return quoted and all(cells[0].isdigit() for cells in body) and any(cells[-1].strip() for cells in body)


class _Body:
    """The rows below the header. `trusting` takes quotes as they stand, even around what look like rows."""

    def __init__(self, source: Source, dialect: Dialect, first_rows: list[list[str]], trusting: bool) -> None:
        self._source, self._dialect, self._width = source, dialect, len(source.names)
        self._trusting = trusting
        self._spaced = 2 * sum(cells[-1].startswith(" ") for cells in first_rows) > len(first_rows)
        # An empty cell too many is harmless where most rows end so. In one row alone, it shows that cells have shifted.
        usual = Counter(map(len, first_rows)).most_common(1)
        trailing = usual and not any(cell.strip() for cells in first_rows for cell in cells[self._width :])
        self._padded = max(self._width, usual[0][0] if trailing else 0)
        unnamed = set(source.unnamed if source.reading.header_row else ())
        self._named = max((at for at, name in enumerate(source.names, 1) if name not in unnamed), default=0)
        self._short: list[int] = []
        self._padding = False
        self._literal: list[int] = []

    def blocks(self, stream: io.TextIOBase, lines_read: int) -> Iterator[Block]:
        yield from data_rows(self._stretches(stream, lines_read), self._source)
        self._report()

    def _stretches(self, stream: io.TextIOBase, lines_read: int) -> Iterator[Block]:
        while stretch := stream.read(STRETCH):
            stretch, marked = mark_quoted(self._cleaned(stretch + stream.readline()), self._dialect)
            if regular := self._read_regular(stretch, lines_read):
                yield note_quoted(regular[0], self._source) if marked else regular[0]
                lines_read += regular[1]
                continue
            records = RecordReader(chain(io.StringIO(stretch, newline="\n"), stream), self._dialect, lines_read)
            for block in blocks_of(self._rows(records, lines_read + stretch.count("\n")), self._source.names):
                if records.spanned:
                    self._check_swallowed(block)
                yield note_quoted(block, self._source) if marked else block
            lines_read = records.lines_read
            self._literal += records.literal

    def _cleaned(self, stretch: str) -> str:
        # Fixed-width exports pad with zero bytes, and DOS ends a file with Ctrl-Z.
        if "\0" in stretch or stretch.endswith("\x1a"):
            self._padding = True
            stretch = stretch.replace("\0", "").removesuffix("\x1a")
        if "\ufeff" in stretch:  # Files that were joined keep their byte order marks.
            stretch = stretch.removeprefix("\ufeff").replace("\n\ufeff", "\n")
        return stretch if stretch.endswith("\n") else stretch + "\n"

    def _rows(self, records: RecordReader, last_line: int) -> Iterator[Row]:
        width, source, empty = self._width, self._source, 0
        for number, cells in records:
            if len(cells) != width and not any(map(str.strip, cells)):
                empty += 1
            else:
                if len(cells) != width:
                    cells = self._fitted(number, cells)
                yield number, cells
            if records.lines_read >= last_line:
                break
        source.reading = source.reading.model_copy(update={"empty_rows": source.reading.empty_rows + empty})

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        width = self._width
        if len(cells) < width:
            if len(cells) < self._named:
                self._short.append(number)
            return cells + [""] * (width - len(cells))
        if len(cells) > self._padded or any(map(str.strip, cells[width:])):
            raise InputError(
                f"Row {number} has {len(cells)} cells, but the header has {width}. Put quotes around a cell that holds"
                f" {self._dialect.delimiter!r}.",
                Remedy("If something else stands between cells", "delimiter"),
                Remedy("If the header is another row", "header_row"),
            )
        return cells[:width]

    def _check_swallowed(self, block: Block) -> None:
        if not self._trusting and (found := swallowing(block, self._dialect.separator, self._spaced)):
            raise InputError(
                f"A quote in row {found[0]} opens a cell that runs over {found[1]:,} lines, which look like rows of"
                " their own. If they are, remove it.",
                QUOTES_AS_TEXT,
                Remedy("If they are one cell", "quote", self._dialect.quote),
            )

    def _read_regular(self, stretch: str, lines_read: int) -> tuple[Block, int] | None:
        """The block and its number of lines, if polars can be trusted with the stretch."""
        delimiter, quote = self._dialect.delimiter, self._dialect.quote
        if delimiter in (" ", GAP) or not (found := read_regular(stretch, delimiter, quote, self._padded)):
            return None
        cells, starts, lines, trimmed = found
        if any(cells.to_series(at).count() for at in range(self._width, self._padded)):
            return None
        cells = cells[:, : self._width]
        cells.columns = self._source.names
        block = Block(cells, starts + lines_read + 1, trimmed)
        if len(starts) < lines:
            self._check_swallowed(block)
        return block, lines

    def _report(self) -> None:
        if short := [number for number in self._short if number not in self._source.skipped]:
            self._source.warn(
                "short_rows",
                f"There are fewer cells than the header has in {cite_rows(short)}. The"
                " cells at the end were read as missing. Check that the file is whole and that no cell was left out.",
                rows=len(short),
            )
        if self._padding:
            self._source.warn("control_characters", "Zero bytes or an end-of-file character were dropped.")
        if self._literal:
            self._source.warn(
                "stray_quotes", f"Quotes that do not enclose a cell were kept as text in {cite_rows(self._literal)}."
            )
