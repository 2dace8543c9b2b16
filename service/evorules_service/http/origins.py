"""Whether a request comes from a page of another site, by the headers that a page cannot forge."""

import re
from functools import lru_cache

from starlette.types import Scope

from evorules_service.keys.opening import is_loopback

RawHeaders = dict[bytes, bytes]

_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([a-z0-9.]+))(?::[0-9]+)?")
_REMEDY = "To be reached from elsewhere, the service needs one: run `evorules keys create`."


def why_not_local(scope: Scope, headers: RawHeaders) -> str | None:
    """A page elsewhere shows in Origin; one whose own name was rebound to this machine shows in Host."""
    host = headers.get(b"host", b"")
    if not _names_loopback(host):
        return f"With no API key, the Host header must be localhost or a loopback address. {_REMEDY}"
    if b"origin" in headers and headers[b"origin"] != b"%s://%s" % (scope["scheme"].encode(), host.lower()):
        return f"With no API key, a page from another Origin may not call this service. {_REMEDY}"
    # `evorules serve` would not have started, but another server may run the app. A Unix socket has no port.
    address, port = scope.get("server") or ("", None)
    if port is not None and not _is_loopback(address):
        return f"With no API key, the service answers only on a loopback address. {_REMEDY}"
    return None


def is_own_page(headers: RawHeaders) -> bool | None:
    """Whether a request comes from one of our own pages, or None if no browser tells.

    Browsers send Sec-Fetch-Site only to HTTPS and loopback, and Origin with any change.
    """
    if site := headers.get(b"sec-fetch-site"):
        return site == b"same-origin"
    if origin := headers.get(b"origin"):
        return origin.partition(b"://")[2] == headers.get(b"host", b"?").lower()
    return None


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    parts = _HOST.fullmatch(host.lower())
    return parts is not None and is_loopback((parts[1] or parts[2]).decode())


_is_loopback = lru_cache(maxsize=16)(is_loopback)
