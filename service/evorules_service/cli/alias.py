"""evorules alias"""

from typing import Annotated, Any

import typer

from evorules_service.cli.display.lists import pointing, show_alias, show_aliases
from evorules_service.cli.display.terminal import answer, say
from evorules_service.cli.exits import fail
from evorules_service.cli.options import DEFAULT_URL, AsJson, Model, Url, connect

app = typer.Typer(help="Give a model a name, such as production, and move it.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The alias.")]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. The history keeps it.")]
Expected = Annotated[
    str | None, typer.Option("--expect", metavar="ID", help="Change nothing unless it points to this model now.")
]


@app.command("set")
def point(
    name: Name,
    model: Model,
    challenger: Annotated[
        str | None, typer.Option(metavar="MODEL", help="It answers the same records unseen. Without it, there is none.")
    ] = None,
    log: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep every decision, under the id in this column.")
    ] = None,
    days: Annotated[int | None, typer.Option(help="With --log: how long a decision is kept.")] = None,
    no_log: Annotated[bool, typer.Option("--no-log", help="End the log. Otherwise it stays as it is.")] = False,
    note: Note = None,
    force: Annotated[
        bool, typer.Option("--force", help="Do it even if its callers would break, or its log lose decisions.")
    ] = False,
    expected: Expected = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Point an alias to a model."""
    body = {"model_id": model, "challenger_id": challenger, "force": force, "expected_model_id": expected}
    if (log is None) != (days is None) or (log and no_log):
        fail("give --log and --days together, or else --no-log.")
    logging = {"log": None if no_log else {"id": log, "days": days}} if log is not None or no_log else {}
    alias = connect(url).send("PUT", "aliases", name, body={**body, **logging, "note": note})
    answer(alias, as_json, _show_move)


@app.command()
def rollback(
    name: Name, note: Note = None, expected: Expected = None, as_json: AsJson = False, url: Url = DEFAULT_URL
) -> None:
    """Take an alias one step further back in its history."""
    query = {} if expected is None else {"expected_model_id": expected}
    answer(connect(url).send("POST", "aliases", name, "rollback", body={"note": note}, **query), as_json, _show_move)


@app.command()
def show(name: Name, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Print an alias's model and its whole history, which a deleted alias has too."""
    client = connect(url)
    history = client.items("aliases", name, "history")["items"]
    alias = {"name": name} if history[0]["action"] == "delete" else client.get("aliases", name)
    answer(alias | {"history": history}, as_json, show_alias)


@app.command("list")
def list_all(as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """List the aliases."""
    answer(connect(url).items("aliases"), as_json, show_aliases)


@app.command()
def delete(name: Name, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Delete an alias. Its history and its models stay."""
    connect(url).send("DELETE", "aliases", name)
    answer({"deleted": [name]}, as_json, lambda _: say(f"Deleted the alias {name}."))


def _show_move(alias: Any) -> None:
    say(pointing(alias))
