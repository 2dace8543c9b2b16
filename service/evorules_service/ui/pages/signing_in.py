"""The pages' side of signing in. `keys.browsers` makes and ends the session."""

from fastapi import Request, Response

from evorules_service.keys.access import LOCAL, Calling, needs
from evorules_service.keys.browsers import SIGN_IN_PATH, sign_in, sign_out
from evorules_service.ui.forms import Posted
from evorules_service.ui.rendering import go_to, page, page_router

router = page_router()


@router.get(SIGN_IN_PATH)
@needs("public")
async def sign_in_page(request: Request, caller: Calling, next: str = "/") -> Response:
    return go_to("/") if caller == LOCAL else page(request, "sign_in.html", next=next, refused=False)


@router.post(SIGN_IN_PATH)
@needs("public")
async def check_key(request: Request, form: Posted) -> Response:
    next_path = form.text("next", "/")
    if signed_in := await sign_in(request, form.text("key"), next_path):
        return signed_in
    return page(request, "sign_in.html", status=401, next=next_path, refused=True)


@router.post("/sign-out")
@needs("public")
async def end_session(request: Request) -> Response:
    return await sign_out(request)
