"""evorules decisions, evorules outcomes"""

from typing import Annotated

import typer

from evorules_service.cli.client.jobs import job_on, wait_for
from evorules_service.cli.display.decisions import show_decisions, show_in_full, show_matching
from evorules_service.cli.display.details import show_dataset
from evorules_service.cli.display.terminal import answer, say
from evorules_service.cli.exits import fail
from evorules_service.cli.options import (
    DEFAULT_PATIENCE,
    DEFAULT_URL,
    TIME_HELP,
    AsJson,
    Everything,
    File,
    Limit,
    Patience,
    Reading,
    Url,
    connect,
    grouped,
)

Alias = Annotated[str, typer.Argument(metavar="ALIAS", help="An alias with a log.")]


def decisions(
    alias: Alias,
    record_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Print this record's, in full.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=TIME_HELP)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only those before then.")] = None,
    dataset: Annotated[
        bool, typer.Option("--dataset", help="Store those that have an outcome as a dataset, to train on.")
    ] = False,
    erase: Annotated[bool, typer.Option("--erase", help="Erase all the decisions on --id, for good.")] = False,
    limit: Limit = 20,
    everything: Everything = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """List an alias's logged decisions, newest first."""
    client, span = connect(url, patience), {name: own for name, own in (("since", since), ("until", until)) if own}
    if erase:
        if record_id is None or span or dataset:
            fail("--erase takes --id alone.")
        client.send("DELETE", "aliases", alias, "decisions", id=record_id)
        answer({"erased": record_id}, as_json, lambda _: say(f"The log now has no decision on {record_id}."))
    elif dataset:
        if record_id is not None:
            fail("a dataset is made of all the decisions in a time. Leave out --id.")
        job = wait_for(client, client.submit({"kind": "dataset", "alias": alias, **span}))
        answer(client.get("datasets", job["dataset_id"]), as_json, show_dataset)
    else:
        query = span if record_id is None else span | {"id": record_id}
        page = client.items("aliases", alias, "decisions", limit=None if everything else limit, **query)
        answer(page, as_json, show_decisions if record_id is None else show_in_full)


@grouped
def outcomes(
    alias: Alias,
    file: File,
    reading: Reading,
    id_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="By default, the one named as the log's id, or `id`.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="By default, the one named as the target, or `label`.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
    patience: Patience = DEFAULT_PATIENCE,
) -> None:
    """Give logged decisions their true labels, from a table of ids and labels.

    No copy of the file stays on the service. `evorules monitor` then shows the performance.
    """
    client = connect(url, patience)
    client.get("aliases", alias)  # a wrong name shows before the upload
    request = {"kind": "outcomes", "alias": alias, "id_column": id_column, "label_column": label_column}
    with job_on(client, file, reading, request) as (job, _):
        matching = job["summary"]
    answer(matching, as_json, show_matching)
