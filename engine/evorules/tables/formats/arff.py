"""Weka's ARFF, dense and sparse. liac-arff refuses dates and ranges, and truncates decimals in integer columns."""

import re
from collections.abc import Callable, Iterable, Iterator

from evorules.errors import InputError
from evorules.tables.formats.source import Row, Source, blocks_of, check_width, named_source
from evorules.tables.formats.text import Text
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Reading

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.+)", re.I)
_CELL = re.compile(rf"\s*+({_QUOTED}|(?!['\"])[^,]*+)\s*+(,|$|%.*)")
_SPARSE_CELL = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|(?!['\"])[^,]*+)\s*+(?:,|$)")
_TOKEN = re.compile(rf"({_QUOTED}|[^\s,%]++)|%.*")
_SPARSE_END = re.compile(r"\}[\s,]*+(?:%[^}]*+)?$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

_Lines = Iterator[tuple[int, str]]


def open_arff(text: Text, options: ReadOptions, limits: ReadLimits) -> Source:
    stripped = ((number, line.strip()) for number, line in enumerate(text.open(), 1))
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes = _attributes(lines, limits)
    source = named_source([name for name, _, _ in attributes], Reading(format="arff", encoding=text.encoding), limits)
    unstated = []  # What a sparse row means by leaving a cell out.
    last_values: list[str] = []
    for name, (_, kind, number) in zip(source.names, attributes, strict=True):
        if kind.startswith("{"):
            source.categories.add(name)
            listed = kind[1:].rpartition("}")[0]
            last_values = ("," in listed and _between_commas(listed)) or _tokens(listed) or [""]
            unstated.append(last_values[0])
        elif kind.lower().startswith(("numeric", "real", "integer")):
            source.numbers.add(name)
            unstated.append("0")
        elif kind.lower().startswith(("string", "date")):
            unstated.append("")
        else:
            raise InputError(
                f"Row {number}: the ARFF attribute {name!r} has the type {kind[:40]!r}, which is not read."
            )
    source.sparse_cells = len(unstated) * text.data.count(b"\n{")
    # Weka takes no unquoted space or % in a value, but other programs write them.
    commas_first = bool(options.delimiter) or any("%" in value for value in last_values)
    readers = (_between_commas, _tokens) if commas_first else (_tokens, _between_commas)
    source.blocks = blocks_of(_rows(lines, unstated, readers), source.names)
    return source


def _attributes(lines: _Lines, limits: ReadLimits) -> list[tuple[str, str, int]]:
    """Reads the header up to `@data`, and returns each attribute's name, type and line."""
    attributes: list[tuple[str, str, int]] = []
    for number, line in lines:
        if line[:5].lower() == "@data" and attributes:
            return attributes
        if found := _ATTRIBUTE.fullmatch(line):
            kind = found[2]
            while kind.startswith("{") and "}" not in kind[-1000:] and (more := next(lines, None)):
                kind += more[1]
            attributes.append((_unquoted(found[1]), kind, number))
            check_width(len(attributes), limits)
        elif not line.lower().startswith(("@relation", "@input", "@output")):  # KEEL adds the last two
            raise InputError(f"Row {number} of the ARFF header is no @attribute with a name and a type: {line[:60]!r}.")
    raise InputError("The ARFF file has no @data section.")


def _rows(lines: _Lines, unstated: list[str], readers: Iterable[Callable[[str], list[str]]]) -> Iterator[Row]:
    """A dense row is read by the first reader that finds a cell for each attribute."""
    for number, line in lines:
        if line.startswith("{"):
            yield number, _sparse_cells(_SPARSE_END.sub("}", line), unstated, number)
            continue
        for read in readers:
            if len(cells := read(line)) == len(unstated):
                yield number, cells
                break
        else:
            raise _misfit(line, number, len(unstated))


def _misfit(line: str, number: int, attributes: int) -> InputError:
    cells = len(_tokens(line))
    if not cells:
        return InputError(f"Row {number} has a quote that is not closed at the end of its cell, or no cell at all.")
    fact = f"Row {number} has {cells} cells, but the ARFF header has {attributes} attributes."
    if line.endswith("}") and cells == attributes + 1:
        return InputError(f"{fact} Put row weights in an attribute of their own, and choose it as the job's weight.")
    return InputError(fact)


def _tokens(line: str) -> list[str]:
    """Returns a line's cells as Weka reads them, or none if a quote is left open.

    Commas and white space part the cells, and % begins a comment.
    """
    if "'" not in line and '"' not in line:
        cells = line.partition("%")[0].replace(",", " ").split()
        return ["" if cell == "?" else cell for cell in cells] if "?" in line else cells
    cells = list(filter(None, _TOKEN.findall(line)))
    unclosed = any(cell[0] in "'\"" and (len(cell) < 2 or cell[-1] != cell[0]) for cell in cells)
    return [] if unclosed else list(map(_unquoted, cells))


def _between_commas(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        cells = map(str.strip, re.split(r"\s%", line, maxsplit=1)[0].split("," if "," in line else "\t"))
        return ["" if cell == "?" else cell for cell in cells]
    found, at = [], 0
    while cell := _CELL.match(line, at):
        found.append(_unquoted(cell[1]))
        if cell[2] != ",":
            return found
        at = cell.end()
    return []


def _sparse_cells(line: str, unstated: list[str], number: int) -> list[str]:
    cells, inner, at = unstated.copy(), line[1:-1].strip(), 0
    while at < len(inner) and (cell := _SPARSE_CELL.match(inner, at)) and int(cell[1]) < len(cells):
        cells[int(cell[1])], at = _unquoted(cell[2]), cell.end()
    if at < len(inner) or not line.endswith("}"):
        raise InputError(f"Row {number} is no sparse row of {len(cells)} attributes, such as {{0 1.5, 3 yes}}.")
    return cells


def _unquoted(cell: str) -> str:
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell.strip() == "?" else cell.strip()
