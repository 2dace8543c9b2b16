"""CSV and its kin. Polars reads the stretches that are in perfect order, and the csv module reads the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from evorules.errors import InputError
from evorules.tables.formats.body import data_rows
from evorules.tables.formats.header import HEAD_ROWS, read_header
from evorules.tables.formats.lines import RecordReader
from evorules.tables.formats.regular import read_regular
from evorules.tables.formats.source import Block, Row, Source, blocks_of, check_width, cite_rows, made_up_name
from evorules.tables.formats.text import Text
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Reading

STRETCH = 2_000_000
"""Characters read at a time."""

_DELIMITERS = "\t;|,"  # A tie goes to the first: commas are the likeliest to stand inside cells.
_HINT = re.compile(r'"?sep=(.)"?[,;]*\s*', re.I)


def open_delimited(text: Text, options: ReadOptions, limits: ReadLimits) -> Source:
    hint = _HINT.fullmatch(text.open().readline(20))
    hinted = hint[1] if hint and hint[1] in _DELIMITERS + " :" else None
    delimiter = options.delimiter or hinted or _find_delimiter(text)
    head = _head(text, delimiter, options.header_row or 0, limits)
    head = [row for row in head if row[0] > bool(hint)]
    reading = Reading(format="csv", encoding=text.encoding, delimiter=delimiter)
    source = read_header(head, options.header_row, reading, limits)
    header_row = source.reading.header_row or 0
    body = [cells for number, cells in head if number > header_row]
    if _has_row_names(body, source, text):
        source.names.insert(0, made_up_name(0, source.names))
        source.unnamed.insert(0, source.names[0])
    if len(source.names) == 1 and not options.delimiter:
        message = "The table was read as one column. If it has more, give the character between them in `delimiter`."
        source.warn("one_column", message)

    stream = text.open()
    records = RecordReader(stream, delimiter)
    for number, _ in records if header_row or hint else ():
        if number >= max(header_row, 1):
            break
    source.blocks = _Body(source, delimiter, body).blocks(stream, records.lines_read)
    return source


def _head(text: Text, delimiter: str, header_row: int, limits: ReadLimits) -> list[Row]:
    def narrow(line: str) -> str:  # A line of millions of cells is refused before it is split.
        if len(line) > 100_000 and '"' not in line:
            check_width(line.count(delimiter) + 1, limits)
        return line

    head: list[Row] = []
    cells_seen = 0
    for number, cells in RecordReader(map(narrow, text.open()), delimiter):
        if number >= header_row and any(map(str.strip, cells)):
            if len(cells) > limits.max_columns + 1:
                check_width(len(cells), limits)
            head.append((number, cells))
            cells_seen += len(cells)
        if len(head) >= HEAD_ROWS or (cells_seen > 50_000 and len(head) >= 30):
            break
    return head


def _find_delimiter(text: Text) -> str:
    """The one that splits the most rows into the same number of cells, the header among them."""
    stream = text.open()
    lines = (stream.read(200_000) + stream.readline(1_000_000)).split("\n")
    lines = [line + "\n" for line in lines if line.strip()][:HEAD_ROWS]

    def fit(delimiter: str) -> tuple[float, bool, bool, int]:
        """A score, whether the first row that splits looks like names, whether quotes pair up, and the usual width."""
        rows: list[list[str]] = []
        try:
            rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return 0, False, False, 0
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
    if fits[best][0]:
        # One semicolon in each line, of a name and its cells, does not outweigh ten commas.
        return "," if fits[","][:3] == fits[best][:3] and fits[","][3] > 2 * fits[best][3] else best
    return " " if lines and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', lines[0]) else ","  # as R's write.table does


def _has_row_names(body: list[list[str]], source: Source, text: Text) -> bool:
    """R's write.table puts a name before each row, and none above those in the header."""
    width = len(source.names) + 1
    if len(body) < 2 or any(len(cells) != width for cells in body) or len({cells[0] for cells in body}) < len(body):
        return False
    # Without R's quotes around a row's number, the cell too many could be any other.
    quoted = f'\n"{body[0][0]}"{source.reading.delimiter}' in text.open().read(200_000)
    return quoted and all(cells[0].isdigit() for cells in body) and any(cells[-1].strip() for cells in body)


class _Body:
    """The rows below the header."""

    def __init__(self, source: Source, delimiter: str, first_rows: list[list[str]]) -> None:
        self._source, self._delimiter, self._width = source, delimiter, len(source.names)
        # An empty cell too many is harmless where most rows end so. In one row alone, it shows that cells have shifted.
        usual = Counter(map(len, first_rows)).most_common(1)
        trailing = usual and not any(cell.strip() for cells in first_rows for cell in cells[self._width :])
        self._padded = max(self._width, usual[0][0] if trailing else 0)
        unnamed = set(source.unnamed if source.reading.header_row else ())
        self._named = max((at for at, name in enumerate(source.names, 1) if name not in unnamed), default=0)
        self._short: list[int] = []
        self._padding = False
        self._literal: list[int] = []
        self._spanning: list[int] = []

    def blocks(self, stream: io.TextIOBase, lines_read: int) -> Iterator[Block]:
        yield from data_rows(self._stretches(stream, lines_read), self._source)
        self._report()

    def _stretches(self, stream: io.TextIOBase, lines_read: int) -> Iterator[Block]:
        while stretch := stream.read(STRETCH):
            stretch = self._cleaned(stretch + stream.readline())
            if regular := self._read_regular(stretch, lines_read):
                yield regular[0]
                lines_read += regular[1]
                continue
            records = RecordReader(chain(io.StringIO(stretch, newline="\n"), stream), self._delimiter, lines_read)
            yield from blocks_of(self._rows(records, lines_read + stretch.count("\n")), self._source.names)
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
                if records.lines_read > number and any(self._holds_rows(cell) for cell in cells):
                    self._spanning.append(number)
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
                f" {self._delimiter!r}, or set `delimiter` or `header_row` if the file was misread."
            )
        return cells[:width]

    def _holds_rows(self, cell: str) -> bool:
        return self._width > 2 and "\n" in cell and cell.count(self._delimiter) >= (self._width - 1) * cell.count("\n")

    def _read_regular(self, stretch: str, lines_read: int) -> tuple[Block, int] | None:
        """The block and its number of lines, if polars can be trusted with the stretch."""
        if self._delimiter == " " or not (found := read_regular(stretch, self._delimiter, self._padded)):
            return None
        cells, starts, lines, trimmed = found
        if any(cells.to_series(at).count() for at in range(self._width, self._padded)):
            return None
        cells = cells[:, : self._width]
        cells.columns = self._source.names
        for at in np.flatnonzero(np.diff(starts, append=lines) > 1)[:1000].tolist():
            if any(self._holds_rows(cell or "") for cell in cells.row(at)):
                self._spanning.append(lines_read + 1 + int(starts[at]))
        return Block(cells, starts + lines_read + 1, trimmed), lines

    def _report(self) -> None:
        if short := [number for number in self._short if number not in self._source.skipped]:
            self._source.warn(
                "short_rows",
                f"There are fewer cells than the header has in {cite_rows(short)}. The"
                " cells at the end were read as missing. Check that the file is whole and that no cell was left out.",
            )
        if self._padding:
            self._source.warn("control_characters", "Zero bytes or an end-of-file character were dropped.")
        if self._literal:
            self._source.warn(
                "stray_quotes", f"Quotes that do not enclose a cell were kept as text in {cite_rows(self._literal)}."
            )
        if self._spanning:
            self._source.warn(
                "stray_quotes",
                f"A quoted cell runs over lines that look like rows of their own in {cite_rows(self._spanning)}."
                " If they are, remove the quote that opens it.",
            )
