"""A worker's parent process: Celery's consumer and pool, the sweeper, and a shutdown that loses nothing."""

import logging
import os
import secrets
import signal
import socket
import sys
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
    threading.Thread(target=sweeper.run, args=[stopping], name="sweeper", daemon=True).start()
    # Not in the sweeper's thread, which may be waiting for a broker that is down.
    threading.Thread(target=_keep_leaving, args=[database, name, stopping], name="leaving", daemon=True).start()
    threading.Thread(target=_bound_shutdown, args=[stopping], name="shutdown", daemon=True).start()
    logger.info("Worker %s runs %d job(s) at a time.", name, settings.worker_concurrency)
    worker.start()
    stopping.set()
    _leave(database, name)
    return int(worker.exitcode or 0)


def _keep_leaving(database: Database, name: str, stopping: threading.Event) -> None:
    """Again and again, as the pool may yet claim a job whose message it holds."""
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
    os._exit(0)
