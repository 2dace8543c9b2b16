"""The pages' side of signing in. `keys.browsers` makes and ends the session."""

import re

from fastapi import Request, Response

from evorules.errors import InputError
from evorules_service.keys.access import LOCAL, Calling, needs
from evorules_service.keys.browsers import SIGN_IN_PATH, sign_in, sign_out
from evorules_service.ui.forms import Posted
from evorules_service.ui.rendering import go_to, page, page_router

router = page_router()

_DOWNLOADS = {r"(/jobs/\w+)/download$": r"\1", r"(/models/\w+)/export\b": r"\1/use"}


@router.get(SIGN_IN_PATH, dependencies=[needs("public")])
async def sign_in_page(request: Request, caller: Calling, next: str = "/", unsent: bool = False) -> Response:
    if caller == LOCAL:
        return go_to("/")
    # A download would leave the browser on this page, so the way leads to the page that offers it.
    for download, offered_at in _DOWNLOADS.items():
        if found := re.match(download, next):
            next, unsent = found.expand(offered_at), True
    return page(request, "sign_in.html", next=next, unsent=unsent)


@router.post(SIGN_IN_PATH, dependencies=[needs("public")])
async def check_key(request: Request, form: Posted) -> Response:
    next_path = form.text("next", "/")
    if signed_in := await sign_in(request, form.text("key"), next_path):
        return signed_in
    error = InputError("This key is not known, or has been revoked. Paste it again, or ask for a new one.", field="key")
    response = page(request, "sign_in.html", error, form=form, next=next_path, unsent=False)
    response.status_code = 401
    return response


@router.post("/sign-out", dependencies=[needs("public")])
async def end_session(request: Request) -> Response:
    return await sign_out(request)
