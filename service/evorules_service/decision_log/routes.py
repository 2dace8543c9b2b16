"""/v1/aliases/{name}/decisions, /outcomes and /dataset"""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from evorules.errors import InputError
from evorules_service.aliases.routes import Name
from evorules_service.datasets import examples as dataset_examples
from evorules_service.datasets.routes import get_dataset
from evorules_service.datasets.schemas import Dataset
from evorules_service.decision_log import actions, examples
from evorules_service.decision_log.schemas import DecisionFilter, Erasure, Extract, LoggedDecision, Outcomes
from evorules_service.http.bodies import JsonRoute
from evorules_service.http.openapi import example, listing
from evorules_service.http.shapes import Listing
from evorules_service.jobs.actions import submit
from evorules_service.jobs.examples import QUEUED
from evorules_service.jobs.routes import get_job
from evorules_service.jobs.schemas import Job
from evorules_service.keys.access import Caller, Calling, needs
from evorules_service.resources import Resources, Uses
from evorules_store.decision_log.outcomes import Matching, record_outcomes
from evorules_store.decision_log.removal import erase
from evorules_store.errors import ConflictError
from evorules_store.tables import LIVE
from evorules_worker.kinds import DatasetJob, JobRequest, OutcomesJob

router = APIRouter(prefix="/v1/aliases/{name}", tags=["aliases"], route_class=JsonRoute, dependencies=[needs("train")])

Wait = Annotated[
    float, Query(ge=0, le=50, description="The seconds to wait for the job. After that, the answer is 202 and the job.")
]
_OR_ITS_JOB: dict[int | str, dict[str, Any]] = {202: {"model": Job, **example(QUEUED, 202)[202]}}
_POLL_SECONDS = 0.1


@router.get("/decisions", responses=listing(examples.DECISION))
def list_decisions(name: Name, wanted: Annotated[DecisionFilter, Query()], resources: Uses) -> Listing[LoggedDecision]:
    """What was decided, on which record, by which model, and who put that live."""
    return actions.newest(resources.database, name, wanted)


@router.delete("/decisions", status_code=204, dependencies=[needs("admin")])
def erase_decisions(name: Name, wanted: Annotated[Erasure, Query()], resources: Uses) -> None:
    """Erases every decision on one id, and its outcomes. A dataset that was made of the log keeps its own copy."""
    erase(resources.database, name, wanted.id)


@router.post("/outcomes", response_model=Matching, responses=example(examples.MATCHING) | _OR_ITS_JOB)
async def give_outcomes(
    name: Name,
    body: Annotated[Outcomes, Body(openapi_examples=examples.OUTCOMES)],
    resources: Uses,
    caller: Calling,
    wait: Wait = 30,
) -> Matching | Response:
    """An outcome goes to its id's latest decision, and replaces an earlier one. A dataset is loaded by a job."""
    if body.outcomes is not None:
        ids, labels = [each.id for each in body.outcomes], [(each.label or "").strip() for each in body.outcomes]
        return await run_in_threadpool(record_outcomes, resources.database, name, ids, labels)
    asked = OutcomesJob(kind="outcomes", alias=name, **body.model_dump(exclude={"outcomes"}))
    job = await _run(resources, asked, caller, wait)
    return job.summary if isinstance(job.summary, Matching) else _accepted(job)


@router.post(
    "/dataset", status_code=201, response_model=Dataset, responses=example(dataset_examples.DATASET, 201) | _OR_ITS_JOB
)
async def make_dataset(
    name: Name,
    response: Response,
    resources: Uses,
    caller: Calling,
    body: Annotated[Extract | None, Body(openapi_examples=examples.EXTRACTS)] = None,
    wait: Wait = 30,
) -> Dataset | Response:
    """A job makes a dataset of the logged records that have an outcome, to train on with `start_from`."""
    job = await _run(resources, DatasetJob(kind="dataset", alias=name, **dict(body or Extract())), caller, wait)
    if job.dataset_id is None:
        return _accepted(job)
    response.headers["Location"] = f"/v1/datasets/{job.dataset_id}"
    return await run_in_threadpool(get_dataset, job.dataset_id, resources)


async def _run(resources: Resources, asked: JobRequest, caller: Caller, seconds: float) -> Job:
    """Returns the job once it has succeeded, or as it stands when the time is up."""
    deadline = time.monotonic() + seconds
    job = Job.model_validate(await run_in_threadpool(submit, resources, asked, None, caller))
    while job.status in LIVE and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        job = await run_in_threadpool(get_job, job.id, resources)
    if job.status == "cancelled":
        raise ConflictError(f"The job {job.id} was cancelled.")
    if job.error:
        raise InputError(job.error)
    return job


def _accepted(job: Job) -> Response:
    return JSONResponse(job.model_dump(mode="json"), 202, {"Location": f"/v1/jobs/{job.id}"})
