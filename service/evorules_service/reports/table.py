"""A table of a report: what it says, and not how it is drawn."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

Row = TypeVar("Row")


@dataclass(frozen=True)
class Cell:
    text: str
    below: str = ""
    """A smaller line, such as an interval."""
    share: float | None = None
    """The length of its bar, in a column of gauges."""
    label: str | None = None
    """The label whose colour it has."""
    look: str = ""
    """A word for what stands out about it, such as `worse`."""
    drifted: bool = False


@dataclass(frozen=True)
class Column(Generic[Row]):
    """`subject` is users' text that ends the title, such as a label."""

    title: str
    cell: Callable[[Row], Cell | str]
    kind: Literal["name", "number", "gauge"] = "number"
    subject: str = ""
    minor: bool = False
    """Whether a narrow screen may go without it."""
    shown: object = True


@dataclass(frozen=True)
class ReportTable:
    """Only names hold users' text. A table's first column names its rows, if it holds names."""

    title: str
    columns: list[Column[Any]]
    rows: list[list[Cell]]
    note: str = ""
    """What a reader needs to understand it."""


def table_of(title: str, rows: Iterable[Row], columns: Iterable[Column[Row]], note: str = "") -> ReportTable:
    shown = [column for column in columns if column.shown]
    cells = ((column.cell(row) for column in shown) for row in rows)
    return ReportTable(
        title, shown, [[Cell(own) if isinstance(own, str) else own for own in row] for row in cells], note
    )
