"""The headers that tell a browser what an answer may do."""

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


def secured(method: str, headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """A new list. The JSON answer to a POST, as a prediction is, can be neither cached, embedded nor run."""
    if method == "POST" and _JSON in headers:
        return [*headers, _NO_SNIFFING]
    if any(name == b"cache-control" for name, _ in headers):
        return [*headers, *_FOR_BROWSERS]
    return [*headers, *_FOR_BROWSERS, _NO_STORING]
