"""Running a job, and waiting for its end."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from evorules_service.cli.client.interrupts import endings_as_interrupts, held
from evorules_service.cli.client.uploads import dataset_from, discard
from evorules_service.cli.display.terminal import note, progress_bar
from evorules_service.cli.exits import ServiceError, fail
from evorules_service.cli.options import Reading

if TYPE_CHECKING:
    from evorules_service.cli.client.api import Client

_POLL_SECONDS = 0.2
# A service that has just started has no worker yet, and that is no news.
_QUEUED_SECONDS = 10
# Whoever pressed Ctrl-C will not wait long for a service that is away.
_INTERRUPTED_PATIENCE = 3


@dataclass(frozen=True)
class Result:
    job: Any
    dataset: Any
    content: IO[bytes]


def wait_for(client: "Client", job: Any) -> Any:
    """The job, once it has succeeded. Any other end is an error."""
    look_at: float | None = time.monotonic() + _QUEUED_SECONDS
    with progress_bar() as show:
        while job["status"] in ("queued", "running"):
            if job["status"] == "queued":
                show("Waiting for a worker", None)
                if look_at is not None and time.monotonic() > look_at:
                    look_at = None
                    if client.lacks_workers():
                        note("No worker is running, so the job waits. Start one with `evorules worker`.")
            else:
                again = f", attempt {job['attempt']}" if job["attempt"] > 1 else ""
                show(job["title"] + again, job["progress"] or None)
            time.sleep(_POLL_SECONDS)
            job = client.get("jobs", job["id"])
    if job["status"] != "succeeded":
        fail(f"the job {job['id']} " + (f"failed: {job['error']}" if job["status"] == "failed" else "was cancelled."))
    return job


def stop(client: "Client", job_id: str) -> None:
    """Cancels a job for a command that is ending, and says what came of it."""
    _hurry(client)
    try:
        client.cancel(job_id)
    except ServiceError as error:
        remedy = "" if error.status == 409 else f" Try `evorules cancel {job_id}`."
        note(f"The job was not cancelled: {error}{remedy}")
    else:
        note(f"Cancelled the job {job_id}.")


@contextmanager
def job_on(client: "Client", file: str, reading: Reading, request: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Runs a job on a file, and gives the job and the dataset.

    Whatever the end, the upload and the job, whose warnings quote cells, are deleted after the block.
    """
    with endings_as_interrupts(), ExitStack() as undo:
        try:
            dataset = dataset_from(client, file, reading, undo)
            with held():
                job = client.submit({**request, "dataset_id": dataset["id"]})
                undo.callback(_drop, client, job["id"])
            yield wait_for(client, job), dataset
        except KeyboardInterrupt:
            _hurry(client)
            raise
        with held():
            undo.close()


@contextmanager
def result_for(client: "Client", file: str, reading: Reading, request: dict[str, Any]) -> Iterator[Result]:
    """Runs a job on a file, and gives the block its result.

    What was stored for the job is deleted before the block, so a slow standard output cannot delay that.
    """
    with TemporaryFile() as content:
        with job_on(client, file, reading, request) as (job, dataset):
            client.download(content, "jobs", job["id"], "result")
        yield Result(job, dataset, content)


def _drop(client: "Client", job_id: str) -> None:
    with suppress(ServiceError):  # it has ended already, or else `discard` fails too and says so
        client.cancel(job_id)
    discard(client, "jobs", job_id)


def _hurry(client: "Client") -> None:
    client.patience = min(client.patience, _INTERRUPTED_PATIENCE)
