"""Who may call: once there are keys, those who have one; until then, programs on this machine but not web pages."""

from collections.abc import Sequence
from typing import Any, cast
from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException, Request, Response, params
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute, iter_route_contexts
from starlette.requests import cookie_parser
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from evorules_service.http.headers import HEADERS
from evorules_service.http.origins import RawHeaders, is_own_page, why_not_local
from evorules_service.http.problems import DATABASE_DOWN, RefusalPage, problem, wants_page
from evorules_service.keys.access import CALLER, LOCAL, STRANGER, Caller, Need, needs
from evorules_service.keys.browsers import COOKIE, SIGN_IN_PATH
from evorules_service.keys.ring import KeyRing

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
ROUTE = "evorules.route"
"""Where a request's scope has its `GuardedRoute`, if there is one for its path and method."""

_CLOSE = WebSocketClose()
_READS = ("GET", "HEAD")
_NO_KEY = (401, "Send a valid API key, as `Authorization: Bearer KEY`.", {"WWW-Authenticate": "Bearer"})
_CROSS_SITE = "A browser may change things only from this service's own pages, as its Origin header must show."


class _Revoked(Exception):
    """The caller's key or sign-in ended while its answer was streaming."""


class GuardedRoute(APIRoute):
    """The class of every route. It needs what its last `needs` says, or else `admin`.

    FastAPI reads a body before it runs any dependency, so `Security` only states the scope, and this enforces it.
    """

    def __init__(self, *arguments: Any, dependencies: Sequence[params.Depends] | None = None, **options: Any) -> None:
        stated = [each.scopes[0] for each in dependencies or () if isinstance(each, params.Security) and each.scopes]
        self.need = cast(Need, stated[-1] if stated else "admin")
        others = [each for each in dependencies or () if not isinstance(each, params.Security)]
        security = [] if self.need == "public" else [needs(self.need)]
        super().__init__(*arguments, dependencies=[*security, *others], **options)
        self.allowed = {*(self.methods or ()), *(["HEAD"] if "GET" in (self.methods or ()) else [])}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in self.allowed:
            scope[ROUTE] = self
        await scope["app"].state.guard(scope, receive, send, super().handle)


class Guard:
    """Passes a request on to its route if it has that route's scope. One without a route is always refused."""

    def __init__(self, ring: KeyRing, refusal_page: RefusalPage) -> None:
        self._ring, self._refusal_page = ring, refusal_page

    async def __call__(self, scope: Scope, receive: Receive, send: Send, app: ASGIApp = _CLOSE) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        headers, route = scope[HEADERS], scope.get(ROUTE)
        need = "predict" if route is None else route.need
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
            await app(scope, receive, send)
        else:
            await self._while_valid(app, scope, receive, send)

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
        route = scope.get(ROUTE)
        if caller is LOCAL:
            if reason := why_not_local(scope, headers):
                raise HTTPException(403, reason)
        elif caller is STRANGER and (route is None or route.need != "public"):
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
        if route is None:
            raise self._no_route(scope)
        if not caller.may(route.need):
            raise HTTPException(
                403,
                f"This needs a key with the scope {route.need}, and yours has {caller.scope}."
                f" `evorules keys create --scope {route.need}` makes one.",
            )

    def _no_route(self, scope: Scope) -> HTTPException:
        path = get_route_path(scope)
        detail = f"There is no route {scope['method']} {path[:200]}. /docs lists the routes."
        found = [
            each.original_route for each in iter_route_contexts(scope["app"].routes) if each.path_regex.match(path)
        ]
        allowed = ", ".join(
            method for method in METHODS if any(method in cast(GuardedRoute, it).allowed for it in found)
        )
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

    async def _while_valid(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """An upload, a download or a stream of events can last for long, and must not outlast its key."""
        headers = scope[HEADERS]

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
            await app(scope, receive_while_valid, send_while_valid)
        except* _Revoked:
            pass  # the server closes the connection, so the caller can tell that the answer is not whole


def _way_back(request: Request) -> dict[str, str]:
    """A form cannot be sent again after signing in, so the way leads to its page, and `unsent` has that said."""
    if request.method in _READS:
        path, query = get_route_path(request.scope), request.scope["query_string"].decode("latin-1")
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
