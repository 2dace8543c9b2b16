"""evorules alias"""

from typing import Annotated, Any

import typer

from evorules_service.cli.display.lists import pointing, show_alias, show_aliases
from evorules_service.cli.display.terminal import answer, say
from evorules_service.cli.options import DEFAULT_URL, AsJson, Model, Url, connect

app = typer.Typer(help="Give a model a name, such as production, and move it.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The alias.")]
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
    force: Annotated[bool, typer.Option("--force", help="Move it even if its callers would break.")] = False,
    expected: Expected = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Point an alias to a model."""
    body = {"model_id": model, "challenger_id": challenger, "force": force, "expected_model_id": expected}
    alias = connect(url).send("PUT", "aliases", name, body=body)
    answer(alias, as_json, _show_move)


@app.command()
def rollback(name: Name, expected: Expected = None, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Take an alias one step further back in its history."""
    query = {} if expected is None else {"expected_model_id": expected}
    answer(connect(url).send("POST", "aliases", name, "rollback", **query), as_json, _show_move)


@app.command()
def show(name: Name, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Print an alias's model and its whole history."""
    client = connect(url)
    alias = client.get("aliases", name) | {"history": client.items("aliases", name, "history")["items"]}
    answer(alias, as_json, show_alias)


@app.command("list")
def list_all(as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """List the aliases."""
    answer(connect(url).items("aliases"), as_json, show_aliases)


@app.command()
def delete(name: Name, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Delete an alias and its history. Its models stay."""
    connect(url).send("DELETE", "aliases", name)
    answer({"deleted": [name]}, as_json, lambda _: say(f"Deleted the alias {name}."))


def _show_move(alias: Any) -> None:
    say(pointing(alias))
