"""Ctrl-C, at moments when stopping at once would leave something on the service that nobody knows of."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from evorules_service.cli.display.terminal import note

_KILL = [signal.SIGTERM]
_HANG_UP = [number for number in signal.Signals if number.name == "SIGHUP"]  # Windows has none


class Hold:
    """Keeps back the first Ctrl-C until `release`. A second one gets through at once."""

    def __init__(self) -> None:
        self.interrupted = False
        # From a thread, since a signal may come in the middle of another write.
        self.notice = threading.Timer(1, note, ["Waiting, so as to leave nothing behind. Ctrl-C again stops at once."])

    def release(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt

    def handle(self, *_: object) -> None:
        self.release()
        self.interrupted = True
        self.notice.start()


@contextmanager
def held() -> Iterator[Hold]:
    """A block that Ctrl-C ends only at its close, or where it calls `release`."""
    hold = Hold()
    try:
        with _handling([signal.SIGINT, *_KILL], signal.default_int_handler, hold.handle):
            yield hold
    finally:
        hold.notice.cancel()
    hold.release()


@contextmanager
def endings_as_interrupts() -> Iterator[None]:
    """Makes `kill` and a closed terminal act as Ctrl-C does, so that the block can tidy up."""
    with _handling(_KILL, signal.SIG_DFL, signal.default_int_handler), _handling(_HANG_UP, signal.SIG_DFL, _hang_up):
        yield


def _hang_up(number: int, _: object) -> None:
    """Turns a hang-up into SIGTERM, once.

    Both the shell and the kernel send one, and the second would cut tidying short.
    """
    signal.signal(number, signal.SIG_IGN)
    signal.raise_signal(signal.SIGTERM)


@contextmanager
def _handling(numbers: list[signal.Signals], old: object, new: Callable[..., Any]) -> Iterator[None]:
    """Gives the signals whose handler is `old` a `new` one for the block.

    One that is ignored, as by nohup, stays so.
    """
    with ExitStack() as stack:
        for number in numbers:
            if signal.getsignal(number) == old:
                stack.callback(signal.signal, number, signal.signal(number, new))
        yield
