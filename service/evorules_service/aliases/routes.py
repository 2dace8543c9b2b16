"""/v1/aliases"""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query

from evorules_service.aliases import actions, examples
from evorules_service.aliases.schemas import Alias, AliasSummary, AliasTarget, Change, Expectation, Noted
from evorules_service.http.bodies import JsonRoute
from evorules_service.http.openapi import example, listing
from evorules_service.http.shapes import Listing, Paging
from evorules_service.jobs.examples import ALIAS
from evorules_service.keys.access import Calling, needs
from evorules_service.resources import Uses

router = APIRouter(prefix="/v1/aliases", tags=["aliases"], route_class=JsonRoute, dependencies=[needs("admin")])

Name = Annotated[str, Path(examples=[ALIAS])]


@router.put("/{name}", responses=example(examples.MOVED))
def point_alias(
    name: Name, body: Annotated[AliasTarget, Body(openapi_examples=examples.TARGETS)], resources: Uses, caller: Calling
) -> Alias:
    """Makes the alias, or moves it. Every service process follows within a second, and no prediction fails."""
    return actions.point(resources, name, body, caller.id)


@router.post("/{name}/rollback", responses=example(examples.ROLLED_BACK))
def roll_back_alias(
    name: Name,
    query: Annotated[Expectation, Query()],
    resources: Uses,
    caller: Calling,
    body: Annotated[Noted | None, Body(openapi_examples=examples.NOTES)] = None,
) -> Alias:
    """Goes one step further back in the history. At its start, or if that model is deleted, this is a 409."""
    asked = query.model_copy(update={"note": body.note}) if body and body.note else query
    return actions.roll_back(resources, name, asked, caller.id)


@router.get("", responses=listing(examples.SUMMARY), dependencies=[needs("train")])
def list_aliases(paging: Annotated[Paging, Query()], resources: Uses) -> Listing[AliasSummary]:
    """Unlike other lists, in the order of the names."""
    return actions.by_name(resources.database, paging)


@router.get("/{name}", responses=example(examples.MOVED), dependencies=[needs("train")])
def get_alias(name: Name, resources: Uses) -> Alias:
    return actions.describe(resources.database, name)


@router.get("/{name}/history", responses=listing(examples.CHANGE), dependencies=[needs("train")])
def list_changes(name: Name, paging: Annotated[Paging, Query()], resources: Uses) -> Listing[Change]:
    """Every change: when, why, and by which key. It stays when the alias is deleted."""
    return actions.history(resources.database, name, paging)


@router.delete("/{name}", status_code=204)
def delete_alias(name: Name, resources: Uses, caller: Calling) -> None:
    """Removes the name. Its history and the models stay. While its log holds decisions, this is a 409."""
    actions.remove(resources, name, caller.id)
