"""Typed lines in place of a request's list of rules, or of overrides. They are checked later, as the JSON would be."""

from collections.abc import Iterator
from typing import Any, Literal

from evorules.errors import InputError
from evorules.rules.definition import MAX_SCORE
from evorules.rules.given import override_ids


def typed_lines(given: object, kind: Literal["rule", "override"], most: int) -> object:
    """Returns a text as a list of JSON objects, and a list with its texts as such. Anything else stays as it is.

    An override without an id gets the first of `k1`, `k2` and so on that is free.
    """
    items = [given] if isinstance(given, str) else given
    if not isinstance(items, list) or len(items) > most or not any(isinstance(item, str) for item in items):
        return given
    found: list[Any] = []
    for at, item in enumerate(items, 1):
        try:
            found += _objects(item, kind, most - len(found)) if isinstance(item, str) else [item]
        except InputError as error:
            raise ValueError(f"in item {at}: {error.fact}" if len(items) > 1 else error.fact) from None
    free = override_ids([each.get("id") for each in found if isinstance(each, dict)])
    is_nameless = (kind == "override" and isinstance(each, dict) and "id" not in each for each in found)
    return [{"id": next(free), **each} if lacks else each for each, lacks in zip(found, is_nameless, strict=True)]


def _objects(text: str, kind: str, most: int) -> Iterator[dict[str, Any]]:
    from evorules.rules.language.statements import read_statements  # the parser is slow to import

    for line in read_statements(text, most).lines:
        if line.is_override and kind == "rule":
            raise line.label.mistake("This is an override. Give it in `overrides`, or start from a stored model.")
        fields = {"label": line.label.text, "conditions": [test.condition for test in line.tests], **line.fields}
        if line.worth and kind == "override":
            raise line.worth.mistake("An override sets the label, and has no points.")
        if line.worth and 0.001 <= abs(line.worth.number) <= MAX_SCORE:
            fields["weight"] = abs(line.worth.number)
        yield fields | ({"id": line.id.text} if line.id else {})
