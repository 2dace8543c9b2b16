"""/v1/models"""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query, Response

from evorules_service.http.bodies import JsonRoute
from evorules_service.http.openapi import example, listing
from evorules_service.http.shapes import Listing, Paging
from evorules_service.jobs.examples import MODEL_ID
from evorules_service.keys.access import Calling, needs
from evorules_service.models import actions, examples
from evorules_service.models.schemas import DeriveRequest, ExportRequest, Model, ModelImport, ModelSummary
from evorules_service.resources import Uses
from evorules_store.queries import models

router = APIRouter(prefix="/v1/models", tags=["models"], route_class=JsonRoute, dependencies=[needs("train")])

Ref = Annotated[str, Path(description="A model's id, or an alias.", examples=[MODEL_ID])]


@router.post("", status_code=201, responses=example(examples.IMPORTED, 201))
def import_model(
    body: Annotated[ModelImport, Body(openapi_examples=examples.REQUESTS)], response: Response, resources: Uses
) -> Model:
    """Stores rules that were written, edited or exported, as JSON or as text. A needless condition is dropped."""
    given: object = body.rule_set
    if body.text is not None:
        given = actions.read_text(resources, body.text, body.parent_id, body.dataset_id, body.target).to_dict()
    model = actions.import_rule_set(resources, given, body.parent_id, body.name)
    response.headers["Location"] = f"/v1/models/{model.id}"
    return Model.of(model)


@router.post("/{ref}/derive", status_code=201, responses=example(examples.DERIVED, 201))
def derive_model(
    ref: Ref,
    body: Annotated[DeriveRequest, Body(openapi_examples=examples.DECISIONS)],
    response: Response,
    resources: Uses,
) -> Model:
    """Stores the same rules with another cut-off, scale, bands, overrides or wording, and their figures for that."""
    model = actions.derive(resources, ref, body)
    response.headers["Location"] = f"/v1/models/{model.id}"
    return Model.of(model)


@router.get("", responses=listing(examples.SUMMARY))
def list_models(paging: Annotated[Paging, Query()], resources: Uses) -> Listing[ModelSummary]:
    with resources.database.read() as session:
        page = models.newest(session, paging.limit, paging.cursor)
    return Listing[ModelSummary](items=[ModelSummary.of(row) for row in page.items], next=page.next)


@router.get("/{ref}", responses=example(examples.TRAINED))
def get_model(ref: Ref, resources: Uses) -> Model:
    """The rules, as JSON and as text, with their figures and how they were made."""
    with resources.database.read() as session:
        return Model.of(models.get(session, ref))


@router.get("/{ref}/export", response_class=Response, responses={200: {"content": examples.EXPORTS}})
def export_model(ref: Ref, query: Annotated[ExportRequest, Query()], resources: Uses) -> Response:
    """The rules as a file, or the card as CSV. SQL, PMML and Python predict as the API does."""
    model_id, file = actions.export(resources.database, ref, query)
    headers = {"Content-Disposition": f'attachment; filename="{model_id}{file.suffix}"'}
    return Response(file.content, headers=headers, media_type=file.media_type)


@router.delete("/{ref}", status_code=204)
def delete_model(ref: Ref, resources: Uses, caller: Calling) -> None:
    """While an alias, a logged decision or a live job names it, this is a 409. One that has served needs `admin`."""
    actions.remove(resources, ref, caller)
