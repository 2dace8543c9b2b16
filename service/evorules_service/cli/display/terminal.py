"""Lines, tables and progress bars. Answers go to standard output, and all else to standard error.

No string is read as Rich markup, and a character that could steer a terminal is spelled out.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

_out = Console(markup=False, emoji=False, highlight=False)
_err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_ROOMY = 100_000  # in a pipe or a file, nothing is wrapped or cut
_WHOLE = 24  # a column up to this wide, as one of ids is, is never wrapped


def printable(text: str, keep: str = "") -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in keep else json.dumps(char)[1:-1] for char in text)


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(*lines: str | Text, hang: int = 0, aside: bool = False) -> None:
    """Prints lines. In a terminal, a long one is wrapped between words, and goes on `hang` cells in."""
    console = _err if aside else _out
    for line in lines:
        text = styled(line) if isinstance(line, str) else line
        if console.is_terminal and text.cell_len > console.width > 2 * hang:
            first, *rest = text[hang:].wrap(console, console.width - hang)
            parts = [Text.assemble(text[:hang], first), *(Text(" " * hang) + part for part in rest)]
            for part in parts:
                part.rstrip()
            text = Text("\n").join(parts)
        console.print(text, soft_wrap=True)


def fits(line: Text) -> bool:
    return not _out.is_terminal or line.cell_len <= _out.width


def heading(text: str) -> None:
    say("", styled(text, "bold"))


def note(text: str) -> None:
    say(styled(text, "dim"), aside=True)


def complain(message: str) -> None:
    say(Text.assemble(("evorules: ", "bold red"), printable(message)), aside=True)


def table(titles: Sequence[str], rows: Iterable[Sequence[str | Text]], right: Iterable[int] = ()) -> None:
    """Prints a table. `right` has the positions of the columns of figures, which are aligned to the right."""
    cells = [[styled(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    figures = set(right)
    columns = [
        Column(
            styled(title),
            justify="right" if at in figures else "left",
            overflow="fold",
            no_wrap=max((row[at].cell_len for row in cells), default=0) <= _WHOLE and len(title) <= _WHOLE,
        )
        for at, title in enumerate(titles)
    ]
    grid = Table(*columns, box=None, pad_edge=False, header_style="dim", show_header=any(titles))
    for row in cells:
        grid.add_row(*row)
    options = _out.options.update_width(_ROOMY)
    # Rich would cut figures short to fit. Where wrapping the long columns is not enough, the terminal wraps the lines.
    least = sum(2 + (_widest(column) if column.no_wrap else _WHOLE) for column in columns) - 2
    if _out.is_terminal:
        options = options.update_width(max(_out.width, least))
    for segments in _out.render_lines(grid, options, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        _out.print(line, soft_wrap=True)


def _widest(column: Column) -> int:
    return max(cell.cell_len for cell in (column.header, *column.cells) if isinstance(cell, Text))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Gives `show(activity, share)`, with None for a share that is not known. Only a terminal gets the bar."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=_err, transient=True, disable=not _err.is_interactive) as progress:
        progress.add_task("", total=None, visible=False)
        [task] = progress.tasks

        def show(activity: str, share: float | None) -> None:
            # Set directly, as `update` cannot take a total away again.
            task.description, task.completed, task.total = printable(activity), share or 0, None if share is None else 1
            task.visible = True

        yield show


def answer(document: Any, as_json: bool, show: Callable[[Any], None]) -> None:
    if as_json:
        print(json.dumps(document, indent=2), flush=True)  # in ASCII, which no terminal obeys
    else:
        show(document)


def deliver(lines: Iterable[bytes], output: Path | None) -> None:
    """A UTF-8 file, byte for byte, unless it is going to a terminal."""
    if output is not None:
        with output.open("wb") as file:
            file.writelines(lines)
    elif sys.stdout.isatty():
        sys.stdout.writelines(printable(line.decode(), keep="\n\t") for line in lines)
    else:
        sys.stdout.buffer.writelines(lines)
    sys.stdout.flush()


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
