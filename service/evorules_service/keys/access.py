"""How a route states the scope that it needs, and learns who is calling."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request, params
from fastapi.security import HTTPBearer

from evorules_store.tables import KeyScope

Need = Literal["public", KeyScope]

CALLER = "evorules.caller"
_RANKS: dict[Need, int] = {"public": 0, "predict": 1, "train": 2, "admin": 3}
_KEY = HTTPBearer(
    scheme_name="key",
    description="An API key, from `evorules keys create`. Its scope is predict, train or admin, and each includes"
    " those before it. A signed-in browser needs none, nor does anyone while no key has been made.",
    auto_error=False,
)


@dataclass(frozen=True, slots=True)
class Caller:
    """`id` and `name` are the key's, and empty where no key was given."""

    id: str
    name: str
    scope: Need

    def may(self, need: Need) -> bool:
        """Whether the caller's scope is enough. Each scope includes those before it."""
        return _RANKS[self.scope] >= _RANKS[need]


LOCAL = Caller("", "", "admin")
"""Anyone on this machine, while there are no keys."""
STRANGER = Caller("", "", "public")
"""Someone without a valid key, on a public route."""


def needs(need: Need) -> params.Security:
    """Returns the dependency that asks for a scope, for a router, or for a route that needs another than its router."""
    return params.Security(_KEY, scopes=[need])


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope.get(CALLER, STRANGER)
    return caller


async def _calling(request: Request) -> Caller:
    return caller_of(request)


Calling = Annotated[Caller, Depends(_calling)]
