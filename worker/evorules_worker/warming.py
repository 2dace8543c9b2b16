"""Compiles the kernels, or loads them from numba's cache, before the first job needs them.

`python -m evorules_worker.warming` fills that cache, as when an image is built.
"""

import logging
import sys
import threading
import time

from evorules.methods.registry import DEFAULT_METHOD, METHODS, load_method
from evorules.progress import Step
from evorules.tables.reading import ReadLimits, ReadOptions, read_dataset
from evorules.training.request import TrainingRequest
from evorules.training.run import train

logger = logging.getLogger(__name__)


def start_warming(idle: threading.Event) -> None:
    """Call it before any job runs. `idle` is set while none does."""
    for method in METHODS:
        load_method(method)  # not in the thread: two threads that import numba at once can see it half made
    threading.Thread(target=_warm_up, args=[idle], name="warming", daemon=True).start()


def _warm_up(idle: threading.Event) -> bool:
    """Trains each method on a tiny table, the default first. False if one failed.

    numba compiles one kernel at a time, so this pauses between steps while a job runs: the job then compiles
    what it needs itself, and does not wait behind other methods.
    """

    def give_way(_: Step) -> None:
        idle.wait()

    table = read_dataset(_tiny_table(), "warm.csv", ReadOptions(), ReadLimits())
    warm = True
    for method in sorted(METHODS, key=lambda name: name != DEFAULT_METHOD):
        idle.wait()
        started = time.monotonic()
        try:
            request = TrainingRequest.model_validate({"target": "y", "method": method, "evaluation": {"kind": "none"}})
            train(table, request, give_way, 2)
        except Exception:
            logger.exception("The method %s could not be warmed up.", method)
            warm = False
        else:
            logger.debug("The method %s is warm after %.1f s.", method, time.monotonic() - started)
    return warm


def _tiny_table() -> bytes:
    rows = (f"{row % 13},{'abc'[row % 3]},{'yes' if row % 13 > 5 and row % 3 else 'no'}" for row in range(120))
    return "\n".join(["number,category,y", *rows]).encode()


if __name__ == "__main__":
    always_idle = threading.Event()
    always_idle.set()
    sys.exit(not _warm_up(always_idle))
