"""Splits lines into rows of cells with the csv module, strictly: an open quote never swallows rows unnoticed."""

import csv
import re
from collections.abc import Iterable, Iterator

from evorules.errors import InputError
from evorules.tables.formats.source import Row

csv.field_size_limit(max(csv.field_size_limit(), 2**26))

_FORMULA = re.compile(r'="([^"]*)"')


class RecordReader:
    """A row's number is that of its first line. Lines are taken only as they are needed."""

    def __init__(self, lines: Iterable[str], delimiter: str, lines_read: int = 0) -> None:
        self._lines, self._delimiter = iter(lines), delimiter
        self._taken: list[str] = []
        self.lines_read = lines_read
        self.literal: list[int] = []
        """The rows whose quotes were kept as text."""

    def __iter__(self) -> Iterator[Row]:
        reader = self._reader(self._feed())
        while True:
            self._taken.clear()
            number = self.lines_read + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = self._mended(number)
            if '="' in self._taken[0]:  # Exports write ="007" to keep Excel from dropping the zeros.
                cells = [formula[1] if (formula := _FORMULA.fullmatch(cell)) else cell for cell in cells]
            yield number, cells

    def _feed(self) -> Iterator[str]:
        for line in self._lines:
            self.lines_read += 1
            self._taken.append(line)
            yield line.strip(" \n") + "\n" if self._delimiter == " " else line

    def _reader(self, lines: Iterable[str], escape: str | None = None) -> Iterator[list[str]]:
        spaced = self._delimiter == " " or None
        if not spaced:  # Only a quote makes the spaces before it padding; elsewhere cells stay as they are.
            lines = map(self._unpadded, lines)
        return csv.reader(
            lines, delimiter=self._delimiter, escapechar=escape, skipinitialspace=bool(spaced), strict=True
        )

    def _unpadded(self, line: str) -> str:
        if ' "' not in line and '" ' not in line:
            return line
        delimiter = re.escape(self._delimiter)
        cell = rf'(?:^|(?<={delimiter})) *("(?:[^"]|"")*+") *(?={delimiter}|$)'
        return re.sub(cell, r"\1", line) if len(self._taken) == 1 else line

    def _mended(self, number: int) -> list[str]:
        """Reads a row whose quotes break the rules, in the ways that programs break them."""
        line = self._taken[0]
        if len(self._taken) == 1 and '\\"' in line and self._delimiter != "\\":  # as MySQL, Spark and R write
            try:
                return next(self._reader([line], "\\"))
            except csv.Error:
                pass
        if len(self._taken) == 1 and line.count('"') % 2 == 0:
            self.literal.append(number)
            return line.rstrip("\n").split(self._delimiter)
        raise InputError(
            f'Row {number} has a quote (") that opens a cell and is not closed at its end. Close it, and write a quote'
            ' inside a quoted cell twice ("").'
        )
