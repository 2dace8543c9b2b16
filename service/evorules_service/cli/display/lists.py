"""Lists of models, jobs, datasets and aliases, a line for each."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from rich.filesize import decimal
from rich.text import Text

from evorules_service.cli.display.details import status_of
from evorules_service.cli.display.terminal import local_time, note, percent, say, styled, table
from evorules_service.reports.numbers import counted


def show_models(page: Any) -> None:
    def cells(model: Any) -> list[str]:
        method = model["method"] or ("edited" if model["parent_id"] else "imported")
        return [model["target"], method, str(model["rules"]), percent(model["accuracy"])]

    empty = "There are no models. Make one with `evorules train FILE --target COLUMN`."
    _show(page, ["model", "target", "method", "rules", "accuracy"], cells, (3, 4), empty)


def show_jobs(page: Any) -> None:
    def cells(job: Any) -> list[str | Text]:
        return [job["kind"], status_of(job), job["model_id"] or ""]

    _show(page, ["job", "kind", "status", "model"], cells, (), "There are no such jobs.")


def show_datasets(page: Any) -> None:
    def cells(dataset: Any) -> list[str]:
        return [dataset["name"], f"{dataset['rows']:,}", decimal(dataset["size"])]

    empty = "There are no datasets. Add one with `evorules upload FILE`."
    _show(page, ["dataset", "name", "rows", "size"], cells, (2, 3), empty)


def show_aliases(page: Any) -> None:
    if page["items"]:
        rows = [[alias["name"], alias["model_id"], alias["challenger_id"] or ""] for alias in page["items"]]
        table(["alias", "model", "challenger" if any(row[2] for row in rows) else ""], rows)
    else:
        note("There are no aliases. Make one with `evorules alias set NAME MODEL`.")


def pointing(alias: Any) -> str:
    if "model_id" not in alias:
        return f"{alias['name']} was deleted."
    challenger = f", and is challenged by {alias['challenger_id']}" if alias["challenger_id"] else ""
    log = (
        f" Its decisions are logged by {own['id']} for {counted(own['days'], 'day')}." if (own := alias["log"]) else ""
    )
    return f"{alias['name']} points to {alias['model_id']}{challenger}.{log}"


def show_alias(alias: Any) -> None:
    rows = [
        [
            local_time(change["created_at"]),
            change["action"] + (", undone" if change["undone"] else ""),
            change["model_id"],
            change["changed_by"] or "-",
            change["note"] or "",
        ]
        for change in alias["history"]
    ]
    say(styled(pointing(alias), "bold"), "")
    table(["when", "change", "model", "key", "note" if any(row[-1] for row in rows) else ""], rows)


def _show(
    page: Any, titles: list[str], cells: Callable[[Any], Sequence[str | Text]], right: Iterable[int], empty: str
) -> None:
    if not page["items"]:
        note(empty)
        return
    rows = [[item["id"], *cells(item), local_time(item["created_at"])] for item in page["items"]]
    table([*titles, "created"], rows, right)
    if page["next"] is not None:
        note("There are more: add --all, or raise --limit.")
