"""How every posted form reaches its route: it is read here, and a second click gets the first one's answer."""

import asyncio
import hashlib
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from evorules_service.http.bodies import allow_upload
from evorules_service.keys.access import caller_of
from evorules_service.resources import resources_of
from evorules_service.ui.forms import Form

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])
Handler = Callable[[Request], Awaitable[Response]]

_MOST_FIELDS = 50_000  # a few for each column of the widest table, or for each condition of the most overrides
_MOST_REMEMBERED = 2000


@dataclass
class _Sending:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    led_to: str | None = None


_SENDINGS: OrderedDict[str, _Sending] = OrderedDict()


def takes_table(endpoint: Endpoint) -> Endpoint:
    """Marks a route whose form may hold a file as large as a dataset."""
    endpoint.takes_table = True  # type: ignore[attr-defined]
    return endpoint


async def receive(request: Request, endpoint: object, handle: Handler) -> Response:
    """Reads a posted form, and hands the request on.

    The pages' script gets a redirect as a 204, or the browser would fetch the next page for it, and then again.
    """
    if getattr(endpoint, "takes_table", False):
        allow_upload(request)
    longest = (await resources_of(request)).settings.max_request_bytes
    async with request.form(max_files=1, max_fields=_MOST_FIELDS, max_part_size=longest) as posted:
        form = request.state.form = Form(posted.multi_items())
        response = await (_once(request, form, handle) if form.text("once") else handle(request))
    if response.status_code == 303 and request.headers.get("x-requested-with"):
        response.status_code = 204
        del response.headers["content-length"]
    return response


async def _once(request: Request, form: Form, handle: Handler) -> Response:
    """Handles a form that is sent twice only once, and leads the second sending to where the first led.

    Its field `once` is new each time it is drawn. A route that has acted redirects, so only that is remembered.
    """
    key = await run_in_threadpool(_digest, form, caller_of(request).id, request.url.path)
    sending = _SENDINGS.setdefault(key, _Sending())
    if len(_SENDINGS) > _MOST_REMEMBERED:
        _SENDINGS.popitem(last=False)
    async with sending.turn:
        if sending.led_to is not None:
            return RedirectResponse(sending.led_to, 303)
        response = await handle(request)
        if response.status_code == 303:
            sending.led_to = response.headers["location"]
        return response


def _digest(form: Form, *sender: str) -> str:
    """Returns a digest of all that was sent, since after Back the same form may be sent with other values."""
    digest = hashlib.sha256(json.dumps([sender, form.values]).encode())
    if form.file is not None:
        hashlib.file_digest(cast(Any, form.file.file), lambda: digest)
        form.file.file.seek(0)
    return digest.hexdigest()
