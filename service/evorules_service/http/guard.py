"""Who may call: with a key set, those who have it; with none, programs on this machine but not web pages."""

import hmac
import re
from ipaddress import ip_address

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from evorules_service.http.problems import problem
from evorules_store.settings import Settings, variable

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::[0-9]+)?")


def is_loopback(host: str) -> bool:
    """By its text alone: what another name resolves to is up to whoever owns that name."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = None if settings.api_key is None else settings.api_key.get_secret_value().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self._key is None:
            refusal = _foreign(headers, scope["scheme"])
        else:
            refusal = None if scope["path"].startswith("/health/") else _unknown(headers, self._key)
        if refusal is None and ("\0" in scope["path"] or b"%00" in scope["query_string"]):
            return problem(422, "The URL has a NUL character (%00). Remove it.")
        return refusal


def _foreign(headers: Headers, scheme: str) -> Response | None:
    """A page elsewhere shows in Origin; one whose own name was rebound to this machine shows in Host."""
    host = headers.get("host", "").lower()
    parts = _HOST.fullmatch(host)
    remedy = f"Set {variable('api_key')} to be reached from elsewhere."
    if parts is None or not is_loopback(parts[1] or parts[2]):
        return problem(403, f"With no API key, the Host header must be localhost or a loopback address. {remedy}")
    if headers.get("origin") not in (None, f"{scheme}://{host}"):
        return problem(403, f"With no API key, a page from another Origin may not call this service. {remedy}")
    return None


def _unknown(headers: Headers, key: bytes) -> Response | None:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), key):
        return None
    return problem(401, "Send a valid API key, as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"})
