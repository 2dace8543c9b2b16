"""A job's life as server-sent events. They come from the database, so any service process can tell of any job."""

import asyncio
from collections.abc import AsyncIterator

from fastapi.concurrency import run_in_threadpool
from fastapi.sse import ServerSentEvent

from evorules_service.jobs.schemas import Job
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.queries import events, jobs
from evorules_store.tables import LIVE, Event

_POLL_SECONDS = 0.2


async def follow(database: Database, job_id: str, last_id: int = 0) -> AsyncIterator[ServerSentEvent]:
    """`status` when the job is queued or begins an attempt, `progress` for its steps since `last_id`, then `end`."""
    told = None
    while True:
        try:
            job, steps = await run_in_threadpool(_poll, database, job_id, last_id)
        except UNAVAILABLE:
            await asyncio.sleep(5 * _POLL_SECONDS)
            continue
        except NotFoundError:  # it ended and was deleted between two polls
            return
        if job.status in LIVE and told != (job.status, job.attempt):
            told = (job.status, job.attempt)
            yield ServerSentEvent(event="status", data=job)
        for step in steps:
            last_id = step.id
            yield ServerSentEvent(event="progress", data=step.data, id=str(step.id))
        if job.status not in LIVE:
            yield ServerSentEvent(event="end", data=job)
            return
        await asyncio.sleep(_POLL_SECONDS)


def _poll(database: Database, job_id: str, last_id: int) -> tuple[Job, list[Event]]:
    with database.read() as session:
        # The job first: if it has ended, all its events are there.
        return Job.model_validate(jobs.get(session, job_id)), events.after(session, job_id, last_id)
