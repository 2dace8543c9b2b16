"""The `evorules` command. Each command is a module, and imports what is heavy only when it runs."""

import typer

from evorules_service.cli import demo, migrate, serve, worker

app = typer.Typer(
    help="Evolves a few readable if-then rules from a table, and serves their predictions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(migrate.migrate)


def main() -> None:
    app(prog_name="evorules")
