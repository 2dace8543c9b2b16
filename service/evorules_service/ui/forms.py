"""What a form has sent. Columns, labels and values are sent by position, as a browser alters line ends in text."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError

from evorules.errors import InputError
from evorules_service.http.json_size import check_values
from evorules_service.http.problems import input_error
from evorules_service.http.strict_json import parse_json
from evorules_service.resources import Uses
from evorules_store.settings import Settings

Item = TypeVar("Item")
Checked = TypeVar("Checked", bound=BaseModel)

_MOST_FIELDS = 20_000  # a few for each column of the widest table


class Form:
    def __init__(self, items: Iterable[tuple[str, object]] = ()) -> None:
        self._values: dict[str, list[str]] = defaultdict(list)
        for name, value in items:
            if isinstance(value, str):
                if "\0" in value:
                    raise InputError("A field holds a NUL character. Remove it.")
                self._values[name].append(value)

    def __bool__(self) -> bool:
        return bool(self._values)

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def text(self, name: str, default: object = "") -> str:
        return next(iter(self.all(name)), str(default))

    def filled(self, *names: str, prefix: str = "") -> dict[str, str]:
        """The fields that were not left empty, by their names without `prefix`."""
        return {name: text for name in names if (text := self.text(prefix + name))}

    def choice(self, name: str, items: Sequence[Item]) -> Item | None:
        return item_at(self.text(name), items) if self.text(name) else None

    def choices(self, name: str, items: Sequence[Item]) -> list[Item]:
        return [item_at(text, items) for text in self.all(name)]


def item_at(position: str, items: Sequence[Item]) -> Item:
    if not (position.isdecimal() and len(position) < 10 and int(position) < len(items)):
        raise InputError("The form chose something that is not in its list. Load the page again.")
    return items[int(position)]


def number(text: str, what: str) -> float:
    """From an `<input type="number">`, which sends a decimal point whatever the user's language."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} needs a number.")
    return value


def json_of(content: bytes, settings: Settings) -> Any:
    """A field or a file that holds JSON, under the limits of the API's bodies."""
    check_values(content, settings)
    return parse_json(content)


def validated(kind: type[Checked], fields: dict[str, Any]) -> Checked:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise input_error(error) from None


async def _posted(request: Request, resources: Uses) -> Form:
    longest = resources.settings.max_request_bytes
    async with request.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=longest) as form:
        return Form(form.multi_items())


Posted = Annotated[Form, Depends(_posted)]
