"""A queue for each kind of job, and which of them a worker reads at the moment.

A worker has one process more than it gives to any one kind. So a score job never waits for a training job.
"""

import time
from typing import get_args

from celery.worker import state
from kombu.utils.scheduling import round_robin_cycle

from evorules_store.settings import Settings
from evorules_store.tables import Kind

QUEUES: dict[Kind, str] = {kind: f"evorules.{kind}" for kind in get_args(Kind)}
_BRIEF_SECONDS = 0.5


def open_queues(concurrency: int) -> list[str]:
    """Returns the queues from which the worker could start a job now. Call it in the worker's parent process."""
    taken = [request.delivery_info["routing_key"] for request in state.reserved_requests.copy()]
    return [queue for queue in QUEUES.values() if len(taken) <= concurrency and taken.count(queue) < concurrency]


class OpenQueuesInTurn(round_robin_cycle):
    """What kombu's Redis transport asks, each time before it waits on some queues."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._concurrency = Settings().worker_concurrency

    def consume(self, n: int) -> list[str]:
        queues = open_queues(self._concurrency)
        began = max((request.time_start or time.time() for request in state.reserved_requests.copy()), default=0)
        # A wait cannot be called off, so one on the other queues would hold up each of a long row of brief jobs.
        if len(queues) < len(QUEUES) and time.time() < began + _BRIEF_SECONDS:
            return []
        return [queue for queue in self.items if queue in queues]
