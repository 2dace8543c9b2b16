"""Who may call: once there are keys, those who have one; until then, programs on this machine but not web pages."""

from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evorules_service.http.headers import HEADERS
from evorules_service.http.origins import RawHeaders, is_own_page, why_not_local
from evorules_service.http.problems import DATABASE_DOWN, RefusalPage, problem, wants_page
from evorules_service.http.route_table import ENTRY, METHODS, RouteTable, route_path
from evorules_service.keys.access import CALLER, LOCAL, STRANGER, Caller
from evorules_service.keys.browsers import COOKIE, SIGN_IN_PATH
from evorules_service.keys.ring import KeyRing

_READS = ("GET", "HEAD")
_NO_KEY = (401, "Send a valid API key, as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"})
_CROSS_SITE = "A browser may change things only from this service's own pages, as its Origin header must show."


class _Revoked(Exception):
    """The caller's key or sign-in ended while its answer was streaming."""


class Guard:
    """A request reaches the router only if it is for a route in the table, and has that route's scope."""

    def __init__(self, app: ASGIApp, ring: KeyRing, table: RouteTable, refusal_page: RefusalPage) -> None:
        self._app, self._ring, self._table, self._refusal_page = app, ring, table, refusal_page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        headers, entry = scope[HEADERS], scope[ENTRY]
        need = "predict" if entry is None else entry.need
        caller = self._identify(headers)
        if caller is STRANGER and need != "public" and self._may_be_news(headers):
            await self._ring.catch_up()
            caller = self._identify(headers)
        scope[CALLER] = caller
        try:
            self._check(scope, headers, caller)
        except HTTPException as refusal:
            await self._answer(Request(scope), refusal)(scope, receive, send)
            return
        if caller is LOCAL or need in ("public", "predict"):
            await self._app(scope, receive, send)
        else:
            await self._while_valid(scope, receive, send, headers)

    def _identify(self, headers: RawHeaders) -> Caller:
        ring = self._ring
        if not ring.is_locked:
            return LOCAL if ring.is_read else STRANGER
        if (key := _key(headers)) is not None:
            return ring.holder_of_key(key) or STRANGER
        return ring.holder_of_cookie(_cookie(headers)) or STRANGER

    def _may_be_news(self, headers: RawHeaders) -> bool:
        """Whether the database may know better: another process may have just made this key or cookie."""
        return not self._ring.is_locked or bool(_key(headers) or _cookie(headers))

    def _check(self, scope: Scope, headers: RawHeaders, caller: Caller) -> None:
        entry = scope[ENTRY]
        if caller is LOCAL:
            if reason := why_not_local(scope, headers):
                raise HTTPException(403, reason)
        elif caller is STRANGER and (entry is None or entry.need != "public"):
            if not self._ring.is_read and self._may_be_news(headers):
                raise HTTPException(503, DATABASE_DOWN)
            raise HTTPException(*_NO_KEY)
        elif scope["method"] not in _READS and _key(headers) is None:
            # A browser may add the cookie to another site's request, but never a key.
            own = is_own_page(headers)
            if own is False or (own is None and caller is not STRANGER):
                raise HTTPException(403, _CROSS_SITE)
        if "\0" in scope["path"] or (scope["query_string"] and b"%00" in scope["query_string"]):
            raise HTTPException(422, "The URL has a NUL character (%00). Remove it.")
        if entry is None:
            raise self._no_route(scope)
        if not caller.may(entry.need):
            raise HTTPException(
                403,
                f"This needs a key with the scope {entry.need}, and yours has {caller.scope}."
                f" `evorules keys create --scope {entry.need}` makes one.",
            )

    def _no_route(self, scope: Scope) -> HTTPException:
        path = route_path(scope)
        detail = f"There is no route {scope['method']} {path[:200]}. /docs lists the routes."
        allowed = ", ".join(method for method in METHODS if self._table.find(method, path))
        return HTTPException(405, detail, {"Allow": allowed}) if allowed else HTTPException(404, detail)

    def _answer(self, request: Request, refusal: HTTPException) -> Response:
        status = refusal.status_code
        if not wants_page(request):
            return problem(status, refusal.detail, refusal.headers)
        if status == 401:
            return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode(_way_back(request))}", 303)
        page = self._refusal_page(request, status, refusal.detail)
        page.headers.update(refusal.headers or {})
        return page

    async def _while_valid(self, scope: Scope, receive: Receive, send: Send, headers: RawHeaders) -> None:
        """An upload, a download or a stream of events can last for long, and must not outlast its key."""

        async def receive_while_valid() -> Message:
            message = await receive()
            if message.get("body") and self._identify(headers) is STRANGER:
                raise HTTPException(*_NO_KEY)
            return message

        async def send_while_valid(message: Message) -> None:
            if message.get("more_body") and self._identify(headers) is STRANGER:
                raise _Revoked
            await send(message)

        try:
            await self._app(scope, receive_while_valid, send_while_valid)
        except* _Revoked:
            pass  # the server closes the connection, so the caller can tell that the answer is not whole


def _way_back(request: Request) -> dict[str, str]:
    """A form cannot be sent again after signing in, so the way leads to its page, and `unsent` has that said."""
    if request.method in _READS:
        path, query = route_path(request.scope), request.scope["query_string"].decode("latin-1")
        return {"next": f"{path}?{query}" if query else path}
    try:
        page = urlsplit(request.headers.get("referer", "/"))
    except ValueError:
        page = urlsplit("/")
    return {"next": page._replace(scheme="", netloc="").geturl(), "unsent": "true"}


def _key(headers: RawHeaders) -> bytes | None:
    given = headers.get(b"authorization")
    return given[7:].strip() if given and given[:7].lower() == b"bearer " else None


def _cookie(headers: RawHeaders) -> str:
    return cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(COOKIE, "")
