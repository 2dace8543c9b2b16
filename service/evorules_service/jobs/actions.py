"""Submitting, cancelling and deleting jobs. These block, so call them from a thread."""

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules_service.keys.access import Caller
from evorules_service.resources import Resources
from evorules_store import files, states
from evorules_store.database import Database
from evorules_store.errors import ConflictError, NotFoundError
from evorules_store.queries import datasets, jobs, models
from evorules_store.tables import LIVE, File, Job
from evorules_worker.context import JobContext
from evorules_worker.kinds import KINDS, JobRequest
from evorules_worker.kinds.request import DatasetRequest


def submit(resources: Resources, request: JobRequest, idempotency_key: str | None, caller: Caller) -> Job:
    """Commits the job, then tells a worker. A key that `caller` has used before gives the earlier job."""
    job = Job(
        kind=request.kind,
        request=request.model_dump(mode="json"),
        dataset_id=request.dataset_id if isinstance(request, DatasetRequest) else None,
        submitted_by=caller.id,
        idempotency_key=idempotency_key,
    )
    with resources.database.read() as session:
        if earlier := _earlier(session, job):
            return earlier
    # Before the write begins: a large rule set takes a while, and SQLite has one writer at a time.
    found = request.check(JobContext(job, resources.database, resources.settings))
    job.warnings = [warning.model_dump() for warning in found]
    try:
        with resources.database.write() as session:
            if earlier := _earlier(session, job):
                return earlier
            if not caller.may("admin"):
                request.require_no_admin(session, job)
            if job.dataset_id is not None:
                datasets.get(session, job.dataset_id, keep=True)
            for model_id in filter(None, (job.model_id, job.against_id)):
                models.get(session, model_id, keep=True)
            jobs.add(session, job, resources.settings.max_queued_jobs)
    except IntegrityError:  # the same key, in a request that ran at the same time
        with resources.database.read() as session:
            if earlier := _earlier(session, job):
                return earlier
        raise
    resources.broker.send([(job.id, job.kind)])
    return job


def cancel(database: Database, job_id: str) -> Job:
    with database.essential_write() as session:
        states.cancel(session, job_id)
        job = jobs.get(session, job_id)
    if job.status != "cancelled":
        raise ConflictError(f"The job {job_id} has already {job.status}, so there is nothing to cancel.")
    return job


def remove(database: Database, job_id: str) -> None:
    with database.essential_write() as session:
        result_id = jobs.delete(session, job_id)
    if result_id is not None:
        files.discard(database, result_id)


def result(database: Database, job_id: str) -> File:
    with database.read() as session:
        job = jobs.get(session, job_id)
    if elsewhere := KINDS[job.kind].result:
        raise NotFoundError(f"This kind of job has no result but {elsewhere}.")
    if job.status != "succeeded":
        remedy = "Wait for its end." if job.status in LIVE else "Submit it again."
        raise ConflictError(f"The job {job_id} has no result, as its status is {job.status}. {remedy}")
    if job.result_id is None or job.dataset_id is None:
        raise NotFoundError(f"The result of the job {job_id} was deleted with its dataset.")
    return files.describe(database, job.result_id)


def _earlier(session: Session, job: Job) -> Job | None:
    earlier = None if job.idempotency_key is None else jobs.with_key(session, job.submitted_by, job.idempotency_key)
    # Parsed, as a job that an earlier version stored lacks the newer fields.
    if earlier and KINDS[earlier.kind].model_validate(earlier.request).model_dump(mode="json") != job.request:
        raise InputError(f"This Idempotency-Key was used for another request, the job {earlier.id}. Use a new key.")
    return earlier
