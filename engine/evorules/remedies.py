"""The option that mends a warning or an error. The API, the pages and the command line each name it in their terms."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Remedy:
    """Reads as one sentence: the `purpose`, then what to do with the `option`."""

    purpose: str
    """Such as "To keep it" or "If that is wrong". It names no option and quotes no cell."""
    option: str
    """A field of an upload or a request, with points between its parts, as in `params.max_rules`."""
    value: str | bool | int | float | None = None
    """What to set it to, where that is known."""
    column: str | None = None
    """The column to name in an option that lists columns (`include`), or to give the value (`types`)."""


def as_field(remedy: Remedy) -> str:
    """What to do, in the terms of the API and the library."""
    if remedy.value is None:
        return f"set `{remedy.option}`" if remedy.column is None else f"name it in `{remedy.option}`"
    value = remedy.value if remedy.column is None else {remedy.column: remedy.value}
    return f"set `{remedy.option}` to {json.dumps(value, ensure_ascii=False)}"


def worded(fact: str, remedies: Iterable[Remedy], action: Callable[[Remedy], str] = as_field) -> str:
    return "".join([fact, *(f" {remedy.purpose}, {action(remedy)}." for remedy in remedies)])


def fact_of(message: str, remedies: Iterable[Remedy]) -> str:
    """A message of the API's without its remedies."""
    return message.removesuffix(worded("", remedies))
