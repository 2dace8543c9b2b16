"""A worker's parent process: Celery's consumer and pool, the sweeper, and a shutdown that loses nothing."""

import logging
import os
import secrets
import signal
import socket
import threading
import time
from contextlib import suppress

from celery.app.trace import setup_worker_optimizations
from celery.worker import state

from evorules_store import states
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE
from evorules_store.queries import workers
from evorules_store.settings import Settings
from evorules_worker.app import create_celery
from evorules_worker.sweeper import Sweeper

logger = logging.getLogger(__name__)

# Within the ten seconds that Docker allows between SIGTERM and SIGKILL.
SHUTDOWN_SECONDS = 5


def run_worker(settings: Settings, name: str | None = None) -> int:
    """Works until SIGTERM or SIGINT, and returns an exit code. No two live workers may have one name.

    The pool's processes read their settings from the environment.
    """
    name = name or f"{secrets.token_hex(4)}@{socket.gethostname()}"
    database, stopping = Database(settings.database), threading.Event()

    def stop(*_: object) -> None:
        state.should_stop = 0  # Celery's warm shutdown, with this exit code
        stopping.set()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)

    app = create_celery(settings)
    app.conf.evorules_worker_name = name
    app.loader.import_default_modules()
    setup_worker_optimizations(app, name)
    # The controller, unlike `app.Worker`, installs no signal handlers and prints no banner.
    worker = app.WorkController(hostname=name, without_mingle=True, without_gossip=True, without_heartbeat=True)

    def sweep_then_leave() -> None:
        Sweeper(database, settings, name).run(stopping)
        while True:  # again and again, as the pool may yet claim a job whose message it holds
            _leave(database, name)
            time.sleep(0.2)

    threading.Thread(target=sweep_then_leave, name="sweeper", daemon=True).start()
    threading.Thread(target=_bound_shutdown, args=[stopping], name="shutdown", daemon=True).start()
    logger.info("Worker %s runs %d job(s) at a time.", name, settings.worker_concurrency)
    worker.start()
    stopping.set()
    _leave(database, name)
    return int(worker.exitcode or 0)


def _leave(database: Database, name: str) -> None:
    """Hands the jobs back. Their processes stop at the next step, as after a cancel."""
    with suppress(*UNAVAILABLE), database.write() as session:  # without the database, the leases run out instead
        for job_id in states.hand_back_all(session, name):
            logger.info("Job %s was handed back.", job_id)
        workers.remove(session, name)


def _bound_shutdown(stopping: threading.Event) -> None:
    """A step may take long, as when it compiles, and nothing of it is needed. The pool ends with this process."""
    stopping.wait()
    time.sleep(SHUTDOWN_SECONDS)
    os._exit(0)
