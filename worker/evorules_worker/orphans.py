"""No process of a worker outlives it, even after a SIGKILL. Celery arranges that only for its pool, and on Linux."""

import os
import threading
import time


def end_with_parent() -> None:
    """Call it in the child, as it starts."""
    threading.Thread(target=_watch, args=[os.getppid()], name="parent", daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
