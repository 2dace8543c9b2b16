"""Splits lines into rows of cells with the csv module, strictly: an open quote never swallows rows unnoticed."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.formats.source import Row
from evorules.tables.options import GAP

csv.field_size_limit(max(csv.field_size_limit(), 2**26))

QUOTES_AS_TEXT = Remedy("To read all quotes as text", "quote", "none")

_GAP = re.compile(" {2,}")
_FORMULA = re.compile(r'="([^"]*)"')


@dataclass(frozen=True)
class Dialect:
    """`delimiter` is a character or GAP, and `quote` a character or "none"."""

    delimiter: str
    quote: str

    @property
    def separator(self) -> str:
        """The character between the cells of a line that is `separated`."""
        return "\t" if self.delimiter == GAP else self.delimiter

    @property
    def arguments(self) -> dict[str, Any]:
        """For `csv.reader`."""
        quoting = {"quoting": csv.QUOTE_NONE} if self.quote == "none" else {"quotechar": self.quote}
        return {"delimiter": self.separator, "skipinitialspace": self.delimiter == " ", **quoting}

    def separated(self, line: str) -> str:
        if self.delimiter not in (" ", GAP):
            return line
        line = line.strip(" \n") + "\n"
        return _GAP.sub("\t", line) if self.delimiter == GAP else line


class RecordReader:
    """A row's number is that of its first line. Lines are taken only as they are needed."""

    def __init__(self, lines: Iterable[str], dialect: Dialect, lines_read: int = 0) -> None:
        self._lines, self._dialect = iter(lines), dialect
        self._taken: list[str] = []
        self.lines_read = lines_read
        self.literal: list[int] = []
        """The rows whose quotes were kept as text."""
        self.spanned = False
        """Whether a row has had more than one line."""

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
            self.spanned |= len(self._taken) > 1
            yield number, cells

    def _feed(self) -> Iterator[str]:
        for line in self._lines:
            self.lines_read += 1
            self._taken.append(line)
            yield self._dialect.separated(line)

    def _reader(self, lines: Iterable[str], escape: str | None = None) -> Iterator[list[str]]:
        if self._dialect.delimiter != " " and self._dialect.quote != "none":
            lines = map(self._unpadded, lines)
        return csv.reader(lines, escapechar=escape, strict=True, **self._dialect.arguments)

    def _unpadded(self, line: str) -> str:
        """Returns the line without the spaces around its quoted cells. Other cells stay as they are."""
        quote = self._dialect.quote
        if f" {quote}" not in line and f"{quote} " not in line:
            return line
        edge = re.escape(self._dialect.separator)
        cell = rf"(?:^|(?<={edge})) *({quote}(?:[^{quote}]|{quote}{quote})*+{quote}) *(?={edge}|$)"
        return re.sub(cell, r"\1", line) if len(self._taken) == 1 else line

    def _mended(self, number: int) -> list[str]:
        """Reads a row whose quotes break the rules, in the ways that programs break them."""
        line, quote, separator = self._taken[0], self._dialect.quote, self._dialect.separator
        if len(self._taken) == 1:
            if f"\\{quote}" in line and separator != "\\":  # as MySQL, Spark and R write
                with suppress(csv.Error):
                    return next(self._reader([line], "\\"))
            if quote == "'":  # An apostrophe inside a word is seldom doubled.
                with suppress(csv.Error):
                    return next(self._reader([re.sub(r"(?<=\w)'(?=\w)", "''", self._dialect.separated(line))]))
            if line.count(quote) % 2 == 0:
                self.literal.append(number)
                return line.rstrip("\n").split(separator)
        raise InputError(
            f"Row {number} has a quote ({quote}) that opens a cell and is not closed at its end. Close it, and write a"
            f" quote inside a quoted cell twice ({quote * 2}).",
            QUOTES_AS_TEXT,
        )
