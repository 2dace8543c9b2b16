"""How a process that runs for long loads its code."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What the block imports and builds is never garbage, so the collector passes it by, now and later.

    That takes a quarter off a start, and keeps a full collection from stalling predictions.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
