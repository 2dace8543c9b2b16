"""A job's life as server-sent events. They come from the database, so any service process can tell of any job."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from fastapi.concurrency import run_in_threadpool
from fastapi.sse import ServerSentEvent

from evorules_service.jobs.schemas import Job
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, NotFoundError
from evorules_store.queries import events, jobs
from evorules_store.tables import LIVE, Event

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


@dataclass
class _Followed:
    """What is known of one job, for all of its streams."""

    streams: int = 0
    mark: object = "unread"
    job: Job | None = None  # None too once it is deleted
    steps: list[Event] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class EventStreams:
    """One query a poll serves all of a process's streams, and a stream wakes only when its job has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._followed: dict[str, _Followed] = {}
        self._polling: asyncio.Task[None] | None = None

    async def follow(self, job_id: str, last_id: int = 0) -> AsyncIterator[ServerSentEvent]:
        """Yields `status` when the job is queued or tried, `progress` for steps after `last_id`, and `end`."""
        followed = self._followed.setdefault(job_id, _Followed())
        followed.streams += 1
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            told = None
            if followed.mark == "unread":
                await followed.changed.wait()
            while (job := followed.job) is not None:
                changed, steps = followed.changed, [step for step in followed.steps if step.id > last_id]
                if job.status in LIVE and told != (job.status, job.attempt):
                    told = (job.status, job.attempt)
                    yield ServerSentEvent(event="status", data=job)
                for step in steps:
                    last_id = step.id
                    yield ServerSentEvent(event="progress", data=step.data, id=str(step.id))
                if job.status not in LIVE:
                    yield ServerSentEvent(event="end", data=job)
                    return
                await changed.wait()
        finally:
            followed.streams -= 1
            if not followed.streams:
                del self._followed[job_id]

    async def _poll(self) -> None:
        while self._followed:
            try:
                for followed, mark, job, steps in await run_in_threadpool(self._news, dict(self._followed)):
                    followed.mark, followed.job, followed.steps = mark, job, followed.steps + steps
                    followed.changed.set()
                    followed.changed = asyncio.Event()
            except Exception as error:
                if not isinstance(error, UNAVAILABLE):
                    logger.exception("Could not read the jobs' events.")
                await asyncio.sleep(5 * _POLL_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    def _news(self, all_followed: dict[str, _Followed]) -> list[tuple[_Followed, object, Job | None, list[Event]]]:
        news: list[tuple[_Followed, object, Job | None, list[Event]]] = []
        with self._database.read() as session:
            marks = events.marks(session, list(all_followed))
            for job_id, followed in all_followed.items():
                if marks.get(job_id) != followed.mark:
                    job = None
                    with suppress(NotFoundError):  # the job first: if it has ended, all its events are there
                        job = Job.model_validate(jobs.get(session, job_id))
                    steps = events.after(session, job_id, followed.steps[-1].id if followed.steps else 0)
                    news.append((followed, marks.get(job_id), job, steps))
        return news
