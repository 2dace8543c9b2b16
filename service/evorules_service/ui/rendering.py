"""From a template to an answer, and from an error to a page."""

import json
import secrets
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from evorules.evaluation.changes import in_words
from evorules.rules.card.counts import step_counts
from evorules.rules.card.display import by_label
from evorules.rules.gaps import has_means, unfilled
from evorules.rules.scale import risks, signed_worth
from evorules.rules.text import blank_notes, caveats, further_bands_text, missing_text
from evorules_service.http.guard import GuardedRoute
from evorules_service.http.problems import STATUSES
from evorules_service.keys.access import caller_of, needs
from evorules_service.reports import logged, numbers, tables
from evorules_service.ui import messages, naming, options, plots, scales, sending, wording
from evorules_service.ui.forms import Form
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
_TEMPLATES.globals.update(messages=messages, naming=naming, options=options, plots=plots, wording=wording)
_TEMPLATES.globals.update(numbers=numbers, tables=tables, logged=logged, kinds=KINDS, token=secrets.token_hex)
_TEMPLATES.globals.update(scales=scales, signed_worth=signed_worth, risks_of=risks, in_words=in_words)
_TEMPLATES.globals.update(rules_by_label=by_label, step_counts=step_counts, blank_notes=blank_notes, caveats=caveats)
_TEMPLATES.globals.update(further_bands_text=further_bands_text, missing_text=missing_text)
_TEMPLATES.globals.update(has_means=has_means, unfilled=unfilled)


def page(
    request: Request, template: str, error: Exception | None = None, status: int = 200, **context: Any
) -> Response:
    """Renders a template as a page.

    With `error`, one of REFUSALS, the page has the status that the API would give, and `form` has its message. With
    `dataset_id` and `like` in the context, the message's remedies are links, as a warning's are.
    """
    form = context.setdefault("form", Form())
    if error is not None:
        status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
        form.fault = messages.Fault.of(error, context.get("dataset_id"), context.get("like"))
    done = request.query_params.get("done", "")
    shared = {"request": request, "caller": caller_of(request), "refused": error is not None, "done": done}
    html = _TEMPLATES.get_template(template).render({**shared, **context})
    return HTMLResponse(html.encode(errors="replace"), status)


def refusal_page(request: Request, status: int, detail: str) -> Response:
    return page(request, "refusal.html", status=status, code=status, phrase=HTTPStatus(status).phrase, detail=detail)


def go_to(path: str, **query: object) -> Response:
    """The answer to a form, so that reloading does not send it again. `done` names one of `wording.NOTICES`."""
    return RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)


class _PageRoute(GuardedRoute):
    """Reads a posted form, and draws as a page the problem that the API would answer."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                if request.method == "POST":
                    return await sending.receive(request, self.endpoint, handle)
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
    return APIRouter(route_class=_PageRoute, include_in_schema=False, dependencies=[needs("train")])
