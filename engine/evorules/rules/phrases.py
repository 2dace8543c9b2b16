"""Names, numbers and a record's values in words. Only the standard library is used: the Python export embeds this."""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence

Cut = tuple[float, bool]
"""A threshold, and whether it belongs to the numbers below it, as with `<=` and `>`."""

_BARE = re.compile(r"\w([\w .+/%-]*[\w%])?")
_JOINTS = re.compile(r"\b(IF|AND|OR|THEN|ELSE|in|is|not|or)\b|^missing$| \+|  ")
_NUMERAL = re.compile(r"[\d.]+(e[+-]?\d+)?")
# A reason must fit into a letter, and a call may have 40,000 of them.
_LONGEST_NAME, _MOST_FACTS = 100, 4


def name_text(name: str) -> str:
    """A column, value or label; in quotes where a reader could take it for a part of the sentence."""
    return name if _BARE.fullmatch(name) and not _JOINTS.search(name) else quoted_text(name)


def quoted_text(name: str) -> str:
    quoted = json.dumps(name, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)


def column_text(name: str) -> str:
    return f'"{name}"' if _NUMERAL.fullmatch(name) else name_text(name)


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(number + 0.0).removesuffix(".0")


def signed_text(points: float) -> str:
    """Points to the thousandth, in which scores are added, with a sign unless they are 0."""
    return f"{'+' * (round(points, 3) > 0)}{number_text(round(points, 3))}"


def facts_text(facts: Sequence[tuple[str, float | str | None, Sequence[Cut]]], fills: Mapping[str, float | str]) -> str:
    """What is true of a record, from some of its columns, their values, and the rising cuts that rules make in each.

    A value is a number, a category, NaN where it is missing, or None for a category that the model does not list.
    `fills` has what a missing value was read as, by column.
    """
    said = [_fact(column_text(_short(name)), value, cuts, fills.get(name)) for name, value, cuts in facts[:_MOST_FACTS]]
    return " AND ".join(said + [f"{len(facts) - _MOST_FACTS:,} more"] * (len(facts) > _MOST_FACTS))


def value_text(value: float | str) -> str:
    return name_text(_short(value)) if isinstance(value, str) else number_text(value)


def _fact(column: str, value: float | str | None, cuts: Sequence[Cut], fill: float | str | None) -> str:
    if value is None:
        return f"{column} is rare or unseen"
    if isinstance(value, str):
        return f"{column} = {value_text(value)}"
    if value != value:
        return f"{column} is missing" + ("" if fill is None else f", and counts as {value_text(fill)}")
    if not cuts:
        return f"{column} is present"
    at = bisect_left(cuts, (value, True))
    if at == len(cuts):
        return f"{column} {'>' if cuts[-1][1] else '>='} {number_text(cuts[-1][0])}"
    start = f"{number_text(cuts[at - 1][0])} {'<' if cuts[at - 1][1] else '<='} " if at else ""
    return f"{start}{column} {'<=' if cuts[at][1] else '<'} {number_text(cuts[at][0])}"


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."
