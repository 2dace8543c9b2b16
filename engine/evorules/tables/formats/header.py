"""Finds the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from itertools import pairwise

from evorules.errors import InputError
from evorules.tables.formats.source import Row, Source, cite_rows, named_source
from evorules.tables.numeric import is_no_number
from evorules.tables.options import ReadLimits
from evorules.tables.profile import Reading

HEAD_ROWS = 200
"""How many rows that are not empty are looked at."""

_FIGURES = re.compile(r"[-+(\u2212]?[$€£]?\s?[.,]?[0-9][-0-9.,:/'\sT+eEZ]*[%$€£)]?")
"""Numbers and dates, roughly."""


def read_header(head: list[Row], given: int | None, reading: Reading, limits: ReadLimits) -> Source:
    """`head` has the first rows that are not empty. The body starts below the source's `reading.header_row`."""
    if not head and not given:
        raise InputError("The file is empty.")
    head = [(number, [cell.strip() for cell in cells]) for number, cells in head]
    if given == 0:
        width = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
        return named_source([""] * width, reading.model_copy(update={"header_row": 0}), limits)
    if given is None:
        at, doubt = _find(head)
    else:
        at, doubt = next((at for at, (number, _) in enumerate(head) if number == given), -1), None
        if at < 0:
            raise InputError(f"`header_row` is {given}, but that row is empty or past the end of the file.")
    number, names = head[at]
    source = named_source(names, reading.model_copy(update={"header_row": number}), limits)
    if doubt:
        source.warn("doubtful_header", doubt)
    if at and given is None:
        title = " ".join(filter(None, head[0][1]))[:60]
        source.warn(
            "skipped_rows",
            f"Row {number} was taken as the header, and what is above it was skipped"
            f" ({cite_rows([number for number, _ in head[:at]])}: {title!r}). Set `header_row` if that is wrong.",
        )
    return source


def _find(head: list[Row]) -> tuple[int, str | None]:
    """The header's position: the fullest row above the first that looks like data. With it, any cause for doubt."""
    body = [cells for _, cells in head[len(head) // 2 :]]
    filled = Counter(at for cells in body for at, cell in enumerate(cells) if not is_no_number(cell))
    figures = Counter(at for cells in body for at, cell in enumerate(cells) if is_figure(cell))
    numeric = sorted(at for at, count in figures.items() if count > 0.7 * filled[at])
    usual = sorted(map(_filled, body))[len(body) // 2]
    wide = [at for at, (_, cells) in enumerate(head) if 2 * _filled(cells) >= usual and _filled(cells) >= min(2, usual)]
    wide = [at for at in wide if not head[at][1][0].startswith("# ")] if _has_comments(head, wide) else wide

    def words(at: int) -> int:
        return sum(map(is_word, _cells_at(head[at][1], numeric)))

    if numeric:
        first_data = next((at for at in wide if _is_data(head[at][1], numeric, usual)), len(head))
        above = [at for at in wide if at < first_data or (_is_fullest(head, at) and words(at) == len(numeric))]
        if first_data == 1 and not head[0][1][0] and _filled(head[0][1]):
            above = [0]  # One name beside that of pandas' index, which is empty.
        if not above:
            return first_data, _numbered_header(head, first_data, numeric)
    else:
        above = wide[:1] + [at for at in wide[1:10] if _follows_title(head, at)]

    def rank(at: int) -> tuple[int, int, bool, int]:
        # A row label's column often has no name. Of equal rows, one after a gap follows a title.
        return min(_filled(head[at][1][1:]), len(filled)), words(at), _after_gap(head, at), -at

    at = max(above, key=rank)
    if 0 < words(at) <= sum(map(is_figure, _cells_at(head[at][1], numeric))):
        return at, _doubt(head[at][0], "it holds numbers")
    recurring = 0 if words(at) else 2 * _recurring(head, at)
    if recurring > _filled(head[at][1]):
        raise _no_header(head[at], "its cells come again as values in their columns")
    return at, _doubt(head[at][0], "some of its cells come again below") if recurring == _filled(head[at][1]) else None


def _has_comments(head: list[Row], wide: list[int]) -> bool:
    """Whether words follow the rows that start with #. If numbers do, the last of those rows is the header."""
    rest = [head[at][1] for at in wide if not head[at][1][0].startswith("# ")]
    return bool(rest) and not any(map(is_figure, rest[0]))


def _is_data(cells: list[str], numeric: list[int], usual: int) -> bool:
    under = _cells_at(cells, numeric)
    words, figures = sum(map(is_word, under)), sum(map(is_figure, under))
    # Names such as 2019 and 2020 are figures too, but a row of data has few words among its numbers.
    return (figures > 0 or _filled(cells) >= usual) and (words == 0 or (figures > 3 * words and not _in_steps(under)))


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
    """Among words alone, a later row is the header only if it is fuller than all above, and unlike those below."""
    return _is_fullest(head, at) and not _recurring(head, at) and (_after_gap(head, at) or _recurring(head, at + 1) > 0)


def _is_fullest(head: list[Row], at: int) -> bool:
    return all(_filled(above[1:]) < _filled(head[at][1][1:]) for _, above in head[:at])


def _recurring(head: list[Row], at: int) -> int:
    """How many of a row's cells come again in their column, other than in a copy of the whole row."""
    cells = head[at][1] if at < len(head) else []
    below = [row for _, row in head[at + 1 :] if row != cells]
    return sum(any(row[i : i + 1] == [cell] for row in below) for i, cell in enumerate(cells) if cell)


def _after_gap(head: list[Row], at: int) -> bool:
    """Whether an empty row is above this one, in a file that does not have one above every row."""
    gaps = [after[0] > before[0] + 1 for before, after in pairwise(head[max(0, at - 1) : at + 3])]
    return at > 0 and gaps[0] and (len(gaps) == 1 or not all(gaps))


def _doubt(number: int, why: str) -> str:
    return f"Row {number} was taken as the header, though {why}. If it is data, set `header_row` to 0."


def _no_header(row: Row, why: str) -> InputError:
    shown = ", ".join(repr(cell[:30]) for cell in row[1][:5])
    return InputError(
        f"The file seems to have no header row: row {row[0]} ({shown}) looks like data, since {why}. Add a row of"
        f" column names, or set `header_row` to 0 to have the columns numbered, or to {row[0]} if it is the header."
    )


def _cells_at(cells: list[str], columns: list[int]) -> list[str]:
    return [cells[at] for at in columns if at < len(cells)]


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def is_figure(cell: str) -> bool:
    return _FIGURES.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_no_number(cell) and not is_figure(cell)
