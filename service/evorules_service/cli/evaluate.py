"""evorules evaluate"""

import json
from contextlib import ExitStack
from typing import Annotated

import typer

from evorules_service.cli.client.interrupts import endings_as_interrupts
from evorules_service.cli.client.jobs import result_for
from evorules_service.cli.client.uploads import dataset_from
from evorules_service.cli.display.terminal import answer
from evorules_service.cli.options import (
    DEFAULT_PATIENCE,
    DEFAULT_URL,
    AsJson,
    File,
    Model,
    Patience,
    Reading,
    Url,
    connect,
    grouped,
)


@grouped
def evaluate(
    model: Model,
    file: File,
    reading: Reading,
    against: Annotated[str | None, typer.Option(metavar="MODEL", help="Compare it with this model.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Give figures for each value of it.")] = None,
    favourable: Annotated[
        str | None, typer.Option(metavar="LABEL", help="For the fairness of --by: the answer that people want.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure drift against this file or dataset, not training.")
    ] = None,
    keep_reference: Annotated[
        bool, typer.Option("--keep-reference", help="The model keeps --reference, or else FILE, as its reference.")
    ] = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """Measure a model and each of its rules on a table.

    No copy of the file stays on the service. Without the target column, it gives coverage and drift.
    """
    client = connect(url, patience)
    models = [client.get("models", ref) for ref in (model, against) if ref is not None]
    request = {"kind": "evaluate", "model": models[0]["id"], "against": against and models[1]["id"], "by": by}
    request |= {"favourable": favourable, "keep_reference": keep_reference}
    with endings_as_interrupts(), ExitStack() as undo:
        request["reference"] = reference and dataset_from(client, reference, reading, undo)["id"]
        with result_for(client, file, reading, request) as result:
            assessment = json.load(result.content)
    rule_sets = [stored["rule_set"] for stored in models]
    assessment["warnings"] = result.job["warnings"]
    seen = any(stored["dataset_hash"] == result.dataset["sha256"] for stored in models)
    from evorules_service.cli.display.assessments import show_assessment  # it imports the engine, which takes a while

    answer(
        assessment,
        as_json,
        lambda _: show_assessment(assessment, rule_sets, model, against, result.dataset["name"], seen),
    )
