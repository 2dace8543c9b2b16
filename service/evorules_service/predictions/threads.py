"""Threads for the work of predictions alone. The routes' may all be waiting for a database that is down."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# The work holds the interpreter's lock, so more threads would only take turns, each with its own memory.
_THREADS = ThreadPoolExecutor(4, "predictions")


async def off_the_loop(work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


async def at_once(work: Callable[[], Result]) -> Result:
    """Does the work on the event loop, where it takes less time than handing it to a thread would."""
    return work()
