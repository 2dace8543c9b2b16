"""What the tests of a service with keys share."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from evorules_store.queries import keys
from tests.harness.api import Api
from tests.harness.processes import wait_until
from tests.store.rows import write

ADMIN_KEY = "open sesame, 0123456789"


def new_key(site, scope):
    """The stored row, and the key."""
    return write(site.database, keys.create, f"a test of {scope}", scope)


@contextmanager
def client_of(app, key=None):
    """Serves an app from a thread, for a test that changes it or has no need of a process."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_until(lambda: server.started)
            with Api(url, key) as api:
                yield api
        finally:
            server.should_exit = True
            thread.join()
