"""evorules export, and evorules import"""

import json
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from evorules_service.cli.deciding import decoded
from evorules_service.cli.display.models import show_model
from evorules_service.cli.display.terminal import answer, deliver, note
from evorules_service.cli.exits import fail
from evorules_service.cli.options import DEFAULT_URL, AsJson, Model, Output, Outputs, Url, connect, listed

Format = Literal["text", "card", "json", "sql", "pmml", "python"]
Dialect = Literal["postgresql", "sqlite", "duckdb"]

_SUFFIXES = {
    ".txt": "text",
    ".csv": "card",
    ".json": "json",
    ".sql": "sql",
    ".pmml": "pmml",
    ".xml": "pmml",
    ".py": "python",
}


def export(
    model: Model,
    format: Annotated[
        Format | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="text, card, json, sql, pmml or python. By default, what the suffix of --output says, or json.",
        ),
    ] = None,
    output: Output = None,
    dialect: Annotated[
        Dialect | None, typer.Option(metavar="NAME", help="For sql: postgresql (the default), sqlite or duckdb.")
    ] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="For sql: the table to select from.")] = None,
    outputs: Outputs = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Write a model as text, JSON, SQL, PMML or Python, or its card as CSV."""
    for_sql = {name: value for name, value in (("dialect", dialect), ("table", table)) if value is not None}
    chosen = format or _SUFFIXES.get(output.suffix.lower() if output else "", "sql" if for_sql else "json")
    if for_sql and chosen != "sql":
        raise typer.BadParameter("--dialect and --table are only for --format sql.")
    content, asked = BytesIO(), {"outputs": listed(outputs)} if outputs else {}
    connect(url).download(content, "models", model, "export", format=chosen, **for_sql, **asked)
    deliver(content, output)
    if output is not None:
        note(f"Wrote {output}.")


def import_(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(metavar="FILE", help="Rules as text or JSON, as `export` writes them, or - for standard input."),
    ],
    parent: Annotated[str | None, typer.Option(metavar="MODEL", help="The model that it is an edit of.")] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="ID", help="For text without a parent: the dataset that has its columns.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="For text that does not name it.")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="What to call the model.")] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Store a rule set that you edited or wrote, as a new model."""
    rules = _rules(file)
    if "text" in rules and not (parent or dataset):
        fail("text takes its columns from a model or from a dataset. Add --parent MODEL or --dataset ID.")
    client = connect(url)
    parent_id = None if parent is None else client.get("models", parent)["id"]
    body = {**rules, "parent_id": parent_id, "dataset_id": dataset, "target": target, "name": name}
    answer(client.send("POST", "models", body=body), as_json, show_model)


def _rules(file: typer.FileBinaryRead) -> dict[str, Any]:
    """Returns the request's field for them. JSON may also be a whole model, as `show --json` prints one."""
    if not (text := decoded(file.read())).lstrip().startswith(("{", "[")):
        return {"text": text}
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        fail(f"{Path(file.name).name} is not JSON: {error}. Start from `evorules export MODEL`.")
    return {"rule_set": document.get("rule_set", document) if isinstance(document, dict) else document}
