"""Celery's pool of processes, with one fault mended."""

from typing import Any

from celery.concurrency import prefork


class TaskPool(prefork.TaskPool):  # type: ignore[misc]
    def register_with_event_loop(self, loop: Any) -> Any:
        """Celery calls this each time that it connects to the broker.

        A process that has just died stays in the pool for some seconds, with None for the descriptor that it was
        watched by. Celery would try to watch that, and end the worker. Without the attribute, it makes a new one.
        """
        for process in self._pool._pool:
            if getattr(process, "_sentinel_poll", 0) is None:
                del process._sentinel_poll
        return super().register_with_event_loop(loop)
