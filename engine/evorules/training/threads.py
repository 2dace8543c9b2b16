"""Runs fits side by side, on threads, since they share one table and their kernels release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Self, TypeVar

from evorules.progress import Progress, Step

T = TypeVar("T")


class _Abandoned(Exception):
    """Nobody waits for this work any more."""


class Threads:
    """Leaving the `with` block stops what still runs, at its next step."""

    def __init__(self, count: int) -> None:
        self._pool = ThreadPoolExecutor(count, "fit") if count > 1 else None
        self._left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._left = True
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def start(self, work: Callable[[Progress], T], progress: Progress) -> Callable[[], T]:
        """Gives a function, to be called once, that waits for the result and meanwhile passes on the work's steps.

        So `progress` is called in the caller's thread, with the same steps in the same order for any count.
        """
        if self._pool is None:
            return partial(work, progress)
        steps: SimpleQueue[Step | None] = SimpleQueue()

        def report(step: Step) -> None:
            if self._left:
                raise _Abandoned
            steps.put(step)

        def result() -> T:
            while (step := steps.get()) is not None:
                progress(step)
            return future.result()

        future = self._pool.submit(work, report)
        future.add_done_callback(lambda _: steps.put(None))
        return result
