"""Putting a model to use: giving it an alias, scoring a file, measuring it on a dataset, and exporting it."""

from pathlib import PurePath

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules.errors import InputError
from evorules_service.aliases import actions as alias_actions
from evorules_service.aliases.schemas import AliasTarget
from evorules_service.aliases.switching import UnsafeSwitchError
from evorules_service.http.shapes import Paging
from evorules_service.keys.access import Caller, Calling, needs
from evorules_service.models.routes import export_model
from evorules_service.models.schemas import ExportRequest
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming, tables
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_service.ui.sending import takes_table
from evorules_store.errors import ConflictError
from evorules_store.queries import aliases, datasets, jobs, models
from evorules_store.tables import Alias
from evorules_worker.kinds import EvaluateJob, ScoreJob
from evorules_worker.kinds.request import JobRequest

router = page_router()


@router.get("/models/{ref}/use")
def use_page(ref: str, request: Request, resources: Uses) -> Response:
    return _draw(request, resources, ref, Form())


@router.post("/models/{ref}/alias", dependencies=[needs("admin")])
def set_alias(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        name = _alias_name(resources, form)
        # The box holds the name that was refused, so it forces no other.
        fields = {"model_id": ref, "challenger_id": _challenger(resources, name, ref), **form.filled("note")}
        target = validated(AliasTarget, fields | {"force": form.text("force") == name})
        alias = alias_actions.point(resources, name, target, caller.id)
    except UnsafeSwitchError as error:
        return _draw(request, resources, ref, form, ConflictError(error.fact), unsafe=name)
    except InputError as error:
        return _draw(request, resources, ref, form, InputError(error.fact, field=error.field or "name"))
    except REFUSALS as error:
        return _draw(request, resources, ref, form, error)
    return go_to(f"/aliases/{alias.name}", done="pointed")


@router.post("/models/{ref}/score")
@takes_table
async def score(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    return await _start(request, resources, ref, form, caller, ScoreJob, kind="score")


@router.post("/models/{ref}/measure")
@takes_table
async def measure(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    fields = form.filled("against", "by", "reference")
    return await _start(request, resources, ref, form, caller, EvaluateJob, kind="evaluate", **fields)


@router.get("/models/{ref}/export")
def export(ref: str, request: Request, resources: Uses) -> Response:
    """The API's own answer, but a refusal comes as a page."""
    form = Form(request.query_params.multi_items())
    fields = form.filled("format", "dialect", "table") if form.text("format") == "sql" else form.filled("format")
    try:
        response = export_model(ref, validated(ExportRequest, fields), resources)
    except InputError as error:
        return _draw(request, resources, ref, form, error)
    if name := lookups.subject(resources.database, ref).row.name:  # an import is called after its file
        suffix = PurePath(response.headers["Content-Disposition"].rstrip('"')).suffix
        response.headers["Content-Disposition"] = naming.attachment(f"{name}{suffix}", suffix)
    return response


def _challenger(resources: Resources, name: str, ref: str) -> str | None:
    """A trial goes on when its alias is moved from here, unless it is the challenger that takes over."""
    with resources.database.read() as session:
        alias = session.get(Alias, name)
        return alias.challenger_id if alias and alias.challenger_id != models.get(session, ref).id else None


def _alias_name(resources: Resources, form: Form) -> str:
    name = form.text("name").strip()
    if not name:
        raise InputError("Give the alias a name, such as production.")
    with resources.database.read() as session:
        alike = aliases.spelled_like(session, name)
    if alike and name not in alike:
        raise InputError(
            f"The alias {alike[0]!r} differs only in capitals. Type it so to move it, or choose another name."
        )
    return name


async def _start(
    request: Request, resources: Resources, ref: str, form: Form, caller: Caller, job: type[JobRequest], **fields: str
) -> Response:
    try:
        async with tables.chosen(resources, form) as dataset_id:
            asked = validated(job, {"model": ref, "dataset_id": dataset_id, **fields})
            return await run_in_threadpool(acting.start_job, resources, asked, form, caller)
    except REFUSALS as error:
        return await run_in_threadpool(_draw, request, resources, ref, form, error)


def _draw(
    request: Request, resources: Resources, ref: str, form: Form, error: Exception | None = None, unsafe: str = ""
) -> Response:
    """Returns the Use page. `unsafe` is an alias that was not moved, for its callers' sake."""
    model = lookups.subject(resources.database, ref)
    existing = alias_actions.by_name(resources.database, Paging()).items
    with resources.database.read() as session:
        choices, rivals = lookups.dataset_choices(session, model), lookups.rival_choices(session, model.row.id)
        used_in = jobs.using(session, model.row.id, lookups.PAGE_ROWS)
        names = datasets.names(session, (job.dataset_id for job in used_in))
        aliased = lookups.models_by_id(session, (alias.model_id for alias in existing))
    context = {"aliases": existing, "aliased": aliased, "datasets": choices, "rivals": rivals, "unsafe": unsafe}
    return page(request, "use.html", error, 200, model=model, form=form, jobs=used_in, names=names, **context)
