"""Labels as a request names them, and as a table spells them."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator

from evorules.errors import InputError
from evorules.tables.values.columns import CategorySpec
from evorules.tables.values.readers import category_reader


def label_text(label: object) -> object:
    """Returns a number or a boolean as text.

    Labels are text, but `1` and `true` are how people write the usual ones.
    """
    return str(label).lower() if isinstance(label, int | float) else label


Label = Annotated[str | None, BeforeValidator(label_text, json_schema_input_type=str | float | bool | None)]


def find_label(asked: str, labels: Iterable[str]) -> str | None:
    """Returns the label that `asked` stands for, in the table's own spelling, or None if there is none."""
    spec = CategorySpec(name="label", values=tuple(labels))
    code = category_reader(spec)(asked)
    return spec.values[code] if code >= 0 else None


def named_label(asked: str | None, labels: Iterable[str], field: str) -> str | None:
    """Returns the label that an option names, or None if it was left out.

    Raises InputError for `field` if none matches.
    """
    labels = tuple(labels)
    found = None if asked is None else find_label(asked, labels)
    if asked is not None and found is None:
        raise InputError(no_such_label(asked, labels), field=field)
    return found


def no_such_label(label: str, labels: Iterable[str]) -> str:
    return f"There is no label {label[:100]!r}. The labels are {listed(labels, 100)}."


def listed(names: Iterable[str], most: int = 10) -> str:
    """Quotes the first few names for a message, and counts the rest."""
    quoted = [repr(name[:100]) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")
