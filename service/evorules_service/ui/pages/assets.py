"""The style sheets, the script and the icon."""

from pathlib import Path

from fastapi import Request, Response
from fastapi.staticfiles import StaticFiles

from evorules_service.keys.access import needs
from evorules_service.ui.rendering import page_router

router = page_router()

_FILES = StaticFiles(directory=Path(__file__).parent.with_name("static"))


@router.get("/static/{name}", dependencies=[needs("public")])
async def asset(name: str, request: Request) -> Response:
    response = await _FILES.get_response(name, request.scope)
    response.headers["Cache-Control"] = "no-cache"  # kept, but checked each time, so that an upgrade shows at once
    return response
