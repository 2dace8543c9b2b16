"""evorules keys. These work on the database itself, so they need no running service and no key."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from evorules_service.cli.exits import fail
from evorules_service.cli.options import AsJson

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from evorules_store.tables import ApiKey

app = typer.Typer(help="Make, list and revoke API keys, in the database that is set.", no_args_is_help=True)


class Scope(StrEnum):
    predict = "predict"
    train = "train"
    admin = "admin"


@app.command()
def create(
    scopes: Annotated[
        list[Scope],
        typer.Option(
            "--scope", help="predict: predictions. train: also datasets, jobs and models. admin: also moving aliases."
        ),
    ],
    name: Annotated[str, typer.Option(help="Who or what it is for.")] = "",
    as_json: AsJson = False,
) -> None:
    """Make a key and print it, this one time. From the first key on, every caller needs one."""
    from evorules_service.cli.startup import database_name, load_settings
    from evorules_store.queries import keys

    if len(name) > 100 or not name.isprintable():
        fail("--name: give at most 100 printable characters.")
    widest = max(scopes, key=list(Scope).index)
    with _session() as session:
        key, secret = keys.create(session, name, widest.value)
    _let_services_follow()
    typer.echo(json.dumps({**_facts(key), "key": secret}) if as_json else secret)
    made = f"Made {key.id}, with the scope {key.scope}, in {database_name(load_settings())}."
    typer.echo(f"{made} Keep the key now: only its hash is stored.", err=True)


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the stored keys, without the keys themselves."""
    from evorules_store.queries import keys

    with _session() as session:
        rows = [_facts(key) for key in keys.every(session)]
    if as_json:
        typer.echo(json.dumps(rows))
    elif not rows:
        typer.echo("No keys are stored. `evorules keys create --scope admin` makes one.")
    else:
        line = "{:20}  {:7}  {:20}  {:20}  {}"
        typer.echo(line.format("id", "scope", "created", "revoked", "name"))
        for row in rows:
            typer.echo(line.format(*(value or "-" for value in row.values())))


@app.command()
def revoke(key: Annotated[str, typer.Argument(help="The key's id, its name, or the key itself.")]) -> None:
    """End a key, and the sign-ins that were made with it. Callers still need a key after the last one is revoked."""
    from evorules_store.errors import NotFoundError
    from evorules_store.queries import keys

    if key == "environment":
        fail("EVORULES_API_KEY is not stored. Change or unset it, and start the service again.")
    try:
        with _session() as session:
            revoked = keys.revoke(session, key if key.isprintable() else "?")
    except NotFoundError as error:
        fail(str(error))
    _let_services_follow()
    typer.echo(f"Revoked {revoked.id}.")


@contextmanager
def _session() -> Iterator["Session"]:
    from evorules_service.cli.startup import bring_up_to_date, database_name, load_settings
    from evorules_store.database import Database
    from evorules_store.errors import UNAVAILABLE, cause

    settings = load_settings()
    if settings.database_url is None:
        bring_up_to_date(settings)
    try:
        with closing(Database(settings.database)) as database, database.essential_write() as session:
            yield session
    except UNAVAILABLE as error:
        fail(f"{database_name(settings)} does not answer, or needs `evorules migrate`: {cause(error)}")


def _let_services_follow() -> None:
    """Waits until running services have read the keys again, so that a script's next line finds the change in force."""
    from evorules_store.queries.keys import FOLLOW_SECONDS

    time.sleep(2 * FOLLOW_SECONDS)


def _facts(key: "ApiKey") -> dict[str, str | None]:
    times = {"created_at": _in_utc(key.created_at), "revoked_at": _in_utc(key.revoked_at)}
    return {"id": key.id, "scope": key.scope, **times, "name": key.name}


def _in_utc(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
