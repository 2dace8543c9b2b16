"""Records' ids. They match as categories do, so the number 123 and the texts `123` and `123.0` are one id."""

from collections.abc import Collection
from hashlib import blake2b

from evorules.errors import InputError
from evorules.tables.values.scalars import category_key, cell_text, loose_key

MAX_ID_LENGTH = 200
_EXACT = 2**53  # from here on, a float no longer holds every digit


def id_text(cell: object) -> str:
    """Returns the id as trimmed text, which is empty for a blank. The InputError never quotes the cell."""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float | None):
        raise InputError("An id must be text or a number.")
    if isinstance(cell, float) and abs(cell) >= _EXACT:
        raise InputError("This number is too long to be read digit for digit. Send it as text.")
    if len(text := cell_text(cell).strip()) > MAX_ID_LENGTH:
        raise InputError(f"An id may have up to {MAX_ID_LENGTH} characters.")
    return text


def id_hash(text: str) -> int:
    """Returns a signed number of 64 bits that is the same for all ids that may match."""
    key = _loosely(text).lstrip("0").encode(errors="replace")
    return int.from_bytes(blake2b(key, digest_size=8).digest(), signed=True)


def matching_ids(asked: str, known: Collection[str]) -> list[str]:
    """Returns those of the `known` ids that `asked` stands for.

    An id that is spelled just so comes first, since `aB3` and `Ab3` may be two people. Failing that, letter case and
    spacing do not count. Failing that, `7` is `007` after a spreadsheet has dropped its zeros, if it can be no other.
    """
    if len(known) == 1 and asked in known:  # by far the commonest case
        return [asked]
    for key in (_exactly, _loosely):
        if found := [each for each in known if key(each) == key(asked)]:
            return found
    padded = [each for each in known if each.isdecimal() and each.lstrip("0") == _exactly(asked)]
    return padded if len(padded) == 1 else []


def _exactly(text: str) -> str:
    return category_key(text, case_sensitive=True)


def _loosely(text: str) -> str:
    return loose_key(category_key(text, case_sensitive=False))
