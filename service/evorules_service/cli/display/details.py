"""One dataset, or one job."""

import json
from typing import Any

from rich.text import Text

from evorules_service.cli.display.terminal import local_time, say, styled, table
from evorules_service.cli.display.warnings import show_warnings
from evorules_service.reports.numbers import counted

_STATUS_STYLES = {"running": "cyan", "succeeded": "green", "failed": "red", "cancelled": "dim"}
_SHOWN_VALUES = 3
_LONGEST_VALUE = 30


def size_of(dataset: Any) -> str:
    return f"{counted(dataset['rows'], 'row')}, {counted(len(dataset['columns']), 'column')}"


def status_of(job: Any) -> Text:
    share = f" {job['progress']:.0%}" if job["status"] == "running" else ""
    return styled(job["status"] + share, _STATUS_STYLES.get(job["status"], ""))


def show_dataset(dataset: Any) -> None:
    say(Text.assemble(styled(f"Dataset {dataset['id']}", "bold"), styled(f", {dataset['name']}: {size_of(dataset)}")))
    reading = dataset["reading"]
    found = [
        f"{name.replace('_', ' ')} {reading[name]!r}"
        for name in ("compression", "encoding", "delimiter", "decimal", "sheet", "header_row")
        if reading[name] is not None
    ]
    say(styled(", ".join([f"Read as {reading['format']}", *found]), "dim"), "")
    rows = [
        [column["name"], _type(column), f"{column['missing']:,}", f"{column['distinct']:,}", _values(column)]
        for column in dataset["columns"]
    ]
    table(["column", "type", "missing", "distinct", "values"], rows, right=(2, 3))
    show_warnings(dataset["warnings"])


def show_job(job: Any) -> None:
    say(Text.assemble(styled(f"Job {job['id']}", "bold"), styled(f", {job['kind']}: "), status_of(job)))
    times = {name: job[f"{name}_at"] and local_time(job[f"{name}_at"]) for name in ("created", "started", "finished")}
    request = {name: value for name, value in job["request"].items() if name not in ("kind", "dataset_id") and value}
    facts = {
        "error": job["error"],
        "model": job["model_id"],
        "dataset": job["dataset_id"],
        **times,
        "attempts": job["attempt"] > 1 and f"{job['attempt']}, of which {job['crashes']} lost their worker",
        "request": json.dumps(request, ensure_ascii=False),
    }
    table(["", ""], [[styled(name, "dim"), fact] for name, fact in facts.items() if fact])
    show_warnings(job["warnings"])


def _type(column: Any) -> Text:
    return styled(f"{column['type']}, left out", "dim") if column["left_out"] else styled(column["type"])


def _values(column: Any) -> str:
    if column["min"] is not None:
        return f"{column['min']:.10g} to {column['max']:.10g}"
    if column["earliest"] is not None:
        return f"{column['earliest']} to {column['latest']}"
    values = [entry["value"] for entry in column["commonest"][:_SHOWN_VALUES]]
    short = [value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}..." for value in values]
    return ", ".join(short + (["..."] if short and column["distinct"] > len(short) else []))
