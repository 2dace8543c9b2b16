"""Models: the list, and one model as a report."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from evorules.errors import InputError
from evorules.evaluation.report import Evaluation
from evorules_service.jobs import actions as job_actions
from evorules_service.keys.access import Calling
from evorules_service.models import actions
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups
from evorules_service.ui.forms import Posted, item_at, json_of, validated
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.queries import jobs, models
from evorules_store.tables import Job, Model
from evorules_worker.kinds import TrainJob

router = page_router()


@router.get("/models")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    return _list(request, resources, cursor)


@router.post("/models")
async def import_file(request: Request, resources: Uses) -> Response:
    try:
        async with request.form(max_files=1) as form:
            file = form.get("file")
            if not isinstance(file, UploadFile):
                raise InputError("Choose the JSON file of a rule set.")
            given = await run_in_threadpool(json_of, await file.read(), resources.settings)
        model = await run_in_threadpool(actions.import_rule_set, resources, given)
    except REFUSALS as error:
        return await run_in_threadpool(_list, request, resources, None, error)
    return go_to(f"/models/{model.id}", done="imported")


@router.get("/models/{ref}")
def report_page(ref: str, request: Request, resources: Uses) -> Response:
    model = lookups.subject(resources.database, ref)
    source = _source_of_rules(resources, model.row)
    with resources.database.read() as session:
        used_in = jobs.using(session, model.row.id, lookups.PAGE_ROWS)
        has_job = model.row.job_id is not None and session.get(Job, model.row.job_id) is not None
    return page(
        request,
        "model.html",
        model=model,
        source=source,
        evaluation=Evaluation.model_validate(source.evaluation) if source.evaluation else None,
        measurements=[job for job in used_in if job.kind == "evaluate" and job.result_id],
        has_job=has_job,
    )


@router.post("/models/{ref}/cutoff")
def choose_cutoff(ref: str, form: Posted, resources: Uses) -> Response:
    source = _source_of_rules(resources, lookups.subject(resources.database, ref).row)
    cutoff = item_at(form.text("cutoff"), source.evaluation["cutoffs"] if source.evaluation else [])
    saved = actions.import_rule_set(resources, {**source.rule_set, "costs": cutoff["costs"]}, source.id)
    return go_to(f"/models/{saved.id}", done="saved")


@router.post("/models/{ref}/baselines")
def add_baselines(ref: str, resources: Uses, caller: Calling) -> Response:
    """The same request gives the same rules, now with the baselines beside them."""
    asked = lookups.subject(resources.database, ref).row.request
    if asked is None:
        raise InputError("This model was imported or edited, so it cannot be trained again.")
    job = job_actions.submit(resources, validated(TrainJob, {**asked, "baselines": True}), caller=caller.id)
    return go_to(f"/jobs/{job.id}")


@router.post("/models/{ref}/delete")
def delete(ref: str, resources: Uses) -> Response:
    actions.remove(resources, ref)
    return go_to("/models", done="deleted")


def _list(request: Request, resources: Resources, cursor: str | None, error: Exception | None = None) -> Response:
    with resources.database.read() as session:
        listing = models.newest(session, lookups.PAGE_ROWS, cursor)
        listed = lookups.listed_models(session, listing.items)
    return page(request, "models.html", error, listing=listing, models=listed)


def _source_of_rules(resources: Resources, model: Model) -> Model:
    """The parent if only the costs differ, since its coverage and its cut-offs are then true of this model too."""
    if model.parent_id is None:
        return model
    with resources.database.read() as session:
        parent = models.get(session, model.parent_id)
    return parent if parent.evaluation and _without_costs(parent) == _without_costs(model) else model


def _without_costs(model: Model) -> dict[str, Any]:
    return {**model.rule_set, "costs": None}
