"""/v1/jobs"""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, Path, Query, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent

from evorules.assessment.result import Assessment
from evorules_service.http.bodies import JsonRoute
from evorules_service.http.openapi import example, listing
from evorules_service.http.shapes import Listing
from evorules_service.jobs import actions, examples
from evorules_service.jobs.schemas import AnyJobRequest, Job, JobFilter
from evorules_service.keys.access import Calling, needs
from evorules_service.resources import Uses
from evorules_store import files
from evorules_store.queries import jobs

router = APIRouter(prefix="/v1/jobs", tags=["jobs"], route_class=JsonRoute, dependencies=[needs("train")])

JobId = Annotated[str, Path(examples=[examples.JOB_ID])]


@router.post("", status_code=202, responses=example(examples.QUEUED, 202))
def submit_job(
    body: Annotated[AnyJobRequest, Body(openapi_examples=examples.REQUESTS)],
    response: Response,
    resources: Uses,
    caller: Calling,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Job:
    """Checks the request and queues it. Sent again with the same `Idempotency-Key`, it gives the same job.

    Each API key has idempotency keys of its own.
    """
    job = actions.submit(resources, body, idempotency_key, caller)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return Job.model_validate(job)


@router.get("", responses=listing(examples.SUCCEEDED))
def list_jobs(query: Annotated[JobFilter, Query()], resources: Uses) -> Listing[Job]:
    with resources.database.read() as session:
        return Listing[Job].model_validate(jobs.newest(session, query.limit, query.cursor, query.status))


@router.get("/{id}", responses=example(examples.SUCCEEDED))
def get_job(id: JobId, resources: Uses) -> Job:
    with resources.database.read() as session:
        return Job.model_validate(jobs.get(session, id))


@router.get(
    "/{id}/events",
    response_class=EventSourceResponse,
    responses=example(examples.EVENTS, media_type="text/event-stream"),
)
async def follow_job(
    job: Annotated[Job, Depends(get_job)],  # so that a 404 comes before the stream begins
    resources: Uses,
    last_event_id: Annotated[int, Header(ge=0, lt=2**53)] = 0,
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `status`, `progress` with the fold, generation and fitness, and at last `end`.

    `status` and `end` hold the job. `progress` has `attempt`, `progress`, `fold` (null in the final fit), `generation`,
    `best_fitness`, `mean_fitness` and the method's own figures, and starts again with each attempt.
    """
    async for event in resources.streams.follow(job.id, last_event_id):
        yield event


@router.post("/{id}/cancel", responses=example(examples.CANCELLED))
def cancel_job(id: JobId, resources: Uses) -> Job:
    """The job is cancelled at once, and its work stops at the next step. After another end, this is a 409."""
    return Job.model_validate(actions.cancel(resources.database, id))


@router.get(
    "/{id}/result",
    response_class=StreamingResponse,
    responses={200: {"model": Assessment, "content": examples.RESULTS}},
)
def get_result(id: JobId, resources: Uses) -> StreamingResponse:
    """CSV or JSON Lines for a `score` job, and JSON for an `evaluate` job."""
    file = actions.result(resources.database, id)
    suffix = file.media_type.partition(";")[0].partition("/")[2]
    headers = {"Content-Length": str(file.size), "Content-Disposition": f'attachment; filename="{id}.{suffix}"'}
    return StreamingResponse(files.read(resources.database, file), headers=headers, media_type=file.media_type)


@router.delete("/{id}", status_code=204)
def delete_job(id: JobId, resources: Uses) -> None:
    """Removes its events and its result. Its model stays. While it is queued or running, this is a 409."""
    actions.remove(resources.database, id)
