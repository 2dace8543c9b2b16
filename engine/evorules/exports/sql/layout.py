"""Lays SQL out in lines. Lines are kept in lists and never split, since a quoted name may hold a line break."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Lines = list[str]
_Part = TypeVar("_Part")

# SQLite and DuckDB refuse an expression that is 1,000 deep, as a flat sum of 1,000 terms is, and SQLite a call with
# more than 100 arguments.
_GROUP = 50


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def around(before: str, lines: Lines, after: str = "") -> Lines:
    """The same lines, with text before the first and after the last."""
    lines = [before + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + after]


def case(branches: Sequence[tuple[str, str]], otherwise: str | Lines, of: str | None = None) -> Lines:
    """A CASE from pairs of WHEN and THEN, or `otherwise` alone if there are none."""
    last = [otherwise] if isinstance(otherwise, str) else otherwise
    if not branches:
        return last
    body = [f"WHEN {when} THEN {then}" for when, then in branches] + around("ELSE ", last)
    return ["CASE" if of is None else f"CASE {of}", *indented(body), "END"]


def select(columns: Sequence[Lines]) -> Lines:
    listed = [line for column in columns[:-1] for line in around("", column, ",")] + columns[-1]
    return ["SELECT", *indented(listed)]


def shallow(parts: list[_Part], group: Callable[[list[_Part]], _Part]) -> list[_Part]:
    """The parts, put in groups until they are few enough for one expression."""
    while len(parts) > _GROUP:
        groups = [parts[start : start + _GROUP] for start in range(0, len(parts), _GROUP)]
        parts = [group(members) if len(members) > 1 else members[0] for members in groups]
    return parts


def joined(operator: str, parts: list[str]) -> str:
    return f" {operator} ".join(shallow(parts, lambda members: f"({joined(operator, members)})"))


def added(terms: list[Lines]) -> Lines:
    first, *rest = shallow(terms, lambda members: ["(", *indented(added(members)), ")"])
    return first + [line for term in rest for line in around("+ ", term)]
