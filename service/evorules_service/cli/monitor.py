"""evorules monitor"""

from typing import Annotated, Literal

import typer

from evorules_service.cli.display.terminal import answer
from evorules_service.cli.options import DEFAULT_URL, TIME_HELP, AsJson, Model, Url, connect


def monitor(
    model: Model,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=f"{TIME_HELP} By default, 7 days back.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="By default, now.")] = None,
    period: Annotated[Literal["hour", "day"] | None, typer.Option(help="How much each line covers.")] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Show the calls to a model or an alias, what has drifted in them, their outcomes, and the challenger."""
    from evorules_service.cli.display.drift import show_monitor  # it imports the engine, which takes a while

    query = {name: value for name, value in (("since", since), ("until", until), ("period", period)) if value}
    answer(connect(url).get("models", model, "monitor", **query), as_json, show_monitor)
