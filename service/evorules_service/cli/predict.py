"""evorules predict"""

import json
import os
from collections.abc import Iterator
from typing import Any

from evorules_service.cli.client.jobs import Result, result_for
from evorules_service.cli.display.terminal import deliver, note
from evorules_service.cli.display.warnings import show_warnings
from evorules_service.cli.exits import fail
from evorules_service.cli.options import (
    DEFAULT_PATIENCE,
    DEFAULT_URL,
    AsJson,
    File,
    Model,
    Output,
    Outputs,
    Patience,
    Reading,
    Url,
    connect,
    grouped,
    listed,
)
from evorules_service.reports.numbers import counted


@grouped
def predict(
    model: Model,
    file: File,
    reading: Reading,
    output: Output = None,
    outputs: Outputs = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """Write a table's rows as CSV, each with its prediction.

    No copy of the file stays on the service. Warnings go to standard error.
    """
    if output is not None and output.exists() and os.path.exists(file) and output.samefile(file):
        fail("--output is the file to be scored. Choose another name, so that it is not overwritten.")
    client = connect(url, patience)
    stored = client.get("models", model)  # a wrong name shows before the upload
    request = {
        "kind": "score",
        "model": stored["id"],
        "format": "jsonl" if as_json else "csv",
        "outputs": listed(outputs),
    }
    with result_for(client, file, reading, request) as result:
        warnings = result.job["warnings"]
        deliver(_as_json(result, stored, warnings) if as_json else result.content, output)
    if not as_json:
        if output is not None:
            summary = result.job["summary"]
            note(f"Scored {summary['scored']:,} of {counted(summary['rows'], 'row')}, and wrote {output}.")
        show_warnings(warnings, aside=True)


def _as_json(result: Result, model: Any, warnings: list[Any]) -> Iterator[bytes]:
    """A row at a time, so that memory does not grow with the file."""
    yield f'{{"model_id": "{model["id"]}", "warnings": {json.dumps(warnings)}, "predictions": ['.encode()
    for number, line in enumerate(result.content):
        yield (b",\n  " if number else b"\n  ") + line.rstrip()
    yield b"\n]}\n"
