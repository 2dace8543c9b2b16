"""Warnings about data."""

from collections.abc import Iterable
from typing import Any

from rich.text import Text

from evorules_service.cli.display.remedies import with_flags
from evorules_service.cli.display.terminal import heading, printable, say

# These tell what training would make of a table, which a stored model does not care about.
_OF_TRAINING = {
    "date",
    "duplicate_rows",
    "empty_column",
    "free_text",
    "identifier",
    "merged_spellings",
    "nested_values",
    "not_a_date",
    "not_a_number",
    "numbers_as_text",
    "possible_missing",
    "repeated_identifier",
}


def show_warnings(warnings: list[Any], aside: bool = False) -> None:
    if warnings and not aside:
        heading("Warnings")
    mark = "warning: " if aside else "! "
    for warning in warnings:
        message = with_flags(warning["message"], warning.get("remedies", []))
        line = Text.assemble((mark, "bold yellow"), printable(message), (f" ({warning['code']})", "dim"))
        say(line, hang=len(mark), aside=aside)


def reading_warnings(dataset: Any, of_job: list[Any], *rule_sets: Any, also: Iterable[str | None] = ()) -> list[Any]:
    """A job's warnings, after those of its dataset that bear on the whole file or on the columns in use."""
    used = {None, *also, *(column["name"] for rule_set in rule_sets for column in rule_set["columns"])}
    of_file = [one for one in dataset["warnings"] if one["column"] in used and one["code"] not in _OF_TRAINING]
    return of_file + [one for one in of_job if one not in dataset["warnings"]]
