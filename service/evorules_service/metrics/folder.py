"""Where the processes of one service keep their counts, so that any of them can report for all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def shared_counts() -> Iterator[None]:
    """Start the processes inside this block: prometheus_client reads the variable as it is imported."""
    with TemporaryDirectory(prefix="evorules-metrics-") as folder:
        os.environ[VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[VARIABLE]
