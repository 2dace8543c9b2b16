"""Checks that a column can be a target, and says what is worth knowing about its labels."""

from collections.abc import Mapping

from evorules.errors import InputError, LimitError
from evorules.remedies import Remedy
from evorules.tables.labels import listed
from evorules.tables.profile.schema import MAX_LISTED_LABELS, ColumnProfile, Profile, closest_name
from evorules.warnings import DataWarning

RARE_ROWS = 10
# Grades, stars and class numbers are few. More different numbers than this are an age, a count or an amount.
_MOST_WHOLE_NUMBERS = 20
_MOST_FRACTIONS = 10


def target_labels(name: str, profile: Profile, max_labels: int) -> dict[str, int]:
    """Returns the rows of each label, commonest first. Raises InputError if the column is no target."""
    names = [column.name for column in profile.columns]
    if name not in names:
        hint = f" Did you mean {close!r}?" if (close := closest_name(name, names)) else ""
        raise InputError(
            f"The table has no column {name!r}.{hint} Its columns are {listed(names, 200)}.", field="target"
        )
    column = profile.column(name)
    rows, count = profile.rows - column.missing, column.distinct if column.labels is None else len(column.labels)
    if count == 0:
        raise InputError(
            f"The target {name!r} is empty in every row. Choose a column that holds labels.", field="target"
        )
    if count == 1:
        raise InputError(
            f"The target {name!r} has only one value, {listed(column.labels or ())}, so there is nothing to tell"
            " apart. Add rows of another label, or choose another column.",
            field="target",
        )
    if _is_measurement(column, rows):
        raise InputError(
            f"The target {name!r} looks like a measurement: it has {count:,} different numbers, from {column.min:g}"
            f" to {column.max:g}. Rules predict labels, so group the numbers into a few classes.",
            Remedy("If they are class codes", "types", "category", name),
            field="target",
        )
    if column.labels is None or count > max_labels:
        raise LimitError(
            f"The target {name!r} has {count:,} labels, and the limit is {min(max_labels, MAX_LISTED_LABELS)}."
            " Merge the rare ones, or choose another column.",
            field="target",
        )
    if count > max(_MOST_FRACTIONS, 0.8 * rows):
        raise InputError(
            f"The target {name!r} has {count} labels in {rows} rows, like an identifier. Choose a column whose values"
            " repeat.",
            field="target",
        )
    return column.labels


def rarer_label(weights: Mapping[str, float]) -> str | None:
    """Returns the default label of interest: the rarer of two, or of two equal ones the later in text order."""
    return max(weights, key=lambda label: (-weights[label], label)) if len(weights) == 2 else None


def label_warnings(column: ColumnProfile, labels: Mapping[str, int]) -> list[DataWarning]:
    messages = {}
    if column.missing:
        rows = "1 row has no label and is" if column.missing == 1 else f"{column.missing:,} rows have no label and are"
        messages["unlabelled_rows"] = f"{rows} left out of training, as {column.name!r} is missing there."
    if single := [label for label, rows in labels.items() if rows == 1]:
        messages["single_row_label"] = (
            f"A label with a single row cannot be evaluated, as that row is either learned or tested: {listed(single)}."
            " Check its spelling, or merge it with another label."
        )
    if rare := [label for label, rows in labels.items() if 1 < rows < RARE_ROWS]:
        messages["rare_label"] = (
            f"A label with fewer than {RARE_ROWS} rows is hard to learn, and its figures are rough: {listed(rare)}."
        )
    return [DataWarning(code=code, column=column.name, message=message) for code, message in messages.items()]


def _is_measurement(column: ColumnProfile, rows: int) -> bool:
    if column.type != "number":
        return False
    seldom_repeats = column.distinct > max(4, rows / 2)
    return seldom_repeats or column.distinct > (_MOST_WHOLE_NUMBERS if column.whole else _MOST_FRACTIONS)
