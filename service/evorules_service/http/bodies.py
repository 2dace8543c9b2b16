"""Request bodies: how large they may be, and how they are read."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evorules.errors import InputError
from evorules_service.http.guard import GuardedRoute
from evorules_service.http.headers import HEADERS
from evorules_service.http.json_size import check_values
from evorules_service.http.strict_json import parse_json
from evorules_service.keys.access import CALLER, STRANGER
from evorules_store.settings import MB, Settings, variable

SMALL_BODY_BYTES = 64 * 1024
"""Work on a body up to this size takes about a millisecond, and may be done on the event loop."""

_LIMIT = "evorules.body_limit"
_FORM_BYTES = 256 * 1024  # for a form's boundaries and its other fields
_STRANGER_BYTES = 64 * 1024  # ample for the sign-in form


class BodyLimit:
    """Cuts a body off as it passes its limit. Starlette's own answers in plain text, and names no limit."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._least = min(settings.max_request_bytes, settings.max_upload_bytes, _STRANGER_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = scope[HEADERS]
        declared, received = int(headers.get(b"content-length", 0)), 0
        if declared <= self._least and b"transfer-encoding" not in headers:  # the server holds it to its word
            await self._app(scope, receive, send)
            return

        async def receive_within_limit() -> Message:
            nonlocal received
            setting, slack = scope.get(_LIMIT, ("max_request_bytes", 0))
            is_stranger = scope[CALLER] is STRANGER
            limit = _STRANGER_BYTES if is_stranger else getattr(self._settings, setting) + slack
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            if is_stranger:
                raise HTTPException(413, f"Without a key, the limit for a body is {limit:,} bytes.")
            raise too_large(self._settings, setting)

        await self._app(scope, receive_within_limit, send)


def allow_upload(request: Request) -> None:
    """Raises this request's limit to that of a file. Call it before the body is read."""
    request.scope[_LIMIT] = ("max_upload_bytes", _FORM_BYTES)


def too_large(settings: Settings, setting: str) -> HTTPException:
    limit = getattr(settings, setting)
    size = f"{limit // MB:,} MB" if limit % MB == 0 else f"{limit:,} bytes"
    return HTTPException(413, f"The body is past the limit of {size} ({variable(setting)}). Send less, or raise it.")


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def require_json(request: Request) -> None:
    if media_type(request) != "application/json":
        raise HTTPException(415, "Send the body as JSON, with the header `Content-Type: application/json`.")


class _JsonRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        try:
            return self._parse(body) if len(body) <= SMALL_BODY_BYTES else await run_in_threadpool(self._parse, body)
        except InputError as error:  # here FastAPI would turn any other error into a bare 400
            raise HTTPException(422, str(error)) from None

    def _parse(self, body: bytes) -> Any:
        check_values(body, self.app.state.resources.settings)
        return parse_json(body)


class JsonRoute(GuardedRoute):
    """The class of every API route. A declared body is read by `parse_json`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        is_required = self.body_field.field_info.is_required()

        async def handle_json(request: Request) -> Response:
            request = _JsonRequest(request.scope, request.receive)
            if is_required or await request.body():
                require_json(request)
            return await handle(request)

        return handle_json
