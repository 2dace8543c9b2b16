"""The arguments and options that several commands take."""

import functools
import inspect
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client

TIME_HELP = "A date or a time in ISO 8601, in UTC unless it has an offset."
DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_PATIENCE = 300

_RESOURCES = {"ds": "datasets", "job": "jobs"}


def _writable(path: Path | None) -> Path | None:
    """Refuses a path that cannot be written, so that this shows before the work and not after it."""
    if path is not None and not path.exists() and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise typer.BadParameter(f"{str(path.parent)!r} is not a folder that you can write in.")
    return path


Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model's id, or an alias.")]
File = Annotated[str, typer.Argument(metavar="FILE", help="A table, - for standard input, or a dataset's id.")]
Url = Annotated[str, typer.Option("--url", envvar="EVORULES_URL", metavar="URL", help="The service.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Patience = Annotated[
    int, typer.Option(min=0, metavar="SECONDS", help="How long to wait for a service that has stopped answering.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write here, and not to standard output.",
        dir_okay=False,
        readable=False,
        writable=True,
        callback=_writable,
    ),
]
Outputs = Annotated[
    str | None, typer.Option(metavar="NAMES", help="Some of prediction,probability,score,band,reasons, with commas.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many of the newest to list.")]
Everything = Annotated[bool, typer.Option("--all", help="List them all.")]


def listed(names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",")]


def panel(title: str) -> Callable[..., Any]:
    """Makes options that --help shows under one title, as `option(metavar, help, *names)`."""
    return lambda metavar, help, *names: typer.Option(*names, metavar=metavar, help=help, rich_help_panel=title)


_reading = panel("Reading the file (each overrides a guess)")


@dataclass(frozen=True)
class Reading:
    types: Annotated[list[str] | None, _reading("COLUMN=TYPE", "Such as zip=category. May be repeated.", "--type")] = (
        None
    )
    encoding: Annotated[str | None, _reading("NAME", "Such as cp1250.")] = None
    delimiter: Annotated[str | None, _reading("CHAR", "The character between cells, or tab.")] = None
    quote: Annotated[str | None, _reading("CHAR", "The character around cells, or none.")] = None
    decimal: Annotated[Literal[".", ","] | None, _reading("CHAR", "The decimal mark: a point or a comma.")] = None
    header_row: Annotated[int | None, _reading("N", "The row of names, from 1; 0 for none.")] = None
    sheet: Annotated[str | None, _reading("NAME", "A workbook's sheet, by name or number.")] = None
    missing: Annotated[list[str] | None, _reading("TEXT", "What stands for a missing value, such as NA,-999.")] = None
    case_sensitive: Annotated[
        bool | None, _reading(None, "Whether Oslo and OSLO are two values.", "--case-sensitive/--ignore-case")
    ] = None

    def fields(self) -> dict[str, str]:
        """Returns the options that were given, as the fields of an upload."""
        given = vars(self) | {"types": dict(map(_typed, self.types)) if self.types else None}
        if self.missing and len(self.missing) == 1:
            given["missing"] = self.missing[0]  # the service splits it at commas, or reads it as a JSON list
        return {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in given.items()
            if value is not None
        }


def _typed(text: str) -> tuple[str, str]:
    column, equals, kind = text.rpartition("=")  # a column's name may hold one too
    if not equals:
        raise typer.BadParameter(f"{text!r} is not COLUMN=TYPE, such as zip=category.", param_hint="--type")
    return column, kind


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each field of its dataclass parameters, which Typer cannot do by itself."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {one.name: one.annotation for one in own if is_dataclass(one.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    spread = [member for one in own for member in members.get(one.name, {one.name: one}).values()]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        made = {name: group(**{field: given.pop(field) for field in members[name]}) for name, group in groups.items()}
        command(**given, **made)

    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in spread])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in spread}
    return run


def resource_of(ref: str) -> str:
    """Returns the part of the API that an id belongs to.

    What is no dataset's or job's is taken for a model or an alias.
    """
    found = re.fullmatch(r"(ds|job)_[0-9a-f]{16}", ref)
    return _RESOURCES[found[1]] if found else "models"


def connect(url: str, patience: float = 0) -> "Client":
    """The key has no option, since other users of a machine can read a command's arguments."""
    from evorules_service.cli.client.api import Client

    return Client(url, os.environ.get("EVORULES_API_KEY", "").strip(), patience)
