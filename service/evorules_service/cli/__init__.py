"""The `evorules` command. What is heavy is imported only when a command runs, so that --help is quick."""

import io
import sys
from collections.abc import Callable

import typer

from evorules_service.cli import (
    alias,
    deciding,
    decision_log,
    demo,
    evaluate,
    keys,
    migrate,
    models,
    monitor,
    predict,
    serve,
    stored,
    train,
    worker,
)
from evorules_service.cli.display.terminal import complain
from evorules_service.cli.exits import CommandError

app = typer.Typer(
    help="Evolves a few readable if-then rules from a table, and serves their predictions.",
    epilog="Try `evorules demo`. The first two groups of commands call the service at --url or EVORULES_URL,"
    " with the key in EVORULES_API_KEY if it needs one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(command.__name__.removesuffix("_"), rich_help_panel=panel)(command)


_add(
    "Models",
    train.train,
    deciding.derive,
    predict.predict,
    evaluate.evaluate,
    monitor.monitor,
    decision_log.decisions,
    decision_log.outcomes,
    stored.show,
    models.export,
    models.import_,
)
app.add_typer(alias.app, name="alias", rich_help_panel="Models")
_add("What is stored", stored.models, stored.jobs, stored.datasets, stored.upload)
_add("What is stored", train.wait, stored.cancel, stored.delete)
_add("The service", demo.demo, serve.serve, worker.worker, migrate.migrate)
app.add_typer(keys.app, name="keys", rich_help_panel="The service")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be outside the terminal's encoding
    try:
        app(prog_name="evorules")
    except CommandError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        sys.exit(1)
