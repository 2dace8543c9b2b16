"""Aliases: the list, and one alias with its history."""

from fastapi import Request, Response

from evorules_service.aliases import actions
from evorules_service.http.shapes import Paging
from evorules_service.keys.access import Calling, needs
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups
from evorules_service.ui.forms import Posted
from evorules_service.ui.rendering import go_to, page, page_router
from evorules_store.errors import ConflictError
from evorules_store.queries import keys

router = page_router()


@router.get("/aliases")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    listing = actions.by_name(resources.database, Paging(limit=lookups.PAGE_ROWS, cursor=cursor))
    with resources.database.read() as session:
        models = lookups.models_by_id(session, (alias.model_id for alias in listing.items))
    return page(request, "aliases.html", listing=listing, models=models)


@router.get("/aliases/{name}")
def alias_page(name: str, request: Request, resources: Uses) -> Response:
    return _draw(request, resources, name)


@router.post("/aliases/{name}/rollback")
@needs("admin")
def roll_back(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """Only from the model that the page showed, so that a second click does not go back two steps."""
    try:
        actions.roll_back(resources, name, caller.id, form.text("from"))
    except ConflictError as error:
        return _draw(request, resources, name, error)
    return go_to(f"/aliases/{name}", done="rolled-back")


@router.post("/aliases/{name}/delete")
@needs("admin")
def delete(name: str, resources: Uses) -> Response:
    actions.remove(resources, name)
    return go_to("/aliases", done="deleted")


def _draw(request: Request, resources: Resources, name: str, error: Exception | None = None) -> Response:
    alias = actions.describe(resources.database, name)
    standing = [change for change in alias.history if change.action == "set" and not change.undone]
    with resources.database.read() as session:
        models = lookups.models_by_id(session, (change.model_id for change in alias.history))
        key_names = {key.id: key.name for key in keys.every(session)}
    earlier = standing[1].model_id if standing[1:] else None
    return page(request, "alias.html", error, alias=alias, models=models, keys=key_names, earlier=earlier)
