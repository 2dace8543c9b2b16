"""Excel's xlsx. calamine keeps every cell, whatever its neighbours' types."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.formats.archives import pieces, unpacking
from evorules.tables.formats.body import data_rows
from evorules.tables.formats.header import HEAD_ROWS, read_header
from evorules.tables.formats.percent_cells import percent_columns
from evorules.tables.formats.source import Row, Source, blocks_of, check_cells, check_width
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Reading
from evorules.tables.values.scalars import cell_text

_LONGEST_DESCRIPTION = 100  # rows
# The address of a row or a cell, unless its element is empty: a cell that is only formatted takes no room.
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']\$?([A-Za-z]*+)\$?([0-9]++)(?![^>/]{0,200}+/>)""")


def open_workbook(data: bytes, archive: ZipFile, options: ReadOptions, limits: ReadLimits) -> Source:
    """Formulas give the values that were saved with them."""
    all_rows = _check_extent(archive, limits)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(workbook, options.sheet)
    except CalamineError as error:
        raise InputError(f"The xlsx file is damaged ({str(error)[:100]}). Open it and save it again.") from None
    check_width(sheet.width, limits)
    with_fractions: set[int] = set()
    rows = _rows(sheet, with_fractions)
    rest = (row for row in rows if row[0] >= (options.header_row or 0))
    head = list(islice((row for row in rest if any(map(str.strip, row[1]))), HEAD_ROWS))
    reading = Reading(format="xlsx", sheet=sheet.name, sheets=tuple(workbook.sheet_names))
    source = read_header(head, options.header_row, reading, limits)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        others = ", ".join(repr(name) for name in workbook.sheet_names[:20] if name != sheet.name)
        unread = max(0, all_rows - (sheet.end[0] + 1 if sheet.end else 0))
        fact = f"Only the sheet {sheet.name!r} was read, and not the {unread:,} or so rows of {others}."
        source.warn("other_sheets", fact, Remedy("To read another", "sheet"), rows=unread)
    shown, left = percent_columns(archive, sheet.name, source.reading.header_row or 0), (sheet.start or (0, 0))[1]
    source.percents.update(name for at, name in enumerate(source.names, left) if at in shown)

    def body() -> Iterator[Row]:
        header_row = source.reading.header_row or 0
        yield from (row for row in chain(head, rows) if row[0] > header_row)
        source.numbers.update(source.names[at] for at in with_fractions)

    source.blocks = data_rows(blocks_of(body(), source.names), source)
    return source


def _check_extent(archive: ZipFile, limits: ReadLimits) -> int:
    """Refuses a sheet that reaches too far, and returns the number of rows in all sheets.

    calamine lays a sheet out whole, so one cell in its far corner would take hundreds of gigabytes. Reading each member
    to its end also proves the sizes that the archive declares.
    """
    all_rows = 0
    with unpacking("xlsx"):
        for member in archive.infolist():
            rows, letters, tail = 0, b"", b""
            with archive.open(member) as stream:
                for piece in pieces(stream):
                    text = tail + piece
                    cut = text.rfind(b">") + 1 or len(text)
                    if found := _REFERENCE.findall(text[:cut]):
                        columns, numbers = map(set, zip(*found, strict=True))
                        rows = max(rows, *(int(number[:12]) for number in numbers))
                        letters = max(letters, *map(bytes.upper, columns), key=lambda name: (len(name), name))
                    tail = text[cut:]
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:6])))
            check_cells(rows * width, 0, limits)
            all_rows += rows * member.filename.startswith("xl/worksheets/")
    return all_rows


def _choose_sheet(workbook: CalamineWorkbook, given: str | None) -> CalamineSheet:
    """Returns the given sheet, or else the first visible one that holds a table and not just a title or a note."""
    names = workbook.sheet_names
    if given is not None:
        by_name = [name for name in names if name == given] or [name for name in names if name.lower() == given.lower()]
        if by_name:
            return workbook.get_sheet_by_name(by_name[0], load_merged_cells=True)
        if given.isascii() and given.isdigit() and 1 <= int(given) <= len(names):
            return workbook.get_sheet_by_index(int(given) - 1, load_merged_cells=True)
        listed = ", ".join(map(repr, names[:20]))
        raise InputError(f"The workbook has no sheet {given!r}. Its sheets are {listed}.", field="sheet")
    chosen = None
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
            if sheet.height and (not chosen or _outweighs(sheet, chosen)):
                chosen = sheet
            if chosen and chosen.width > 1 and chosen.height > _LONGEST_DESCRIPTION:
                break
    if not chosen:
        raise InputError("The workbook is empty: none of its visible sheets has a cell.")
    return chosen


def _outweighs(later: CalamineSheet, first: CalamineSheet) -> bool:
    """A table goes before a note, and before a much smaller one, unless that is an earlier part of the same."""
    if min(later.width, later.height) < 2:
        return False
    if min(first.width, first.height) < 2:
        return True
    if later.width == first.width:
        return later.height >= 3 * first.height and _names(later) != _names(first)
    return later.width * later.height >= (2 if later.width > first.width else 5) * first.width * first.height


def _names(sheet: CalamineSheet) -> list[Any]:
    return next((row for row in islice(_values(sheet), HEAD_ROWS) if "" not in row), [])


def _rows(sheet: CalamineSheet, with_fractions: set[int]) -> Iterator[Row]:
    """Yields a sheet's rows as text, numbered from its top.

    It adds to `with_fractions` the columns that hold true numbers with a decimal point.
    """
    if not sheet.start:
        return
    merged: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        merged[top].append((left - sheet.start[1], bottom))
    running: dict[int, tuple[str, int]] = {}  # A cell that is merged downwards holds for each of its rows.
    for number, row in enumerate(_values(sheet), 1):
        cells = [cell if type(cell) is str else _text(cell) for cell in row]
        running = {at: run for at, run in running.items() if number - 1 <= run[1]}
        running |= {at: (cells[at], bottom) for at, bottom in merged.get(number - 1, ()) if 0 <= at < len(cells)}
        for at, (cell, _) in running.items():
            cells[at] = cell
        with_fractions.update(at for at, cell in enumerate(row) if type(cell) is float and "." in cells[at])
        yield number, cells


def _values(sheet: CalamineSheet) -> Iterator[list[Any]]:
    number = 1
    try:
        for row in sheet.iter_rows(preserve_errors=True):
            yield row
            number += 1
    except (OverflowError, ValueError):
        raise InputError(
            f"Row {number} has a number that is formatted as a date or time, but is too large to be one."
            " Format it as a number."
        ) from None


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):  # A workbook has no other kind of number.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else repr(cell)
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, date | datetime | time | timedelta):
        return str(cell)
    return cell_text(cell)
