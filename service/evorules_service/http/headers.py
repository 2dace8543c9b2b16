"""The headers that tell a browser what an answer may do."""

from collections.abc import Sequence

HEADERS = "evorules.headers"
"""Where a request's scope has its own headers, as a dict of bytes."""

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_NO_STORING = (b"cache-control", b"no-store")
_FOR_BROWSERS = [
    _NO_SNIFFING,
    (b"content-security-policy", POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    # Not no-referrer, with which a page's own forms would send `Origin: null`.
    (b"referrer-policy", b"same-origin"),
]
_JSON = (b"content-type", b"application/json")


def secured(method: str, headers: Sequence[tuple[bytes, bytes]], request_id: bytes) -> list[tuple[bytes, bytes]]:
    """Returns an answer's headers with the request's id and those that protect a browser.

    The JSON answer to a POST, as a prediction is, needs few: it can be neither cached, embedded nor run.
    """
    named = (b"x-request-id", request_id)
    if method == "POST" and _JSON in headers:
        return [*headers, named, _NO_SNIFFING]
    if b"cache-control" in dict(headers):
        return [*headers, named, *_FOR_BROWSERS]
    return [*headers, named, *_FOR_BROWSERS, _NO_STORING]
