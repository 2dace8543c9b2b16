"""Finds the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.tables.formats.source import Row, Source, cite_rows, named_source
from evorules.tables.options import ReadLimits
from evorules.tables.profile.schema import Reading
from evorules.tables.values.numeric import is_no_number

HEAD_ROWS = 200
"""How many rows that are not empty are looked at."""

_FIGURES = re.compile(r"[-+(\u2212]?[$€£]?\s?[.,]?[0-9][-0-9.,:/'\sT+eEZ]*[%$€£)]?")
"""Numbers and dates, roughly."""


def read_header(head: list[Row], given: int | None, reading: Reading, limits: ReadLimits) -> Source:
    """Finds the header among `head`, the first rows that are not empty, and returns a source with its names.

    The body starts below the source's `reading.header_row`.
    """
    if not head and not given:
        raise InputError("The file is empty.")
    prose = {at for at, (_, cells) in enumerate(head) if all(cell.startswith(" ") for cell in cells[1:])}
    head = [(number, [cell.strip() for cell in cells]) for number, cells in head]
    if given == 0:
        width = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
        return named_source([""] * width, reading.model_copy(update={"header_row": 0}), limits)
    if given is None:
        at, doubt = _find(head, prose)
    else:
        at, doubt = next((at for at, (number, _) in enumerate(head) if number == given), -1), None
        if at < 0:
            raise InputError(f"Row {given} is empty or past the end of the file.", field="header_row")
    number, names = head[at]
    source = named_source(names, reading.model_copy(update={"header_row": number}), limits)
    if doubt:
        source.warn("doubtful_header", doubt, Remedy("If it is data", "header_row", 0))
    if at and given is None:
        title = " ".join(filter(None, head[0][1]))[:60]
        above = cite_rows([number for number, _ in head[:at]])
        fact = f"Row {number} was taken as the header, and what is above it was skipped ({above}: {title!r})."
        source.warn("skipped_rows", fact, Remedy("If that is wrong", "header_row"), rows=at)
    return source


@dataclass(frozen=True)
class _Shape:
    """What rows of data look like, judged by the later half of the first rows."""

    numeric: list[int]
    """The columns of numbers or dates."""
    usual: int
    """How many cells a row fills."""
    used: int
    """How many columns are ever filled."""
    width: int

    @classmethod
    def of(cls, head: list[Row]) -> "_Shape":
        body = [cells for _, cells in head[len(head) // 2 :]]
        filled = Counter(at for cells in body for at, cell in enumerate(cells) if not is_no_number(cell))
        figures = Counter(at for cells in body for at, cell in enumerate(cells) if is_figure(cell))
        numeric = sorted(at for at, count in figures.items() if count > 0.7 * filled[at])
        return cls(numeric, sorted(map(_filled, body))[len(body) // 2], len(filled), max(map(len, body)))

    def words(self, cells: list[str]) -> int:
        return sum(map(is_word, _cells_at(cells, self.numeric)))

    def figures(self, cells: list[str]) -> int:
        return sum(map(is_figure, _cells_at(cells, self.numeric)))

    def fits_data(self, cells: list[str]) -> bool:
        words, figures = self.words(cells), self.figures(cells)
        if not figures and _filled(cells) < self.usual:
            return False
        # Names such as 2019 and 2020 are figures too, but a row of data has few words among its numbers.
        return not words or (figures > 3 * words and not _in_steps(_cells_at(cells, self.numeric)))


def _find(head: list[Row], prose: set[int]) -> tuple[int, str | None]:
    """The header's position, and any cause for doubt. `prose` has the rows with a space after each delimiter."""
    shape = _Shape.of(head)
    wide = [at for at, (_, cells) in enumerate(head) if _filled(cells) >= max(shape.usual / 2, min(2, shape.usual))]
    wide = [at for at in wide if not head[at][1][0].startswith("# ")] if _has_comments(head, wide) else wide
    if not shape.numeric:
        above = wide[:1] + [at for at in wide[1:20] if _follows_title(head, at) and _repeats_follow(head, at)]
    else:
        first_data = next((at for at in wide if shape.fits_data(head[at][1])), len(head))
        named = (at for at in wide[:50] if at > first_data and _follows_title(head, at))
        above = [at for at in wide if at < first_data]
        above += [at for at in named if shape.words(head[at][1]) == len(shape.numeric)]
        if first_data == 1 and not head[0][1][0]:
            above = [0]  # One name, beside that of pandas' index, which is empty.
        if not above:
            return first_data, _numbered_header(head, first_data, shape.numeric)

    def rank(at: int) -> tuple[int, ...]:
        """The fullest row that is as wide as the data, a row label's column aside. Then one that follows a title."""
        cells = head[at][1]
        names = min(_filled(cells[1:]), shape.used, shape.width - 1)
        return names, shape.words(cells), _filled(cells) <= shape.width, _after_gap(head, at), at not in prose, -at

    at = max(above, key=rank)
    number, cells = head[at]
    if shape.words(cells):
        return at, _doubt(number, "it holds numbers") if shape.figures(cells) >= shape.words(cells) else None
    recurring = 2 * _recurring(head, at)
    if recurring > _filled(cells):
        raise _no_header(head[at], "its cells come again as values in their columns")
    return at, _doubt(number, "some of its cells come again below") if recurring == _filled(cells) else None


def _has_comments(head: list[Row], wide: list[int]) -> bool:
    """Whether words follow the rows that start with #. If numbers do, the last of those rows is the header."""
    rest = [head[at][1] for at in wide if not head[at][1][0].startswith("# ")]
    return bool(rest) and not any(map(is_figure, rest[0]))


def _numbered_header(head: list[Row], at: int, numeric: list[int]) -> str | None:
    """A first row that looks like data is a header only if its numbers run in steps, as years and positions do."""
    number, cells = head[at]
    if len(head) == 1 and not any(map(is_figure, cells)):
        return None
    if not _in_steps(_cells_at(cells, numeric)):
        raise _no_header(head[at], "it holds numbers where the rows below do")
    return _doubt(number, "it holds numbers")


def _in_steps(cells: list[str]) -> bool:
    whole = [int(cell) for cell in cells if cell.isascii() and cell.isdigit() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(whole)}
    if len(steps) != 1 or min(steps) <= 0 or len(whole) < sum(map(is_figure, cells)):
        return False
    return len(whole) > 3 or (steps == {1} and 1900 <= whole[0] <= 2100)


def _follows_title(head: list[Row], at: int) -> bool:
    """Whether a row is fuller than all above it, or comes after a few rows and a gap, and is unlike those below."""
    fullest = all(_filled(above[1:]) < _filled(head[at][1][1:]) for _, above in head[:at])
    return (fullest or (at < min(10, len(head) / 3) and _after_gap(head, at))) and not _recurring(head, at)


def _repeats_follow(head: list[Row], at: int) -> bool:
    """Whether a row of words stands out as names, by lying above values that repeat, or after a title and a gap."""
    narrower = _filled(head[at - 1][1]) < _filled(head[at][1])
    return (narrower and _after_gap(head, at)) or 2 * _recurring(head, at + 1) > _filled(head[at][1])


def _recurring(head: list[Row], at: int) -> int:
    """How many of a row's cells come again in their column. A few copies of the first row are a header's."""
    cells = head[at][1] if at < len(head) else []
    below = [row for _, row in head[at + 1 :]]
    if at == 0 and below.count(cells) <= max(1, len(below) / 12):
        below = [row for row in below if row != cells]
    return sum(any(row[i : i + 1] == [cell] for row in below) for i, cell in enumerate(cells) if cell)


def _after_gap(head: list[Row], at: int) -> bool:
    """Whether an empty row is above this one, in a file that does not have one above every row."""
    gaps = [after[0] > before[0] + 1 for before, after in pairwise(head[max(0, at - 1) : at + 3])]
    return at > 0 and gaps[0] and (len(gaps) == 1 or not all(gaps))


def _doubt(number: int, why: str) -> str:
    return f"Row {number} was taken as the header, though {why}."


def _no_header(row: Row, why: str) -> InputError:
    shown = ", ".join(repr(cell[:30]) for cell in row[1][:5])
    return InputError(
        f"The file seems to have no header row: row {row[0]} ({shown}) looks like data, since {why}.",
        Remedy("To have the columns numbered", "header_row", 0),
        Remedy("If it is the header", "header_row", row[0]),
    )


def _cells_at(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[at] for at in columns if at < len(cells)]


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def is_figure(cell: str) -> bool:
    return _FIGURES.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_no_number(cell) and not is_figure(cell)
