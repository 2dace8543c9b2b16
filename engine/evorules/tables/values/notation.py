"""Settles whether a column's `1,234` and `1.234` are thousands or decimals."""

from collections.abc import Iterable
from dataclasses import dataclass

from evorules.remedies import Remedy
from evorules.tables.values.numeric import Mark, Marks
from evorules.tables.values.scalars import parse_number
from evorules.warnings import DataWarning


@dataclass(frozen=True)
class Notation:
    decimal: Mark
    thousands: Mark | None = None
    guessed: bool = False
    warning: DataWarning | None = None


def file_mark(columns: Iterable[Marks]) -> Mark | None:
    """The decimal mark of all the columns that show one, if they agree."""
    shown = {mark for marks in columns for mark, cell in ((".", marks.point), (",", marks.comma)) if cell}
    return "." if shown == {"."} else "," if shown == {","} else None


def settle(name: str, marks: Marks, given: Mark | None, in_file: Mark | None, delimiter: str | None) -> Notation:
    """The `decimal` field holds, then the column's own cells, then the other columns. Last comes a guess."""
    warning = None
    if given:
        decimal = given
    elif marks.point and marks.comma:
        # With a decimal comma both notations are read, but 1,234 could then be misread.
        decimal = "," if marks.mostly_comma or not marks.either_comma else "."
        fact = f"{name!r} mixes decimal points ({marks.point!r}) and commas ({marks.comma!r})." + (
            " Both were read as decimals." if decimal == "," else " The point was taken as the decimal mark."
        )
        warning = DataWarning.of("mixed_decimal_marks", fact, Remedy("If that is wrong", "decimal"), column=name)
    elif marks.point or marks.comma:
        decimal = "." if marks.point else ","
    elif in_file and not (in_file == delimiter == "," and marks.either_point):
        decimal = in_file
    else:
        return _guess(name, marks, delimiter, doubted=bool(in_file) or delimiter in (";", "\t", "|"))
    return Notation(decimal, _thousands(marks, decimal), warning=warning)


def settle_typed(name: str, marks: Marks, given: Mark | None, in_file: Mark | None) -> Notation:
    """Returns the notation of a column that the file holds as numbers. Only cells typed in as text can have commas."""
    if not (marks.comma or marks.either_comma):
        return Notation(".")
    return settle(name, Marks(comma=marks.comma, either_comma=marks.either_comma), given, in_file, None)


def _guess(name: str, marks: Marks, delimiter: str | None, doubted: bool) -> Notation:
    """Guesses the decimal mark of a column that does not show it.

    `1.234` is seldom anything but a decimal, so it gets a warning only where there is cause for doubt.
    """
    # Spreadsheets write semicolons where the comma is taken for decimals.
    decimal: Mark = "," if marks.either_comma and delimiter == ";" else "."
    cell = marks.either_comma or (marks.either_point if doubted else None)
    warning = None
    if cell:
        other = "." if decimal == "," else ","
        fact = (
            f"Nothing in the file tells thousands from decimals in {name!r}: {cell!r} was read as"
            f" {parse_number(cell, decimal):g}, and not as {parse_number(cell, other):g}."
        )
        warning = DataWarning.of("ambiguous_decimal", fact, Remedy("If that is wrong", "decimal", other), column=name)
    return Notation(decimal, _thousands(marks, decimal), True, warning)


def _thousands(marks: Marks, decimal: Mark) -> Mark | None:
    if decimal == ".":
        return "," if marks.either_comma else None
    return "." if marks.either_point and (marks.grouped_by_points or not marks.point) else None
