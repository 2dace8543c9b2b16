"""Signing a browser in and out. Its cookie is a random token that stands for a key."""

import re
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from evorules_service.http.problems import DATABASE_DOWN
from evorules_service.keys.access import CALLER
from evorules_service.resources import resources_of
from evorules_store.queries import keys

COOKIE = "evorules_sign_in"
SIGN_IN_PATH = "/sign-in"

# To a browser, //host and /\host are other sites, and so is either with a tab or newline inside it.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f\ud800-\udfff]{0,2000}")


async def sign_in(request: Request, key: str, next: str | None = None) -> Response | None:
    """A redirect that sets the cookie, to `next` if that is a path of this service. None for a wrong key."""
    resources = await resources_of(request)
    ring, seconds = resources.keys, resources.settings.sign_in_seconds
    await ring.catch_up()
    caller = ring.holder_of_key(key.strip().encode(errors="replace"))
    if caller is None:
        if not ring.is_read:
            raise HTTPException(503, DATABASE_DOWN)
        return None
    request.scope[CALLER] = caller
    cookie = ring.new_cookie(caller)

    def store() -> None:
        with resources.database.essential_write() as session:
            keys.sign_out(session, ring.cookie_digest(request.cookies.get(COOKIE, "")))
            keys.sign_in(session, ring.cookie_digest(cookie), caller.id, seconds)

    await run_in_threadpool(store)
    await ring.catch_up()
    response = RedirectResponse(next if next and _OWN_PATH.fullmatch(next) else "/", 303)
    response.set_cookie(COOKIE, cookie, max_age=seconds, **_attributes(request))
    return response


async def sign_out(request: Request) -> Response:
    """A redirect to the sign-in page. Any copy of the cookie ends too."""
    resources = await resources_of(request)

    def forget(cookie: str) -> None:
        with resources.database.essential_write() as session:
            keys.sign_out(session, resources.keys.cookie_digest(cookie))

    if cookie := request.cookies.get(COOKIE):
        await run_in_threadpool(forget, cookie)
        await resources.keys.catch_up()
    response = RedirectResponse(SIGN_IN_PATH, 303)
    response.delete_cookie(COOKIE, **_attributes(request))
    return response


def _attributes(request: Request) -> dict[str, Any]:
    # Behind a proxy that ends TLS, the scheme may show only in Origin.
    secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
    # Lax, so that a link to a model in a colleague's message opens signed in. No GET changes anything.
    return {"httponly": True, "samesite": "lax", "secure": secure}
