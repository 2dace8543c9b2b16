"""evorules serve"""

import signal
import socket
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from evorules_service.cli.exits import fail
from evorules_store.loading import loading_for_good


def serve(
    host: Annotated[str, typer.Option(help="The address. Any but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that answer requests, one to a core.")] = 1,
    worker: Annotated[bool, typer.Option(help="With no broker set, also run one worker for jobs.")] = True,
) -> None:
    """Serve the API. With no database or broker set, this is all that is needed."""
    with loading_for_good():
        from evorules_service.cli.startup import bring_up_to_date, database_name, load_settings

        settings = load_settings()
        from evorules_service.keys.opening import refusal_to_listen
        from evorules_service.server import run_server
        from evorules_worker.embedded import embedded_worker

    if settings.database_url is None:
        bring_up_to_date(settings)
    if refusal := refusal_to_listen(settings, host):
        fail(refusal)
    listener = _listen(host, port)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    typer.echo(f"Serving on {url} (pages; the API is at {url}/docs), with data in {database_name(settings)}")
    # uvicorn raises the signal again once it has stopped. By default that would not wait for the worker.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    with embedded_worker() if worker and settings.broker_url is None else nullcontext():
        run_server(listener, workers)


def _listen(host: str, port: int) -> socket.socket:
    """Opens the port. That is done before any process starts, so that a port in use is a plain error."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        fail(f"could not listen on {host}, port {port}: {error.strerror}. Choose another with --host or --port.")
