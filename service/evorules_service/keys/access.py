"""How a route states the scope that it needs, and learns who is calling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from fastapi import Depends, Request

from evorules_store.tables import KeyScope

Need = Literal["public", KeyScope]
Endpoint = TypeVar("Endpoint", bound=Callable[..., object])

CALLER = "evorules.caller"
_RANKS: dict[Need, int] = {"public": 0, "predict": 1, "train": 2, "admin": 3}


@dataclass(frozen=True, slots=True)
class Caller:
    """`id` and `name` are the key's, and empty where no key was given."""

    id: str
    name: str
    scope: Need

    def may(self, need: Need) -> bool:
        """Each scope includes those before it."""
        return _RANKS[self.scope] >= _RANKS[need]


LOCAL = Caller("", "", "admin")
"""Anyone on this machine, while there are no keys."""
STRANGER = Caller("", "", "public")
"""Someone without a valid key, on a public route."""


def needs(need: Need) -> Callable[[Endpoint], Endpoint]:
    """For a route that needs another scope than `app.ROUTERS` gives its router."""

    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.need = need  # type: ignore[attr-defined]
        return endpoint

    return mark


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope.get(CALLER, STRANGER)
    return caller


async def _calling(request: Request) -> Caller:
    return caller_of(request)


Calling = Annotated[Caller, Depends(_calling)]
