"""Draws any of the tables that `reports/tables.py` defines."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from evorules_service.cli.display.terminal import fits, say, styled, table
from evorules_service.reports.numbers import MINUS, UNDEFINED
from evorules_service.reports.table import Cell, ReportTable

_ASCII = str.maketrans({MINUS: "-", UNDEFINED: "-", "\N{MULTIPLICATION SIGN}": "x", "±": "+/-"})
_STYLES = {"worse": "red", "right": "bold"}


def show_table(found: ReportTable, *, with_note: bool = False) -> None:
    """A table that is wider than the terminal comes in several parts, each with its first column."""
    titles = [f"{column.title} {column.subject}".strip() for column in found.columns]
    are_names = [column.kind == "name" for column in found.columns]
    rows = [line for row in found.rows for line in _lines(row, are_names)]
    widths = [
        max(text.cell_len for text in (styled(title), *(row[at] for row in rows))) for at, title in enumerate(titles)
    ]
    for number, part in enumerate(_parts(widths)):
        own = [[row[at] for at in part] for row in rows]
        say(*[""] * (number > 0))
        table(
            [titles[at] for at in part], filter(any, own), [place for place, at in enumerate(part) if not are_names[at]]
        )
    if with_note and found.note:
        say(styled(found.note, "dim"))


def plain(figure: str) -> str:
    """Returns a figure in ASCII, which every terminal and every pipe can take."""
    return figure.translate(_ASCII)


def _lines(row: Sequence[Cell], are_names: Sequence[bool]) -> Iterator[list[Text]]:
    def text(cell: Cell, is_name: bool) -> Text:
        own = cell.text if is_name and cell.look != "range" else plain(cell.text)
        if cell.drifted:
            return styled(f"{own} (drift)" if is_name else f"drift: {own}", "yellow")
        return styled(own, _STYLES.get(cell.look.partition(" ")[0], ""))

    yield list(map(text, row, are_names))
    yield [
        styled("  " * is_name + plain(cell.below) if cell.below else "", "dim")
        for cell, is_name in zip(row, are_names, strict=True)
    ]


def _parts(widths: Sequence[int]) -> list[list[int]]:
    """Returns the positions of the columns of each part."""
    parts = [[0]]
    for at in range(1, len(widths)):
        if len(parts[-1]) > 1 and not fits(Text(" " * (sum(widths[each] + 2 for each in parts[-1]) + widths[at]))):
            parts.append([0])
        parts[-1].append(at)
    return parts
