"""What every request gets, whatever its end: an id, security headers, a count, and a line in the log."""

from __future__ import annotations  # or those of `send_secured` would be evaluated for every request

import itertools
import logging
import re
import secrets
from collections.abc import Awaitable
from time import perf_counter

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evorules_service.http.guard import METHODS, ROUTE
from evorules_service.http.headers import HEADERS, secured
from evorules_service.http.problems import RefusalPage, problem, wants_page
from evorules_service.keys.access import CALLER, STRANGER
from evorules_service.metrics.requests import RequestMetrics, Series
from evorules_store.logs import CONTEXT

logger = logging.getLogger(__name__)

_GIVEN_ID = re.compile(rb"[\w.:=-]{1,128}")
_STORED_ID = re.compile(r"\b(ds|job|mdl)_[0-9a-f]{16}\b")
_ID_FIELDS = {"ds": "dataset_id", "job": "job_id", "mdl": "model_id"}


class Envelope:
    """The outermost middleware. It is on the path of every prediction, so it is one layer and does little."""

    def __init__(self, app: ASGIApp, metrics: RequestMetrics, refusal_page: RefusalPage) -> None:
        self._app, self._metrics, self._refusal_page = app, metrics, refusal_page
        self._id_format, self._numbers = f"{secrets.token_hex(6)}-%d".encode(), itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, method, status = perf_counter(), scope["method"], 0
        given = scope[HEADERS] = dict(scope["headers"])
        request_id = given.get(b"x-request-id")
        if request_id is None or not _GIVEN_ID.fullmatch(request_id):
            request_id = self._id_format % next(self._numbers)

        def send_secured(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                message["headers"] = secured(method, message.get("headers", ()), request_id)
                status, seconds, route = message["status"], perf_counter() - began, scope.get(ROUTE)
                # Neither label is the caller's own text, so there are only so many of them.
                series = (method, route.path_format, status) if route else (_known(method), "none", status)
                self._metrics.count(series, seconds)
                routine = status < 400 and route and (route.need == "predict" or method in ("GET", "HEAD"))
                if logger.isEnabledFor(level := logging.DEBUG if routine else logging.INFO):
                    _log(level, scope, message, series, seconds)
            return send(message)

        token = CONTEXT.set({"request_id": request_id.decode()})
        try:
            await self._app(scope, receive, send_secured)
        except Exception:
            logger.exception("A fault stopped a request.")
            if not status:
                detail = f"A fault in evorules stopped this request. The log has it under the id {request_id.decode()}."
                request = Request(scope)
                answer = self._refusal_page(request, 500, detail) if wants_page(request) else problem(500, detail)
                await answer(scope, receive, send_secured)
        finally:
            CONTEXT.reset(token)


def _known(method: str) -> str:
    return method if method in METHODS else "other"


def _log(level: int, scope: Scope, start: Message, series: Series, seconds: float) -> None:
    """Logs an answered request. Of the URL it gives only the route and our own ids, as the rest may be anything."""
    fields = {"method": series[0], "route": series[1], "status": series[2], "ms": round(seconds * 1000, 1)}
    location = dict(start["headers"]).get(b"location", b"").decode("latin-1")
    for found in _STORED_ID.finditer(f"{scope['path']} {location}"):
        fields[_ID_FIELDS[found[1]]] = found[0]
    if key_id := scope.get(CALLER, STRANGER).id:
        fields["key_id"] = key_id
    if client := scope.get("client"):
        fields["client"] = client[0]
    logger.log(level, "A request was answered.", extra=fields)
