"""Bounds what the scorers of a process remember, for each of them and in all."""

import threading
from typing import Protocol
from weakref import WeakKeyDictionary

MOST_BYTES_EACH = 3 * 1024**2
MOST_BYTES_IN_ALL = 64 * 1024**2


class Forgetful(Protocol):
    def forget(self) -> None: ...


_sizes: WeakKeyDictionary[Forgetful, int] = WeakKeyDictionary()
_lock = threading.Lock()


def note_size(owner: Forgetful, size: int) -> None:
    """Call it when what `owner` remembers has grown. Past the bound for all, those that remember most forget first."""
    with _lock:
        _sizes[owner] = size
        while size > MOST_BYTES_EACH or sum(_sizes.values()) > MOST_BYTES_IN_ALL:
            largest, size = owner if size > MOST_BYTES_EACH else max(_sizes, key=_sizes.__getitem__), 0
            del _sizes[largest]
            largest.forget()
