"""What a form has sent. Columns, labels and values are sent by position, as a browser alters line ends in text."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from markupsafe import Markup
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile

from evorules.errors import InputError
from evorules_service.http.json_size import check_values
from evorules_service.http.strict_json import parse_json
from evorules_service.reports.numbers import MINUS
from evorules_service.ui import messages
from evorules_store.settings import Settings

Item = TypeVar("Item")
Checked = TypeVar("Checked", bound=BaseModel)

# Nobody spells one and a half as 1.500, but a German may so spell fifteen hundred.
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3}|\.[0-9]00)")
_WITH_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+")


class Form:
    """The macros of `parts/controls.html` show its values again, and its `fault` beside the control that it names."""

    def __init__(self, items: Iterable[tuple[str, object]] = ()) -> None:
        self.values: dict[str, list[str]] = defaultdict(list)
        self.file: UploadFile | None = None
        self.fault: messages.Fault | None = None
        for name, value in items:
            if isinstance(value, str):
                if "\0" in value:
                    raise InputError("A field holds a NUL character. Remove it.")
                self.values[name].append(value)
            elif isinstance(value, UploadFile) and value.filename:
                self.file = value

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def text(self, name: str, default: object = "") -> str:
        return next(iter(self.all(name)), str(default))

    def filled(self, *names: str, prefix: str = "") -> dict[str, str]:
        """The fields that were not left empty, by their names without `prefix`."""
        return {name: text for name in names if (text := self.text(prefix + name))}

    def choice(self, name: str, items: Sequence[Item]) -> Item | None:
        return item_at(self.text(name), items) if self.text(name) else None

    def choices(self, name: str, items: Sequence[Item]) -> list[Item]:
        return [item_at(text, items) for text in self.all(name)]

    def named(self, name: str) -> "Form":
        """Returns this form if it is the one of that name among a page's several, and else an empty one."""
        return self if self.text("form") == name else Form([("form", name)])

    def id_of(self, control: str) -> str:
        return "-".join(filter(None, (self.text("form"), "field", control)))

    def take_fault(self, control: str | None = None) -> Markup | None:
        """The message, if it is about this control or none is given. It is given once; else it heads the page."""
        if self.fault is None or (control is not None and control not in self.fault.controls):
            return None
        fault, self.fault = self.fault, None
        return fault.html if control else fault.away_from_its_control


def item_at(position: str, items: Sequence[Item]) -> Item:
    if not (position.isdecimal() and len(position) < 10 and int(position) < len(items)):
        raise InputError("The form chose something that is not in its list. Load the page again.")
    return items[int(position)]


def with_point(text: str, control: str) -> str:
    """Returns a typed number as Python spells it. A comma is a decimal mark, unless it could be for thousands."""
    text = text.strip().replace(MINUS, "-")
    if _AMBIGUOUS.fullmatch(text):
        whole, part = re.split("[.,]", text)
        fraction = f"{whole}.{part}".rstrip("0").removesuffix(".")
        raise InputError(f"This could be {whole}{part} or {fraction}. Type one of those.", field=control)
    return text.replace(",", ".") if _WITH_COMMA.fullmatch(text) else text


def number(text: str, control: str) -> float:
    text = with_point(text, control)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError("This needs a number.", field=control)
    return value


def whole_number(text: str, control: str, least: int, most: int) -> int:
    value = number(text, control)
    if not (value.is_integer() and least <= value <= most):
        raise InputError(f"This must be a whole number from {least:,} to {most:,}.", field=control)
    return int(value)


def json_of(content: bytes, settings: Settings) -> Any:
    """A field or a file that holds JSON, under the limits of the API's bodies."""
    check_values(content, settings)
    return parse_json(content)


def validated(kind: type[Checked], fields: dict[str, Any], prefix: str = "") -> Checked:
    """A fault goes to the control whose name is `prefix` and the field's."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise messages.refusal(error, prefix) from None


async def _posted(request: Request) -> Form:
    form: Form = request.state.form
    return form


Posted = Annotated[Form, Depends(_posted)]
