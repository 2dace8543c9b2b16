"""Tells the columns that name or describe a row, which a model would learn by heart, from those that measure it."""

import re
from collections.abc import Sequence

import numpy as np

from evorules.arrays import Floats
from evorules.tables.profile.schema import LeftOut

_ID = frozenset({"id", "uuid", "guid", "identifier", "pk", "rowid", "ssn", "mrn", "iban", "email"})
_SUFFIXES = frozenset({"no", "nr", "nbr", "num", "number", "key", "code", "ref", "name"})
_PEOPLE = frozenset(
    {"applicant", "borrower", "client", "cust", "customer", "employee", "household", "member", "participant"}
    | {"patient", "person", "respondent", "student", "subject", "subscriber", "user"}
)
_THINGS = frozenset(
    {"account", "acct", "application", "card", "case", "claim", "contract", "encounter", "invoice", "loan", "order"}
    | {"phone", "policy", "record", "row", "sample", "session", "ticket", "transaction", "visit"}
)
_AMOUNT = re.compile("amount|balance|cost|income|price|revenue|salary|total|value|[$€£]", re.I)
_INDEX = re.compile(r"unnamed: ?0(\.\d+)?|__index_level_\d+__|index|idx|rownames?|row|no\.?|nr\.?|#|\.\.\.1", re.I)
_TOKEN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,64}|[^@\s]+@[^@\s]+\.\w+", re.I)
_NUMBER_WORD = re.compile(
    r"nummer|n[uú]m[eé]ro|numer\b|(?:\b|_|[a-z]{4})nr(?:\b|_)|\bn[°º]|№|номер|番号|编号|編號|번호", re.IGNORECASE
)
NEARLY_ALL = 0.98
# Excel's days from 1954 to 2064, and Unix time from 1973 to 2096 in seconds and in thousandths, millionths and so on.
_DATE_RANGES = ((20_000, 60_000), *((1e8 * 1000**step, 4e9 * 1000**step) for step in range(4)))
_FIRST_DAY = 3000


def named_code(name: str) -> bool:
    """Whether numbers under this name stand for things, as `country_code` does and `lines_of_code` does not."""
    *others, last = _words(name) or [""]
    return (last in ("id", "cd") or last.endswith(("code", "kode"))) and others[-1:] != ["of"]


def named_like_identifier(name: str) -> bool:
    words = _words(name)
    if not words:
        return False
    if words[0] in _ID or words[-1] in _ID or (len(words) == 1 and words[0] in _PEOPLE):
        return True
    owners = _PEOPLE | _THINGS
    if len(words) > 1 and words[-1] in _SUFFIXES:
        return words[-2] in owners or (words[0] in owners and words[-2] in _SUFFIXES)
    return any(words[-1].endswith(end) and words[-1].removesuffix(end) in owners for end in ("id", *_SUFFIXES))


def names_rows(name: str, distinct: int, present: int) -> bool:
    """Whether the name is an identifier's, and the values are too many for a category such as `region_id`."""
    if _INDEX.fullmatch(name) or "id" in _words(name)[1:-1]:
        return distinct == present >= 5
    if not named_like_identifier(name):
        return False
    of_people = any(word.startswith(person) for word in _words(name) for person in _PEOPLE)
    return distinct > (10 if of_people else 60) or (distinct >= 5 and 2 * distinct >= present)


def counts_rows(values: Floats) -> bool:
    """Whether each row's number is the last one's plus 1. A short run that starts past 1 may be years or ages."""
    if len(values) < 10 or (len(values) < 100 and values[0] not in (0, 1)):
        return False
    return bool(values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())


def numbers_rows(name: str, distinct: Floats, present: int) -> bool:
    """Whether whole numbers, given in order, were handed out and not measured.

    Amounts crowd around their usual size, or are round, and so they repeat. Numbers that are handed out fill one range
    or a few evenly, and either never repeat, or repeat far more than chance would have them.
    """
    if len(distinct) < 50 or distinct[0] < 0 or _AMOUNT.search(name):
        return False
    are_different = len(distinct) >= NEARLY_ALL * present
    # The chance that measured numbers would all differ is about e to the minus this.
    surprise = _repeats_by_chance(distinct) if len(distinct) == present >= 100 else 0
    ranges = _ranges(distinct)
    is_even = all(map(_is_even, ranges))
    if _NUMBER_WORD.search(name):
        return are_different or is_even
    if surprise > 7 or _are_round(distinct) or not is_even:
        return surprise > 7
    are_long = all(part[0] >= 10_000 and part[-1] < 10 * part[0] for part in ranges)
    return surprise > 4.6 or (are_long and (are_different or _repeat_apart(distinct, present)))


def may_number_rows(name: str, values: Floats) -> bool:
    """Whether a column that is not known for an identifier could still be one. Its values could also be amounts."""
    some = values[:: 1 + len(values) // 1000]
    if _AMOUNT.search(name) or (some % 1 > 0).any() or len(np.unique(some)) < 100:
        return False
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if len(distinct) < 100 or distinct[0] < 0 or _are_round(distinct):
        return False
    are_different = len(distinct) >= NEARLY_ALL * len(known)
    return are_different or (_repeat_apart(distinct, len(known)) and all(map(_is_even, _ranges(distinct))))


def _repeats_by_chance(distinct: Floats) -> float:
    """Returns how many equal pairs there would be among as many numbers, measured, that lie as densely as these."""
    reach = 8
    return float(((reach - 1) / (distinct[reach:] - distinct[:-reach])).sum() / 2)


def _repeat_apart(distinct: Floats, present: int) -> bool:
    """Whether the numbers repeat, though they lie too far apart to meet by chance."""
    return bool(present >= 1.5 * len(distinct) and np.median(np.diff(distinct)) >= 7)


def _are_round(distinct: Floats) -> bool:
    gaps = np.diff(distinct)
    return bool(np.mean(gaps % 5 == 0) > 0.5 or (gaps.min() > 1 and not (gaps % gaps.min()).any()))


def _ranges(distinct: Floats) -> list[Floats]:
    """Splits rising numbers where there is a wide gap, if that leaves a few ranges of some size."""
    gaps = np.diff(distinct)
    parts = np.split(distinct, 1 + np.flatnonzero(gaps > max(50 * np.median(gaps), gaps.sum() / 20)))
    return parts if min(map(len, parts)) >= 25 else [distinct]


def _is_even(distinct: Floats) -> bool:
    spread = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    uneven = np.abs(spread - np.linspace(0, 1, len(distinct))).max()
    return bool(uneven < np.clip(1.95 / np.sqrt(len(distinct)), 0.05, 0.15))  # Kolmogorov's bound for 999 in 1,000


def holds_dates(name: str, lowest: float, highest: float) -> bool:
    """Whether a number column is named like a date and lies where programs' counts of days or seconds do."""
    words = _words(name)
    named = {"date", "datetime", "timestamp"} & set(words) and "to" not in words  # not year_to_date
    ranges = _DATE_RANGES if named else _DATE_RANGES[1:] if words[-1:] in (["at"], ["time"], ["ts"]) else ()
    # Dates of birth go back further.
    lowest = max(lowest, _DATE_RANGES[0][0]) if lowest >= _FIRST_DAY else lowest
    return any(start <= min(lowest, highest) and highest <= end for start, end in ranges)


def text_role(name: str, sample: Sequence[str], distinct: int, present: int) -> LeftOut | None:
    """Returns why a column of text is no category, if it is not. `sample` has some dozens of its texts."""
    are_tokens = distinct > 60 and all(len(text) < 200 and _TOKEN.fullmatch(text) for text in sample[:10])
    if are_tokens or names_rows(name, distinct, present):
        return "identifier" if distinct == present else "group"
    if _is_prose(sample, distinct, present):
        return "text"
    return "identifier" if present >= 10 and distinct >= 0.95 * present else None


def _is_prose(sample: Sequence[str], distinct: int, present: int) -> bool:
    """Whether the texts are several words long and seldom repeat."""
    if distinct < 10 or (2 * distinct < present and distinct <= 200):
        return False
    words = np.mean([len(text[:1000].split()) for text in sample] or [0])
    return bool(words >= (3 if 2 * distinct >= present else 6))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name[:200])]
