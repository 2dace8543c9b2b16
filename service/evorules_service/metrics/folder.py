"""Where the processes of one service keep their counts, so that any of them can report for all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def shared_counts() -> Iterator[None]:
    """Makes a folder in which the processes that are started inside this block share their metrics."""
    # The files are mapped, so on a disk that uploads have filled, a count would end its process with SIGBUS.
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with TemporaryDirectory(prefix="evorules-metrics-", dir=in_memory) as folder:
        os.environ[VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[VARIABLE]
