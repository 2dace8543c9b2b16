"""Aliases: the list, and one alias with its history and its challenger."""

from typing import Any

from fastapi import Request, Response

from evorules.errors import InputError
from evorules_service.aliases import actions
from evorules_service.aliases.schemas import AliasTarget, Change, Expectation, Log
from evorules_service.aliases.switching import UnsafeSwitchError
from evorules_service.http.shapes import Paging
from evorules_service.keys.access import Caller, Calling, needs
from evorules_service.monitor.actions import monitor
from evorules_service.monitor.schemas import Window
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.errors import ConflictError
from evorules_store.queries import aliases
from evorules_store.tables import Alias

router = page_router()


@router.get("/aliases")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    listing = actions.by_name(resources.database, Paging(limit=lookups.PAGE_ROWS, cursor=cursor))
    named = [ref for alias in listing.items for ref in (alias.model_id, alias.challenger_id) if ref]
    with resources.database.read() as session:
        models = lookups.models_by_id(session, named)
    return page(request, "aliases.html", listing=listing, models=models)


@router.get("/aliases/{name}")
def alias_page(name: str, request: Request, resources: Uses, cursor: str | None = None) -> Response:
    return draw(request, resources, name, cursor=cursor)


@router.post("/aliases/{name}/rollback", dependencies=[needs("admin")])
def roll_back(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Only from the model that the page showed, so that a second click does not go back two steps."""
    asked = validated(Expectation, {"expected_model_id": form.text("from"), **form.filled("note")})
    try:
        actions.roll_back(resources, name, asked, caller.id)
    except ConflictError:
        if not _was_rolled_back(actions.describe(resources.database, name).history, form.text("from")):
            moved = (
                "The alias was not rolled back, as it or its earlier model has changed since. This is how it stands."
            )
            return draw(request, resources, name, ConflictError(moved))
    return go_to(f"/aliases/{name}", done="rolled-back")


@router.post("/aliases/{name}/challenger", dependencies=[needs("admin")])
def challenge(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Starts or ends a trial, or moves the alias to its challenger. `from` and `tried` are what the page showed."""
    shown, challenger = form.text("from"), form.text("challenger") or None
    if actions.describe(resources.database, name).challenger_id not in (form.text("tried") or None, challenger):
        stale = ConflictError("Nothing was changed, as the alias has another challenger by now. This is how it stands.")
        return draw(request, resources, name, stale)
    fields = {"model_id": form.text("to", shown), "challenger_id": challenger}
    return _point(request, resources, name, form, caller, fields, "pointed" if form.text("to") else "")


@router.post("/aliases/{name}/log", dependencies=[needs("admin")])
def set_log(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Turns the log on, changes it or ends it. The model and the challenger stay as they are."""
    try:
        log = None if form.text("end") else validated(Log, {"id": form.text("id").strip(), "days": form.text("days")})
    except InputError as error:
        return draw(request, resources, name, error, form=form)
    now = actions.describe(resources.database, name)
    fields = {"model_id": now.model_id, "expected_model_id": now.model_id, "challenger_id": now.challenger_id}
    return _point(request, resources, name, form, caller, fields | {"log": log}, "logging" if log else "log-ended")


@router.post("/aliases/{name}/delete", dependencies=[needs("admin")])
def delete(name: str, resources: Uses, caller: Calling) -> Response:
    return acting.delete(lambda: actions.remove(resources, name, caller.id), "/aliases")


def _point(
    request: Request, resources: Resources, name: str, form: Form, caller: Caller, fields: dict[str, Any], done: str
) -> Response:
    sent = {"expected_model_id": form.text("from"), "force": bool(form.text("force")), **form.filled("note")}
    try:
        actions.point(resources, name, validated(AliasTarget, sent | fields), caller.id)
    except UnsafeSwitchError as error:
        return draw(request, resources, name, ConflictError(error.fact), form=form, unsafe=True)
    except REFUSALS as error:
        return draw(request, resources, name, error, form=form)
    return go_to(f"/aliases/{name}", **({"done": done} if done else {}))


def _was_rolled_back(history: list[Change], model_id: str) -> bool:
    """Whether the latest change was a rollback from that model."""
    return len(history) > 1 and history[0].action == "rollback" and history[1].model_id == model_id


def draw(
    request: Request,
    resources: Resources,
    name: str,
    error: Exception | None = None,
    cursor: str | None = None,
    form: Form | None = None,
    unsafe: bool = False,
) -> Response:
    """A deleted alias has only its history."""
    history = actions.history(resources.database, name, Paging(limit=lookups.PAGE_ROWS, cursor=cursor))
    with resources.database.read() as session:
        alias, earlier = session.get(Alias, name), aliases.earlier_model(session, name)
        named = [earlier, *(change.model_id for change in history.items)]
        named += [alias.model_id, alias.challenger_id] if alias else []
        models = lookups.models_by_id(session, filter(None, named))
        context: dict[str, Any] = {
            "name": name,
            "history": history,
            "models": models,
            "keys": lookups.key_names(session),
        }
        if alias is None:
            return page(request, "deleted_alias.html", **context)
        context |= {
            "rivals": lookups.rival_choices(session, alias.model_id),
            "datasets": lookups.dataset_choices(session),
        }
    trial = monitor(resources, name, Window()).challenger if alias.challenger_id else None
    shown = {"alias": alias, "earlier": earlier, "trial": trial, "unsafe": unsafe, "form": form or Form()}
    return page(request, "alias.html", error, 200, **shown, **context)
