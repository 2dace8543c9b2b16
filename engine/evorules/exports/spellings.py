"""Unfolds the cell readers into look-up tables, for languages that cannot run them.

Each entry is found by asking the reader itself, so no entry can say something else than the API does.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from evorules.errors import InputError
from evorules.tables.values.columns import MISSING, UNLISTED, CategorySpec, NumberSpec
from evorules.tables.values.readers import category_reader, number_reader
from evorules.tables.values.scalars import retyped

SPACES = "".join(char for char in map(chr, range(0x3001)) if char.isspace())
"""What the readers trim from a cell."""
SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
"""The same, as a pattern."""

ISO_TAIL = "([.,][0-9]+)? ?(Z|[-+]([01][0-9]|2[0-3])(:?[0-5][0-9])?)?"
"""What may follow an ISO time: a fraction of a second, and a zone."""

# Every mix of case is listed for up to this many letters outside ASCII. Each more would double the list.
_MIXED_LETTERS = 3


INVISIBLE = "\u200b\ufeff"


@dataclass(frozen=True)
class Spellings:
    """How text becomes a value, or None for a missing one.

    The text is trimmed, unless it is in `padded`. It is looked up in `exact`, and then in `folded`: in lower case and,
    if `loose`, without INVISIBLE characters and with one space for each run of spaces. What is in neither is a category
    that no rule names.
    """

    padded: list[str]
    exact: dict[str, str | None]
    folded: dict[str, str | None]
    loose: bool


def spellings(spec: CategorySpec, named: Collection[str], lower: Callable[[str], str]) -> Spellings:
    """Returns the tables by which another language tells which category a text is.

    `named` are the values that the rules name. `lower` does what that language's lower case does.
    """
    read, named = category_reader(spec), set(named)

    def fold(text: str) -> str:
        text = lower(text)
        return text if spec.case_sensitive else re.sub("[ \xa0]+", " ", re.sub(f"[{INVISIBLE}]", "", text))

    known = {text: read(text) for text in (*spec.values, *spec.spellings, "", *spec.missing_markers)}
    padded = [text for text, code in known.items() if read(text.strip()) != code]
    exact = {text: code for text, code in known.items() if text == text.strip() or text in padded}
    others = retyped({text: code for text, code in known.items() if code >= 0})
    variants = {variant: read(variant) for text in (*known, *others) for variant in _variants(text.strip())}
    folded: dict[str, int] = {}
    # Known texts come last: where `Aa` and `aa` are both values, an unknown spelling tells which one `AA` is.
    for text, code in sorted(variants.items(), key=lambda item: item[0] in known):
        if code == UNLISTED or (code != MISSING and spec.values[code] not in named):
            continue
        if code == MISSING or (spec.case_sensitive and text.lower() not in ("true", "false")):
            exact[text] = code
        elif text not in known or read(text.swapcase()) == code:
            folded.setdefault(fold(text), code)
    exact |= {text: code for text, code in variants.items() if code >= 0 and folded.get(fold(text), code) != code}
    kept = {*spec.values, *padded}  # the rest need no entry where the second look-up finds the same
    exact = {text: code for text, code in exact.items() if text in kept or folded.get(fold(text)) != code}
    value = {MISSING: None, **dict(enumerate(spec.values))}
    first, second = ({text: value[code] for text, code in table.items()} for table in (exact, folded))
    return Spellings(padded, first, second, not spec.case_sensitive)


def sentinels(spec: NumberSpec) -> list[float]:
    """The numbers, such as -999, that stand for a missing value."""
    read = number_reader(spec.model_copy(update={"missing_markers": ()}))
    found = set()
    for marker in spec.missing_markers:
        with suppress(InputError):  # most markers are words
            found.add(read(marker))
    return sorted(number for number in found if not math.isnan(number))


def _variants(text: str) -> Iterator[str]:
    """Yields other ways to write a text: as a float, in other case, with accents as marks, with or without a stop."""
    yield from (text.removesuffix(".0"), f"{text}.0")
    stops = (text, text[:-1] if text.endswith(".") else f"{text}.")
    for form in dict.fromkeys(unicodedata.normalize(form, stop) for stop in stops for form in ("NFC", "NFD", "NFKC")):
        yield from (form, form.lower(), form.upper(), form.title(), form.capitalize(), form.swapcase())
        choices = [(char,) if char.isascii() else tuple(dict.fromkeys((char, char.swapcase()))) for char in form]
        if sum(len(choice) > 1 for choice in choices) <= _MIXED_LETTERS:
            yield from map("".join, product(*choices))
