"""The worker inside `evorules serve`: a child process that is restarted if it dies, and ends with its parent."""

import fcntl
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from evorules_store import states
from evorules_store.database import Database
from evorules_store.logs import configure_logging
from evorules_store.settings import Settings
from evorules_worker.running import SHUTDOWN_SECONDS, WRONG_SCHEMA, run_worker, schema_refusal

logger = logging.getLogger(__name__)

_NAME = "embedded@localhost"
_RESTART_SECONDS = 1
_NICENESS = 10  # it shares its cores with the service, where callers are waiting for predictions


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Keeps a worker running in a child process for the block. The child reads its settings from the environment."""
    stopping = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=[stopping], name="supervisor", daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _supervise(stopping: threading.Event) -> None:
    while not stopping.is_set():
        # -P: a folder named like one of our packages in the working directory must not be imported.
        with subprocess.Popen([sys.executable, "-P", "-m", "evorules_worker"], stdin=subprocess.PIPE) as child:
            while child.poll() is None and not stopping.wait(0.2):
                pass
            child.terminate()
            try:
                child.wait(SHUTDOWN_SECONDS + 2)
            except subprocess.TimeoutExpired:
                child.kill()
        if child.returncode == WRONG_SCHEMA:
            with closing(Database(Settings().database)) as database:
                while schema_refusal(database) and not stopping.wait(_RESTART_SECONDS):
                    pass
        elif not stopping.wait(_RESTART_SECONDS):
            logger.warning("The worker ended with code %d, and is started again.", child.returncode)


def run_embedded() -> None:
    """Runs the embedded worker in this process, until it is stopped or its parent ends."""
    os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback for Ctrl-C before the worker is up
    threading.Thread(target=_end_with_parent, name="parent", daemon=True).start()
    settings = Settings()
    configure_logging(settings)
    if settings.database_url is not None:
        sys.exit(run_worker(settings))
    with (settings.data_dir / "worker.lock").open("w") as lock:
        # One embedded worker runs for a data folder. Whoever has the lock thus knows that the last one is dead,
        # and its jobs need not wait for their leases.
        fcntl.flock(lock, fcntl.LOCK_EX)
        with Database(settings.database).write() as session:
            states.end_leases(session, _NAME)
        sys.exit(run_worker(settings, _NAME))


def _end_with_parent() -> None:
    # Only the parent holds the other end of standard input, and the system closes it even after SIGKILL.
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
