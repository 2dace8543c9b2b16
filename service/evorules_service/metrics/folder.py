"""Where the processes of one service keep their counts, so that any of them can report for all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

VARIABLE = "_EVORULES_COUNTS"


@contextmanager
def shared_counts() -> Iterator[None]:
    """Start the processes inside this block, so that they inherit the variable."""
    with TemporaryDirectory(prefix="evorules-metrics-") as folder:
        os.environ[VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[VARIABLE]
