"""Finds the columns of a sheet that show their numbers as percentages. calamine gives no cell's format."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import ZipFile

_BUILT_IN = ("9", "10")  # 0% and 0.00%, in ECMA-376, part 1, 18.8.30
# A sign in quotes, or after a backslash, _ or *, is only printed: the number is not scaled.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_ROWS = 1000  # A column is formatted as one, and this parser is far slower than calamine.


def percent_columns(archive: ZipFile, sheet: str, header_row: int) -> set[int]:
    """The columns, counted from 0 for A, in which most numbers below the header have a percent format."""
    try:
        book = _targets(archive, "", "/officeDocument").popitem()[1]
        styles = _percent_styles(archive, _targets(archive, book, "/styles").popitem()[1])
        if not styles:
            return set()
        entry = next(entry for entry in _elements(archive, book, "sheet") if entry.get("name") == sheet)
        link = next(value for name, value in entry.items() if name.endswith("}id"))
        return _mostly(_elements(archive, _targets(archive, book, "/worksheet")[link], "row"), styles, header_row)
    except (KeyError, StopIteration, ParseError, ValueError):
        return set()  # A workbook need not have styles.


def _mostly(rows: Iterator[Element], styles: set[str], header_row: int) -> set[int]:
    lead: Counter[int] = Counter()
    formatted, number = set(), 0
    for row in rows:
        number, at = int(row.get("r", number + 1)), -1
        if number > header_row + _ROWS:
            break
        for cell in row if number > header_row else ():
            letters = cell.get("r", "").rstrip("0123456789").upper()[::-1]
            at = sum((ord(char) - 64) * 26**place for place, char in enumerate(letters[:3])) - 1 if letters else at + 1
            if cell.get("s", "0") in styles:
                formatted.add(at)
            if len(cell) and cell.get("t", "n") == "n":
                lead[at] += 1 if cell.get("s", "0") in styles else -1
    return {at for at in formatted if lead[at] >= 0}


def _percent_styles(archive: ZipFile, path: str) -> set[str]:
    codes = dict.fromkeys(_BUILT_IN, "%")
    for formats in _elements(archive, path, "numFmts"):
        codes |= {entry.get("numFmtId", ""): _LITERAL.sub("", entry.get("formatCode", "")[:255]) for entry in formats}
    styles = (style for listed in _elements(archive, path, "cellXfs") for style in listed)
    return {str(at) for at, style in enumerate(styles) if "%" in codes.get(style.get("numFmtId", "0"), "")}


def _targets(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The paths of the parts of this kind that `part` links to, by id."""
    folder, name = posixpath.split(part)
    links = _elements(archive, posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        for link in links
        if link.attrib["Type"].endswith(kind)
    }


def _elements(archive: ZipFile, path: str, tag: str) -> Iterator[Element]:
    with archive.open(path) as stream:
        for _, element in iterparse(stream):
            if element.tag.rpartition("}")[2] == tag:
                yield element
                element.clear()
