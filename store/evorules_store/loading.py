"""How a process that runs for long loads its code."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What the block imports and builds is never garbage, so the collector passes it by, now and later.

    That takes a quarter off a start, and keeps a full collection from stalling predictions.

    NumPy's linear algebra also gets one thread, here and in child processes. Our matrices are small, and its idle
    threads spin on the cores that calls and folds need.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
