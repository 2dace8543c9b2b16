"""evorules predict"""

import csv
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from evorules_service.cli.client.jobs import Result, result_for
from evorules_service.cli.display.terminal import count, deliver, note
from evorules_service.cli.display.warnings import reading_warnings, show_warnings
from evorules_service.cli.exits import fail
from evorules_service.cli.options import (
    DEFAULT_PATIENCE,
    DEFAULT_URL,
    AsJson,
    File,
    Model,
    Output,
    Patience,
    Reading,
    Url,
    connect,
    grouped,
)

_RULE_ID = re.compile(r'"(?:\\.|[^"\\])*"|\S+')
_LONGEST_CELL = 2**31 - 1


@grouped
def predict(
    model: Model,
    file: File,
    reading: Reading,
    output: Output = None,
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
    with result_for(client, file, reading, {"kind": "score", "model": stored["id"]}) as result:
        warnings = reading_warnings(result.dataset, result.job["warnings"], stored["rule_set"])
        deliver(_as_json(result, stored, warnings) if as_json else result.content, output)
    if not as_json:
        if output is not None:
            note(f"Wrote {count(result.dataset['rows'], 'row')} to {output}.")
        show_warnings(warnings, aside=True)


def _as_json(result: Result, model: Any, warnings: list[Any]) -> Iterator[bytes]:
    """A row at a time, so that memory does not grow with the file."""
    yield f'{{"model_id": "{model["id"]}", "warnings": {json.dumps(warnings)}, "predictions": ['.encode()
    csv.field_size_limit(_LONGEST_CELL)
    rows = csv.reader(io.TextIOWrapper(result.content, "utf-8", newline=""))
    next(rows)
    rule_set = model["rule_set"]
    labels, rule_ids = rule_set["labels"], [rule["id"] for rule in rule_set["rules"]]
    shares = len(labels) if rule_set["policy"] == "weighted" else 0
    for number, row in enumerate(rows):
        label, *probabilities, rules, error = row[-3 - shares :]
        ids = [json.loads(text) if text.startswith('"') else text for text in _RULE_ID.findall(rules)]
        prediction = {
            "label": None if error else _unescaped(label, labels),
            "probabilities": dict(zip(labels, map(float, probabilities), strict=True))
            if shares and not error
            else None,
            "rules": [_unescaped(text, rule_ids) for text in ids],
            "error": error or None,
        }
        yield f"{',' if number else ''}\n  {json.dumps(prediction)}".encode()
    yield b"\n]}\n"


def _unescaped(cell: str, known: Sequence[str]) -> str:
    """Without the apostrophes that keep a spreadsheet from running it as a formula."""
    if "'" not in cell or cell in known:
        return cell
    return next(text for text in known if text.replace("'", "") == cell.replace("'", ""))
