"""The columns that are not trained on: what is said of them, and which of those that repeat is the group."""

import re
from collections.abc import Iterable

from evorules.remedies import Remedy
from evorules.tables.profile.schema import ColumnProfile, LeftOut
from evorules.warnings import DataWarning

LEFT_OUT = {
    "identifier": ("identifier", "looks like an identifier"),
    "group": ("repeated_identifier", "looks like an identifier whose values repeat"),
    "date": ("date", "holds dates"),
    "text": ("free_text", "looks like free text"),
    "empty": ("empty_column", "has no values"),
    "logged": ("logged_time", "is when each decision was logged, which a call does not say"),
}
LEFT_OUT_CODES = frozenset({*(code for code, _ in LEFT_OUT.values()), "nested_values"})
"""The warnings that hold only of a job that leaves the column out for that reason."""
_PERSON = re.compile("applicant|borrower|client|cust|employee|member|patient|person|student|subject|user", re.I)
_HELD = re.compile("acc(oun)?t|card|contract|household|loan|policy", re.I)
_ROWS_FOR_EACH_VALUE = 4


def left_out_warning(name: str, why: LeftOut) -> DataWarning:
    code, reason = LEFT_OUT[why]
    if why == "date":
        fact = f"{name!r} {reason}. No rule tests a date itself, but one may test a feature such as its weekday."
        return DataWarning.of(code, fact, Remedy("To test on the latest rows by it", "evaluation.column"), column=name)
    remedies = [] if why == "empty" else [Remedy("To keep it", "include", column=name)]
    return DataWarning.of(code, f"{name!r} {reason}, so it is left out of training.", *remedies, column=name)


def as_group(warning: DataWarning) -> DataWarning:
    """The `repeated_identifier` of the one column that is the group."""
    return warning.with_fact(
        f"{warning.fact} It is taken as the group, so that rows that share a value stay on one side of each split."
    )


def choose_group(columns: Iterable[ColumnProfile], rows: int) -> str | None:
    """A person's, or else that of what a person holds, as it is people who come back. Else that with most values."""

    def fitness(column: ColumnProfile) -> tuple[bool, bool, bool, int]:
        name = column.name
        return not never_repeats(column, rows), bool(_PERSON.search(name)), bool(_HELD.search(name)), column.distinct

    repeating = [column for column in columns if column.left_out == "group"]
    return max(repeating, key=fitness).name if repeating else None


def is_shared(column: ColumnProfile, rows: int) -> bool:
    """Whether an identifier beside the group names what many people share, such as a merchant: a rule can use that."""
    many = rows - column.missing >= _ROWS_FOR_EACH_VALUE * column.distinct
    return column.left_out == "group" and many and not (_PERSON.search(column.name) or _HELD.search(column.name))


def never_repeats(column: ColumnProfile, rows: int) -> bool:
    return column.distinct >= 0.9 * (rows - column.missing)
