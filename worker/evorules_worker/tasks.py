"""Celery's one task, and the start of each process that runs it."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from billiard.exceptions import WorkerLostError
from celery import shared_task, signals

from evorules_store import states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.loading import loading_for_good
from evorules_store.logs import configure_logging
from evorules_store.settings import Settings
from evorules_worker.app import TASK
from evorules_worker.orphans import end_with_parent
from evorules_worker.pool import runs_elsewhere


@cache
def _resources() -> tuple[Database, Settings]:
    settings = Settings()
    return Database(settings.database), settings


@shared_task(name=TASK, bind=True)  # type: ignore[untyped-decorator]
def run_job(task: Any, job_id: str) -> None:
    from evorules_worker.attempts import attempt  # the parent process does without the engine

    attempt(*_resources(), task.request.hostname, job_id)


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _log_our_way(**_: Any) -> None:
    configure_logging(_resources()[1])


@signals.worker_process_init.connect  # type: ignore[untyped-decorator]
def _start_process(**_: Any) -> None:
    end_with_parent()
    with loading_for_good():
        import_module("evorules_worker.attempts")  # now, as a process that is slow to claim its job counts as stuck


@signals.task_failure.connect  # type: ignore[untyped-decorator]
def _notice_dead_process(sender: Any, task_id: str, exception: BaseException, args: list[str], **_: Any) -> None:
    """Ends the lease of a job whose process died. The parent knows of a death long before the lease runs out."""
    if isinstance(exception, WorkerLostError) and not runs_elsewhere(args[0], task_id):
        with suppress(*UNAVAILABLE), _resources()[0].write() as session:  # or else the lease runs out
            states.end_leases(session, sender.app.conf.evorules_worker_name, args[0])
