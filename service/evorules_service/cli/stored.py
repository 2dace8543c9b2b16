"""The commands that list, show, add and remove what a service stores."""

from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from evorules_service.cli.client.uploads import dataset_from
from evorules_service.cli.display import lists
from evorules_service.cli.display.details import show_dataset, show_job
from evorules_service.cli.display.models import show_model
from evorules_service.cli.display.terminal import answer, complain, say
from evorules_service.cli.exits import ServiceError
from evorules_service.cli.options import (
    DEFAULT_URL,
    AsJson,
    Everything,
    File,
    Limit,
    Reading,
    Url,
    connect,
    grouped,
    resource_of,
)

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

_VIEWS = {"models": show_model, "jobs": show_job, "datasets": show_dataset}


def show(
    ref: Annotated[str, typer.Argument(metavar="ID", help="An alias, or the id of a model, job or dataset.")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Print a model's rules and figures, or a job, or a dataset."""
    resource = resource_of(ref)
    answer(connect(url).get(resource, ref), as_json, _VIEWS[resource])


@grouped
def upload(file: File, reading: Reading, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """Store a table as a dataset, and print how it was read."""
    with ExitStack() as undo:
        dataset = dataset_from(connect(url), file, reading, undo)
        undo.pop_all()
    answer(dataset, as_json, show_dataset)


def models(limit: Limit = 20, everything: Everything = False, as_json: AsJson = False, url: Url = DEFAULT_URL) -> None:
    """List the models, newest first."""
    answer(connect(url).items("models", limit=None if everything else limit), as_json, lists.show_models)


def jobs(
    status: Annotated[
        Status | None,
        typer.Option("--status", metavar="STATUS", help="Only queued, running, succeeded, failed or cancelled."),
    ] = None,
    limit: Limit = 20,
    everything: Everything = False,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List the jobs, newest first."""
    page = connect(url).items("jobs", limit=None if everything else limit, **({"status": status} if status else {}))
    answer(page, as_json, lists.show_jobs)


def datasets(
    limit: Limit = 20, everything: Everything = False, as_json: AsJson = False, url: Url = DEFAULT_URL
) -> None:
    """List the datasets, newest first."""
    answer(connect(url).items("datasets", limit=None if everything else limit), as_json, lists.show_datasets)


def cancel(
    job: Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Cancel a job that is queued or running."""
    answer(connect(url).cancel(job), as_json, lambda job: say(f"Cancelled the job {job['id']}."))


def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids of models, jobs or datasets.")],
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Delete models, jobs or datasets for good.

    A model outlives its dataset and its job. If one is refused, the others are still deleted.
    """
    client, deleted = connect(url), []
    try:
        for ref in dict.fromkeys(ids):
            try:
                client.send("DELETE", resource_of(ref), ref)
                deleted.append(ref)
            except ServiceError as error:
                if error.status not in (404, 409):
                    raise
                complain(str(error))
    finally:
        answer({"deleted": deleted}, as_json, lambda _: say(*(f"Deleted {ref}." for ref in deleted)))
    if len(deleted) < len(set(ids)):
        raise typer.Exit(1)
