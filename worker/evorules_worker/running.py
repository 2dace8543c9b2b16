"""A worker's parent process: Celery's consumer and pool, the sweeper, and a shutdown that loses nothing."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from celery.app.trace import setup_worker_optimizations
from celery.worker import state

from evorules_migrations.schema import WrongSchemaError, require_schema
from evorules_store import states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import workers
from evorules_store.settings import Settings
from evorules_worker.app import create_celery
from evorules_worker.expiry import keep_expiring
from evorules_worker.sweeper import Sweeper

logger = logging.getLogger(__name__)

# Within the ten seconds that Docker allows between SIGTERM and SIGKILL.
SHUTDOWN_SECONDS = 5
WRONG_SCHEMA = os.EX_CONFIG
"""The exit code of a worker whose database is, or becomes, another version's."""


class Stopping(threading.Event):
    """Safe to set from a signal handler. A plain event deadlocks if a second signal comes while it is being set."""

    def __init__(self) -> None:
        super().__init__()
        self._first = threading.Lock()

    def set(self) -> None:
        if self._first.acquire(blocking=False):
            super().set()


def run_worker(settings: Settings, name: str | None = None) -> int:
    """Works until SIGTERM, SIGINT or a wrong schema, and returns an exit code. No two live workers may have one name.

    The pool's processes read their settings from the environment.
    """
    name = name or f"{secrets.token_hex(4)}@{socket.gethostname()}"
    database, stopping = Database(settings.database), Stopping()

    def stop(code: int) -> None:
        state.should_stop = code  # Celery's warm shutdown, with this exit code
        stopping.set()

    signal.signal(signal.SIGTERM, lambda *_: stop(0))
    signal.signal(signal.SIGINT, lambda *_: stop(0))
    if refusal := schema_refusal(database):
        logger.error("The worker does not start. %s", refusal)
        return WRONG_SCHEMA

    # billiard's tracker removes the pool's semaphores when this process is cut short, which is no cause for a warning.
    # It is a new interpreter, started with these options.
    sys.warnoptions.append("ignore:semaphore_tracker:UserWarning")

    app = create_celery(settings)
    app.conf.evorules_worker_name = name
    app.loader.import_default_modules()
    setup_worker_optimizations(app, name)
    # The controller, unlike `app.Worker`, installs no signal handlers and prints no banner.
    worker = app.WorkController(hostname=name, without_mingle=True, without_gossip=True, without_heartbeat=True)

    sweeper = Sweeper(database, settings, name)
    threading.Thread(target=_sweep, args=[sweeper, stopping, stop], name="sweeper", daemon=True).start()
    threading.Thread(target=keep_expiring, args=[database, stopping], name="expiry", daemon=True).start()
    if settings.warm_up:
        threading.Thread(target=_warm_up, name="warming", daemon=True).start()
    # Not in the sweeper's thread, which may be waiting for a broker that is down.
    threading.Thread(target=_keep_leaving, args=[database, name, stopping], name="leaving", daemon=True).start()
    threading.Thread(target=_bound_shutdown, args=[stopping], name="shutdown", daemon=True).start()
    logger.info("Worker %s runs %d job(s) of a kind at a time.", name, settings.worker_concurrency)
    worker.start()
    stopping.set()
    _leave(database, name)
    return int(state.should_stop or worker.exitcode or 0)


def schema_refusal(database: Database) -> str | None:
    """Why a worker cannot work on it. One that does not answer, or has no schema yet, is waited for."""
    try:
        with suppress(*UNAVAILABLE), database.read() as session:
            require_schema(session)
    except WrongSchemaError as error:
        return str(error)
    return None


def _warm_up() -> None:
    # In a session of its own, Ctrl-C does not reach it.
    command = [sys.executable, "-P", "-m", "evorules_worker.warming"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True)
    if done.returncode:
        logger.error("The kernels could not be compiled ahead of the jobs.", extra={"exception": done.stderr})
    else:
        logger.debug("The kernels are compiled.")


def _sweep(sweeper: Sweeper, stopping: threading.Event, stop: Callable[[int], None]) -> None:
    try:
        sweeper.run(stopping)
    except WrongSchemaError as error:
        logger.error("The worker stops. %s", error)
        stop(WRONG_SCHEMA)


def _keep_leaving(database: Database, name: str, stopping: threading.Event) -> None:
    """Hands back the worker's jobs once it is stopping, again and again, as the pool may yet claim another."""
    stopping.wait()
    while True:
        _leave(database, name)
        time.sleep(0.2)


def _leave(database: Database, name: str) -> None:
    """Hands the jobs back. Their processes stop at the next step, as after a cancel."""
    with suppress(*UNAVAILABLE), database.write() as session:  # without the database, the leases run out instead
        for job_id in states.hand_back_all(session, name):
            logger.info("Job %s was handed back.", job_id, extra={"job_id": job_id})
        workers.remove(session, name)


def _bound_shutdown(stopping: threading.Event) -> None:
    """A step may take long, as when it compiles, and nothing of it is needed. The pool ends with this process."""
    stopping.wait()
    time.sleep(SHUTDOWN_SECONDS)
    os._exit(state.should_stop or 0)
