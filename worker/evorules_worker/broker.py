"""Sends messages. Each call blocks, for two seconds or so if the broker is down."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from evorules_store.errors import cause
from evorules_store.settings import Settings
from evorules_store.tables import Kind
from evorules_worker.app import TASK, create_celery
from evorules_worker.queues import QUEUES

logger = logging.getLogger(__name__)


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._celery = create_celery(settings)

    def send(self, jobs: Sequence[tuple[str, Kind]]) -> bool:
        """Tells workers to look at committed jobs, by id and kind. False if it could not, which loses nothing."""
        try:
            with self._connection() as connection:
                for job_id, kind in jobs:
                    self._celery.send_task(
                        TASK, args=[job_id], queue=QUEUES[kind], connection=connection, ignore_result=True
                    )
        except Exception as error:  # each transport has errors of its own, and none may undo an accepted job
            logger.warning("The broker did not take a message, which will be sent again: %s", cause(error))
            return False
        return True

    def answers(self) -> bool:
        try:
            with self._connection():
                return True
        except Exception:
            return False

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        # A new one each time: messages are few, and a kept connection is stale after the broker restarts.
        with self._celery.connection_for_write() as connection:
            yield connection.ensure_connection(max_retries=0)
