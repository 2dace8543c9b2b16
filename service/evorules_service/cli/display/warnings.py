"""Warnings about data."""

from typing import Any

from rich.text import Text

from evorules_service.cli.display.remedies import with_flags
from evorules_service.cli.display.terminal import heading, printable, say


def show_warnings(warnings: list[Any], aside: bool = False) -> None:
    if warnings and not aside:
        heading("Warnings")
    mark = "warning: " if aside else "! "
    for warning in warnings:
        message = with_flags(warning["message"], warning.get("remedies", []))
        line = Text.assemble((mark, "bold yellow"), printable(message), (f" ({warning['code']})", "dim"))
        say(line, hang=len(mark), aside=aside)
