"""The options that choose a decision, and evorules derive"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from evorules_service.cli.display.models import show_model
from evorules_service.cli.display.terminal import answer
from evorules_service.cli.exits import fail
from evorules_service.cli.options import DEFAULT_URL, AsJson, Model, Url, connect, grouped, panel

_deciding = panel("Deciding")
_SCALE = ("points", "odds", "double")


@dataclass(frozen=True)
class Deciding:
    cutoff: Annotated[
        str | None,
        _deciding("KIND=VALUE", 'share=0.01, probability=0.2, precision=0.5, recall=0.8 or costs={"bad":5}.'),
    ] = None
    scale: Annotated[
        str | None, _deciding("POINTS,ODDS,DOUBLE", "A lender's scale: 600,50,20 is 600 at 50 to 1, doubling every 20.")
    ] = None
    bands: Annotated[
        list[str] | None,
        _deciding(
            "NAME[=FROM]",
            "A band and where it begins: refer=0.15 for a probability, or refer=score:540. Repeat it, safest first.",
            "--band",
        ),
    ] = None
    overrides: Annotated[
        str | None, _deciding("RULES", "Lines such as 'IF age < 18 THEN bad', or JSON, or a file of either.")
    ] = None
    column_wording: Annotated[
        str | None,
        _deciding("JSON", 'Reasons by column, such as {"income": {"code": "D1"}}, or a file that holds them.'),
    ] = None
    name: Annotated[str | None, _deciding("TEXT", "What to call the model.")] = None

    def fields(self) -> dict[str, Any]:
        """Returns the options that were given, as the fields of a request, with None for `none`."""
        readers: dict[str, Callable[[Any], Any]]
        readers = {"cutoff": _cutoff, "scale": _scale, "bands": _bands, "name": str}
        readers["overrides"] = partial(rules_in, option="overrides")
        readers["column_wording"] = partial(document, option="column-wording")
        given = {name: text for name, text in vars(self).items() if text is not None}
        return {name: None if text in ("none", ["none"]) else readers[name](text) for name, text in given.items()}


@grouped
def derive(
    model: Model,
    deciding: Deciding,
    columns: Annotated[
        str | None, _deciding("JSON", "A list of the columns that only an override uses, or a file that holds one.")
    ] = None,
    wording: Annotated[
        str | None, _deciding("JSON", 'Codes and reasons, such as {"r1": {"code": "D4"}}, or a file that holds them.')
    ] = None,
    positive: Annotated[
        str | None, _deciding("LABEL", "Confirms the label of interest, for a scale or bands where neither is rare.")
    ] = None,
    fills: Annotated[
        bool, _deciding(None, "Give the model the typical values that it lacks, for blanks and reasons.", "--fills")
    ] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Store a model's rules with another cut-off, scale, bands or overrides, and print their figures.

    What is left out is kept, and the value none removes it.
    """
    more = {name: document(text, name) for name, text in (("columns", columns), ("wording", wording)) if text}
    more |= {name: value for name, value in (("positive", positive), ("fills", fills)) if value}
    if not (body := deciding.fields() | more):
        raise typer.BadParameter("say what is to change, as with --cutoff share=0.01.")
    answer(connect(url).send("POST", "models", model, "derive", body=body), as_json, show_model)


def _cutoff(text: str) -> dict[str, Any]:
    kind, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"{text!r} is not KIND=VALUE, such as share=0.01.", param_hint="--cutoff")
    return {kind: _json(value, "cutoff") if kind == "costs" else _number(value, "cutoff")}


def _scale(text: str) -> dict[str, float]:
    if len(parts := text.split(",")) != len(_SCALE):
        raise typer.BadParameter(f"{text!r} is not POINTS,ODDS,DOUBLE, such as 600,50,20.", param_hint="--scale")
    return {name: _number(part, "scale") for name, part in zip(_SCALE, parts, strict=True)}


def _bands(texts: list[str]) -> list[dict[str, Any]]:
    parts = (text.rpartition("=") for text in texts)  # a name may hold one too
    return [{"name": name, **_start(last)} if equals else {"name": last} for name, equals, last in parts]


def _start(text: str) -> dict[str, float]:
    return {"score" if text.startswith("score:") else "from": _number(text.removeprefix("score:"), "band")}


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number, such as 0.25.", param_hint=f"--{option}") from None


def document(text: str, option: str) -> Any:
    return _json(text if text.lstrip().startswith(("[", "{")) else Path(text).read_bytes(), option)


def are_rules(text: str) -> bool:
    """Whether an argument holds rules itself, and does not name a file or a model."""
    return text.lstrip().startswith("[") or bool(re.search(r"\bif\b.*\bthen\b", text, re.IGNORECASE | re.DOTALL))


def rules_in(argument: str, option: str) -> Any:
    """Returns the rules of an argument or of the file that it names: as text, or as the JSON that they are."""
    text = argument if are_rules(argument) else decoded(Path(argument).read_bytes())
    return _json(text, option) if text.lstrip().startswith(("[", "{")) else text


def decoded(content: bytes) -> str:
    """Returns a file's text, from UTF-8 or from the UTF-16 that PowerShell writes."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        fail("the file is not in UTF-8. Save it as that.")


def _json(content: str | bytes, option: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"this is not JSON: {error}.", param_hint=f"--{option}") from None
