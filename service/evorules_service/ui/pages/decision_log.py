"""An alias's logged decisions, and their outcomes. An id is posted, since an address ends up in logs and histories."""

from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules_service.decision_log import actions
from evorules_service.decision_log.schemas import DecisionFilter
from evorules_service.keys.access import Calling, needs
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, record_form, tables
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.pages import aliases
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_service.ui.sending import takes_table
from evorules_store.decision_log.removal import erase
from evorules_worker.kinds import DatasetJob, OutcomesJob

router = page_router()

Number = Annotated[int, Path(ge=0, lt=2**63)]


@router.get("/aliases/{name}/decisions")
def latest(name: str, request: Request, resources: Uses, cursor: str | None = None) -> Response:
    return _list(request, resources, name, Form(), DecisionFilter(limit=lookups.PAGE_ROWS, cursor=cursor))


@router.post("/aliases/{name}/decisions")
def look_up(name: str, request: Request, form: Posted, resources: Uses) -> Response:
    try:
        wanted = validated(DecisionFilter, {"id": form.text("record_id").strip() or None, "limit": 200}, "record_")
    except REFUSALS as error:
        return _list(request, resources, name, form, DecisionFilter(limit=lookups.PAGE_ROWS), error)
    return _list(request, resources, name, form, wanted)


@router.get("/aliases/{name}/decisions/{number}")
def decision_page(name: str, number: Number, request: Request, resources: Uses) -> Response:
    decision = actions.numbered(resources.database, name, number)
    model = lookups.subject(resources.database, decision.model_id)
    steps, features = record_form.workings(decision.record, model.rule_set)
    answer = {"steps": steps, "features": features, "prediction": decision.prediction, "warnings": [], "curl": None}
    with resources.database.read() as session:
        keys = lookups.key_names(session)
    return page(request, "logged_decision.html", name=name, decision=decision, model=model, answer=answer, keys=keys)


@router.post("/aliases/{name}/decisions/{number}/erase", dependencies=[needs("admin")])
def erase_id(name: str, number: Number, resources: Uses) -> Response:
    """Erases all the decisions on this one's id."""
    database = resources.database
    return acting.delete(
        lambda: erase(database, name, actions.numbered(database, name, number).id), f"/aliases/{name}/decisions"
    )


@router.post("/aliases/{name}/outcomes")
@takes_table
async def load_outcomes(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        async with tables.chosen(resources, form) as dataset_id:
            fields = {"kind": "outcomes", "alias": name, "dataset_id": dataset_id}
            asked = validated(OutcomesJob, fields | form.filled("id_column", "label_column"))
            return await run_in_threadpool(acting.start_job, resources, asked, form, caller)
    except REFUSALS as error:
        return await run_in_threadpool(aliases.draw, request, resources, name, error, form=form)


@router.post("/aliases/{name}/dataset")
def make_dataset(name: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        asked = validated(DatasetJob, {"kind": "dataset", "alias": name, **form.filled("since", "until")})
        return acting.start_job(resources, asked, form, caller)
    except REFUSALS as error:
        return aliases.draw(request, resources, name, error, form=form)


def _list(
    request: Request,
    resources: Resources,
    name: str,
    form: Form,
    wanted: DecisionFilter,
    error: Exception | None = None,
) -> Response:
    listing = actions.newest(resources.database, name, wanted)
    with resources.database.read() as session:
        models = lookups.models_by_id(session, (decision.model_id for decision in listing.items))
    context = {"name": name, "listing": listing, "models": models, "wanted": wanted.id, "form": form}
    return page(request, "logged_decisions.html", error, 200, **context)
