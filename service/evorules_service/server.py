"""Runs the service on a socket: in this process, or in several children that share the socket."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from typing import TYPE_CHECKING, Any

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from evorules_service.http.protocol import BoundedProtocol
from evorules_service.metrics.folder import shared_counts
from evorules_store.loading import loading_for_good
from evorules_store.logs import configure_logging
from evorules_store.settings import Settings

if TYPE_CHECKING:  # the parent of several processes does without it
    from fastapi import FastAPI

_OPTIONS: dict[str, Any] = {
    "factory": True,
    "log_config": None,
    "access_log": False,
    "http": BoundedProtocol,
    "ws": "none",
    "lifespan": "on",
    # A stream of events stays open as long as its job runs, and must not hold up a shutdown.
    "timeout_graceful_shutdown": 3,
    # A child that does not answer for this long is killed. On a busy machine it may only be slow to start.
    "timeout_worker_healthcheck": 30,
}


def run_server(listener: socket.socket, processes: int) -> None:
    """Serves until SIGINT or SIGTERM. A child that dies is replaced, and none outlives this process."""
    if processes == 1:
        uvicorn.Server(uvicorn.Config(_app, workers=1, **_OPTIONS)).run([listener])
        return
    on_hangup = signal.getsignal(signal.SIGHUP)
    supervisor = Multiprocess(uvicorn.Config(_child_app, workers=processes, **_OPTIONS), [listener])
    signal.signal(signal.SIGHUP, on_hangup)  # uvicorn would restart its children when the terminal closes
    with shared_counts():
        supervisor.run()
    if any(child.exitcode == STARTUP_FAILURE for child in supervisor.processes):
        sys.exit(STARTUP_FAILURE)


def _app() -> "FastAPI":
    with loading_for_good():
        from evorules_service.app import create_app

        return create_app(Settings())


def _child_app() -> "FastAPI":
    threading.Thread(target=_end_with_parent, name="parent", daemon=True).start()
    configure_logging(Settings())
    return _app()


def _end_with_parent() -> None:
    """Ends this process when its parent ends, even by SIGKILL, or it would hold the port against the next start."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
