"""Which route a request is for, before the router is asked: the guard needs its scope, and metrics its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute
from starlette.types import Scope

from evorules_service.keys.access import Need

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
ENTRY = "evorules.route"
"""Where a request's scope has its `Entry`, or None."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    pattern: re.Pattern[str]
    need: Need


class RouteTable:
    """A route needs what its `needs` says, or else what its router was given, or else `admin`."""

    def __init__(self, routes: Sequence[BaseRoute], routers: Sequence[tuple[APIRouter, Need]]) -> None:
        given = {
            id(each.original_route): need for router, need in routers for each in iter_route_contexts(router.routes)
        }
        entries: dict[str, list[Entry]] = {method: [] for method in METHODS}
        for route in iter_route_contexts(routes):
            need = getattr(route.endpoint, "need", given.get(id(route.original_route), "admin"))
            for method in route.methods or METHODS:  # a mount takes them all
                entries[method].append(Entry(route.path_format or "", route.path_regex, need))
        entries["HEAD"] += entries["GET"]  # as the router does
        self.entries: Mapping[str, Sequence[Entry]] = entries

    def find(self, method: str, path: str) -> Entry | None:
        for entry in self.entries.get(method, ()):
            if entry.pattern.match(path):
                return entry
        return None


def route_path(scope: Scope) -> str:
    """The path as the router sees it, which is without the prefix that a proxy serves it under."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path[len(root) :] if root and path.startswith(root + "/") else path
