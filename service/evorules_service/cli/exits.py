"""How a command gives up."""

from typing import NoReturn

import typer


def fail(message: str) -> NoReturn:
    typer.echo(f"evorules: {message}", err=True)
    raise typer.Exit(1)
