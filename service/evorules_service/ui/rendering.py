"""From a template to an answer, and from an error to a page."""

import json
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined

from evorules_service.http.problems import STATUSES
from evorules_service.keys.access import caller_of
from evorules_service.ui import plots, wording
from evorules_worker.kinds import KINDS

REFUSALS: tuple[type[Exception], ...] = tuple(STATUSES)
"""The errors that a user can mend. A form catches them, to be shown again with what was typed."""

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(wording.FILTERS)
_TEMPLATES.globals.update(kinds=KINDS, plots=plots, wording=wording)


def page(
    request: Request, template: str, error: Exception | None = None, status: int = 200, **context: Any
) -> Response:
    """With `error`, one of REFUSALS, the page shows its message and has the status that the API would give."""
    message = None
    if error is not None:
        status, message = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), str(error)
    notice = wording.NOTICES.get(request.query_params.get("done", ""))
    shared = {"request": request, "caller": caller_of(request), "error": message, "notice": notice}
    html = _TEMPLATES.get_template(template).render({**shared, **context})
    return HTMLResponse(html.encode(errors="replace"), status)


def refusal_page(request: Request, status: int, detail: str) -> Response:
    return page(request, "refusal.html", status=status, code=status, phrase=HTTPStatus(status).phrase, detail=detail)


def go_to(path: str, **query: object) -> Response:
    """The answer to a form, so that reloading does not send it again. `done` names one of `wording.NOTICES`."""
    return RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)


class _PageRoute(APIRoute):
    """Draws as a page the problem that the API would answer."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                handlers = request.app.exception_handlers
                kind = next((kind for kind in type(error).__mro__ if kind in handlers), None)
                if kind is None:  # a fault, which must reach the log
                    raise
                problem = await handlers[kind](request, error)
                return refusal_page(request, problem.status_code, json.loads(problem.body)["detail"])

        return handle_as_page


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)
