"""Errors and warnings in the words on the screen. Each is worded here, whichever page shows it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape
from pydantic import ValidationError

from evorules.errors import InputError
from evorules.faults import demand
from evorules.remedies import Remedy
from evorules.warnings import DataWarning
from evorules_service.ui import options

_OPTION = "|".join(map(re.escape, [*options.TITLES, *(f"cutoff.{kind}" for kind in options.VALUES["cutoff.kind"])]))
_MENTION = re.compile(
    r"\b(?P<the>[Tt])he (?P<kind>dataset|job|model) (?P<id>(?:ds|job|mdl)_[0-9a-f]{16})\b"
    rf"|^(?P<field>{_OPTION})(?=: )"
    r"|(?<=alias )'(?P<alias>[A-Za-z0-9][A-Za-z0-9._-]*)'"
    r"|\b[01](?:\.[0-9]+)? \((?P<percent>[0-9.e-]+%)\)"
    r"|`(?P<command>evorules [a-z -]+)`"
    rf"|`(?P<option>{_OPTION})`"
)
_LINK = Markup('<a href="{}">{}</a>')


@dataclass(frozen=True)
class Fault:
    """Why a form was refused. `controls` are where it may be shown, the best first; with none, it heads the page."""

    html: Markup
    controls: tuple[str, ...] = ()

    @property
    def away_from_its_control(self) -> Markup:
        """The message with the control's title before it, if it begins with a "This" that would then mean nothing."""
        if self.controls and self.html.startswith("This "):
            return Markup("“{}”: {}").format(options.title(self.controls[0]), self.html)
        return self.html

    @classmethod
    def of(cls, error: Exception, dataset_id: str | None = None, like: str | None = None) -> "Fault":
        if not isinstance(error, InputError):
            return cls(said(str(error)))
        named = [error.field] if error.field else [remedy.option for remedy in error.remedies]
        return cls(_with_remedies(error.fact, error.remedies, dataset_id, like), tuple(map(options.control_of, named)))


def refusal(error: ValidationError, prefix: str = "") -> InputError:
    """The first of pydantic's faults, for the control that is named `prefix` and the field's name."""
    fault = error.errors(include_url=False, include_input=False)[0]
    field = f"{prefix}{fault['loc'][0]}" if fault["loc"] else None
    text = re.sub("^(must|is|needs) ", r"This \1 ", demand(fault))
    return InputError(f"{text[:1].upper()}{text[1:]}.", field=field)


def warning(given: DataWarning | Mapping[str, Any], dataset_id: str | None = None, like: str | None = None) -> Markup:
    """Returns a warning as HTML.

    With `dataset_id`, each remedy links to its control. `like` is the job or model whose options are filled in.
    """
    found = DataWarning.model_validate(given)
    return _with_remedies(found.fact, found.remedies, dataset_id, like)


def said(text: str) -> Markup:
    """A message of the API's: what it names by id becomes a link, and an option gets its title."""

    def pieces() -> Iterator[str]:
        at = 0
        for found in _MENTION.finditer(text):
            yield from (text[at : found.start()], _mention(found))
            at = found.end()
        yield text[at:]

    return Markup().join(pieces())


def anchor(text: str) -> str:
    """Returns the end of a link to the control that a message of the API's is about, if it names one."""
    found = _MENTION.match(text)
    return f"#field-{options.control_of(found['field'])}" if found and found["field"] else ""


def _mention(found: re.Match[str]) -> Markup:
    if found["id"]:
        return _LINK.format(f"/{found['kind']}s/{found['id']}", f"{found['the']}his {found['kind']}")
    if found["alias"]:
        return _LINK.format(f"/aliases/{found['alias']}", found["alias"])
    if found["percent"]:  # the pages ask for shares in per cent
        return escape(found["percent"])
    if found["command"]:
        return Markup("<code>{}</code>").format(found["command"])
    return escape(f"“{options.title(found['option'] or found['field'])}”")


def _with_remedies(
    fact: str, remedies: tuple[Remedy, ...], dataset_id: str | None = None, like: str | None = None
) -> Markup:
    sentences = [said(fact)]
    for remedy in remedies:
        control: str = f"“{options.title(remedy.option)}”"
        if dataset_id and (address := _address(remedy.option, dataset_id, like)):
            control = _LINK.format(address, options.title(remedy.option))
        value = options.value_text(remedy.option, remedy.value)
        action = _action(remedy).format(control=control, value=value)
        sentences.append(Markup("{}, {}.").format(remedy.purpose, action))
    return Markup(" ").join(sentences)


def _action(remedy: Remedy) -> Markup:
    if remedy.option in ("include", "exclude"):
        return Markup("tick it under {control}" if remedy.option == "include" else "untick it under {control}")
    if remedy.value is not None:
        return Markup("choose “{value}” for it under {control}" if remedy.column else "set {control} to “{value}”")
    return Markup("choose it under {control}" if remedy.column else "set {control}")


def _address(option: str, dataset_id: str, like: str | None) -> str | None:
    anchor = f"#field-{options.control_of(option)}"
    if option in options.READING:
        return f"/datasets/{dataset_id}/reading{anchor}"
    if option in options.TRAINING or option.startswith("params."):
        return f"/datasets/{dataset_id}{f'?like={like}' if like else ''}{anchor}"
    return None
