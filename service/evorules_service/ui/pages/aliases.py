"""Aliases: the list, and one alias with its history and its challenger."""

from fastapi import Request, Response

from evorules_service.aliases import actions
from evorules_service.aliases.schemas import AliasTarget, Change
from evorules_service.aliases.switching import UnsafeSwitchError
from evorules_service.http.shapes import Paging
from evorules_service.keys.access import Calling, needs
from evorules_service.monitor.actions import monitor
from evorules_service.monitor.schemas import Window
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.errors import ConflictError
from evorules_store.queries import aliases, keys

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
    return _draw(request, resources, name, cursor=cursor)


@router.post("/aliases/{name}/rollback", dependencies=[needs("admin")])
def roll_back(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Only from the model that the page showed, so that a second click does not go back two steps."""
    try:
        actions.roll_back(resources, name, caller.id, form.text("from"))
    except ConflictError:
        if not _was_rolled_back(actions.describe(resources.database, name).history, form.text("from")):
            moved = (
                "The alias was not rolled back, as it or its earlier model has changed since. This is how it stands."
            )
            return _draw(request, resources, name, ConflictError(moved))
    return go_to(f"/aliases/{name}", done="rolled-back")


@router.post("/aliases/{name}/challenger", dependencies=[needs("admin")])
def challenge(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Starts or ends a trial, or moves the alias to its challenger. `from` is the model that the page showed."""
    shown, challenger = form.text("from"), form.text("challenger") or None
    target = AliasTarget(
        model_id=form.text("to", shown),
        challenger_id=challenger,
        expected_model_id=shown,
        force=bool(form.text("force")),
    )
    try:
        actions.point(resources, name, target, caller.id)
    except UnsafeSwitchError as error:
        return _draw(request, resources, name, ConflictError(error.fact), form=form, unsafe=True)
    except REFUSALS as error:
        return _draw(request, resources, name, error, form=form)
    return go_to(f"/aliases/{name}", **({"done": "pointed"} if form.text("to") else {}))


@router.post("/aliases/{name}/delete", dependencies=[needs("admin")])
def delete(name: str, resources: Uses) -> Response:
    return acting.delete(lambda: actions.remove(resources, name), "/aliases")


def _was_rolled_back(history: list[Change], model_id: str) -> bool:
    """Whether the latest change was a rollback from that model."""
    return len(history) > 1 and history[0].action == "rollback" and history[1].model_id == model_id


def _draw(
    request: Request,
    resources: Resources,
    name: str,
    error: Exception | None = None,
    cursor: str | None = None,
    form: Form | None = None,
    unsafe: bool = False,
) -> Response:
    history = actions.history(resources.database, name, Paging(limit=lookups.PAGE_ROWS, cursor=cursor))
    with resources.database.read() as session:
        alias, earlier = aliases.get(session, name), aliases.earlier_model(session, name)
        named = [
            alias.model_id,
            earlier or "",
            alias.challenger_id or "",
            *(change.model_id for change in history.items),
        ]
        models, key_names = lookups.models_by_id(session, named), {key.id: key.name for key in keys.every(session)}
        rivals = lookups.rival_choices(session, alias.model_id)
    trial = monitor(resources, name, Window()).challenger if alias.challenger_id else None
    context = {"alias": alias, "history": history, "models": models, "keys": key_names, "earlier": earlier}
    return page(
        request, "alias.html", error, 200, form=form or Form(), rivals=rivals, trial=trial, unsafe=unsafe, **context
    )
