"""Putting a model to use: giving it an alias, scoring a file, measuring it on a dataset, and exporting it."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules.errors import InputError
from evorules_service.aliases import actions as alias_actions
from evorules_service.datasets import uploads
from evorules_service.http.shapes import Paging
from evorules_service.jobs import actions as job_actions
from evorules_service.keys.access import Calling, needs
from evorules_service.models.routes import export_model
from evorules_service.models.schemas import ExportRequest
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.queries import datasets, jobs
from evorules_worker.kinds import EvaluateJob, ScoreJob

router = page_router()


@router.get("/models/{ref}/use")
def use_page(ref: str, request: Request, resources: Uses) -> Response:
    return _draw(request, resources, ref, Form())


@router.post("/models/{ref}/alias")
@needs("admin")
def set_alias(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        alias = alias_actions.point(resources, form.text("name").strip(), ref, caller.id)
    except REFUSALS as error:
        return _draw(request, resources, ref, form, error)
    return go_to(f"/aliases/{alias.name}", done="pointed")


@router.post("/models/{ref}/score-file")
async def score_file(ref: str, request: Request, resources: Uses, caller: Calling) -> Response:
    """The file becomes a dataset, unless the model cannot score it."""
    try:
        async with uploads.receive(resources, request) as received:
            dataset = await uploads.store(resources, received)
        try:
            return await run_in_threadpool(_score, resources, ref, dataset.id, caller.id)
        except REFUSALS:
            await run_in_threadpool(uploads.remove, resources.database, dataset.id)
            raise
    except REFUSALS as error:
        return await run_in_threadpool(_draw, request, resources, ref, Form(), error)


@router.post("/models/{ref}/score")
def score_dataset(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        return _score(resources, ref, form.text("scored"), caller.id)
    except REFUSALS as error:
        return _draw(request, resources, ref, form, error)


@router.post("/models/{ref}/measure")
def measure(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    fields = {"kind": "evaluate", "model": ref, "dataset_id": form.text("dataset"), **form.filled("against", "by")}
    try:
        job = job_actions.submit(resources, validated(EvaluateJob, fields), caller=caller.id)
    except REFUSALS as error:
        return _draw(request, resources, ref, form, error)
    return go_to(f"/jobs/{job.id}")


@router.get("/models/{ref}/export")
def export(ref: str, request: Request, resources: Uses) -> Response:
    """The API's own answer, but a refusal comes as a page."""
    form = Form(request.query_params.multi_items())
    fields = form.filled("format", "dialect", "table") if form.text("format") == "sql" else form.filled("format")
    try:
        return export_model(ref, validated(ExportRequest, fields), resources)
    except InputError as error:
        return _draw(request, resources, ref, form, error)


def _score(resources: Resources, ref: str, dataset_id: str, caller: str) -> Response:
    job = job_actions.submit(resources, ScoreJob(kind="score", model=ref, dataset_id=dataset_id), caller=caller)
    return go_to(f"/jobs/{job.id}")


def _draw(request: Request, resources: Resources, ref: str, form: Form, error: Exception | None = None) -> Response:
    model = lookups.subject(resources.database, ref)
    aliases = alias_actions.by_name(resources.database, Paging()).items
    with resources.database.read() as session:
        choices, rivals = lookups.dataset_choices(session, model), lookups.rival_choices(session, model)
        used_in = jobs.using(session, model.row.id, lookups.PAGE_ROWS)
        names = datasets.names(session, (job.dataset_id for job in used_in))
    context = {"aliases": aliases, "datasets": choices, "rivals": rivals, "jobs": used_in, "names": names}
    return page(request, "use.html", error, 200, model=model, form=form, **context)
