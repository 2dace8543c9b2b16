"""Models: the list, and one model as a report."""

from pathlib import PurePath
from typing import Any

from fastapi import Request, Response

from evorules.decisions.request import CutoffRequest
from evorules.errors import InputError, LimitError
from evorules.methods.registry import parse_params
from evorules.rules.scale import risks
from evorules_service.keys.access import Calling
from evorules_service.models import actions
from evorules_service.models.schemas import DeriveRequest
from evorules_service.reports import numbers
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming, reports
from evorules_service.ui.forms import Form, Posted, item_at, json_of, validated
from evorules_service.ui.rendering import page, page_router
from evorules_store import specs
from evorules_store.errors import NotFoundError
from evorules_store.queries import aliases, jobs, models
from evorules_store.tables import Job
from evorules_worker.kinds import TrainJob

router = page_router()

_NO_RULE_SET = (
    "This file holds no model that can be imported. Take a model's JSON export, or its text together with a dataset"
    " that has its columns. A table of cases is uploaded on the first page."
)


@router.get("/models")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    return _list(request, resources, cursor, Form())


@router.post("/models")
def import_file(request: Request, form: Posted, resources: Uses) -> Response:
    try:
        given, name = _rule_set_in(form, resources)
        return acting.save_model(resources, given, None, name, done="imported")
    except InputError as error:
        return _list(request, resources, None, form, InputError(error.fact, field="file"))


@router.get("/models/{ref}")
def report_page(ref: str, request: Request, resources: Uses) -> Response:
    model = lookups.subject(resources.database, ref)
    with resources.database.read() as session:
        used_in = jobs.using(session, model.row.id, lookups.PAGE_ROWS)
        rollbacks = aliases.rolling_back_to(session, model.row.id)
        has_job = model.row.job_id is not None and session.get(Job, model.row.job_id) is not None
    return page(
        request,
        "model.html",
        model=model,
        report=reports.report_of(resources.database, model),
        measurements=[job for job in used_in if job.kind == "evaluate" and job.result_id],
        has_job=has_job,
        rollbacks=rollbacks,
    )


@router.get("/models/{ref}/checklist")
def checklist_page(ref: str, request: Request, resources: Uses) -> Response:
    model = lookups.subject(resources.database, ref)
    if not risks(model.rule_set):
        raise NotFoundError("This model is no checklist. Train one with whole points.")
    return page(request, "checklist.html", model=model)


@router.post("/models/{ref}/cutoff")
def choose_cutoff(ref: str, form: Posted, resources: Uses) -> Response:
    source = lookups.subject(resources.database, ref).row
    cutoff = item_at(form.text("cutoff"), source.evaluation["cutoffs"] if source.evaluation else [])
    name = naming.with_remark(naming.title(source), f"cut-off that flags {numbers.percent(cutoff['flagged'])}")
    if share := cutoff.get("share"):
        asked = DeriveRequest(cutoff=CutoffRequest(share=share), name=name)
        return acting.save_decision(resources, source.id, asked, done="saved")
    return acting.save_model(
        resources, {**models.to_rule_set(source).to_dict(), "costs": cutoff["costs"]}, source.id, name, done="saved"
    )


@router.post("/models/{ref}/baselines")
def add_baselines(ref: str, form: Posted, resources: Uses, caller: Calling) -> Response:
    """The same request gives the same rules, now with the baselines beside them."""
    return acting.start_job(
        resources, validated(TrainJob, {**_request(resources, ref), "baselines": True}), form, caller
    )


@router.post("/models/{ref}/size")
def train_another_size(ref: str, form: Posted, resources: Uses, caller: Calling) -> Response:
    """The same request with an entry's `max_size` gives that entry of the front."""
    asked = _request(resources, ref)
    params = asked["params"] | {"max_size": form.text("params.max_size")}
    size = parse_params(asked["method"], params).model_dump()["max_size"]
    name = naming.with_remark(asked["name"], f"at most {numbers.counted(size, 'condition')}") if asked["name"] else None
    return acting.start_job(
        resources, validated(TrainJob, asked | {"params": params | {"max_size": size}, "name": name}), form, caller
    )


def _request(resources: Resources, ref: str) -> dict[str, Any]:
    if (asked := specs.request_of(lookups.subject(resources.database, ref).row)) is None:
        raise InputError("This model was imported or edited, so it cannot be trained again.")
    return asked


@router.post("/models/{ref}/fills")
def add_fills(ref: str, resources: Uses) -> Response:
    row = lookups.subject(resources.database, ref).row
    asked = DeriveRequest(fills=True, name=naming.with_remark(naming.title(row), "with typical values"))
    return acting.save_decision(resources, row.id, asked, "filled")


@router.post("/models/{ref}/delete")
def delete(ref: str, resources: Uses, caller: Calling) -> Response:
    return acting.delete(lambda: actions.remove(resources, ref, caller), "/models")


def _rule_set_in(form: Form, resources: Resources) -> tuple[dict[str, Any], str]:
    """The rule set and a name for it, from an export or from the API's JSON of a whole model."""
    if form.file is None:
        raise InputError("Choose a file.")
    content, stem = form.file.file.read(), PurePath(form.file.filename or "").stem
    if form.text("dataset_id") and not content.lstrip().startswith(b"{"):
        read = actions.read_text(resources, content.decode(errors="replace"), None, form.text("dataset_id"))
        return read.to_dict(), stem[: naming.LONGEST_NAME]
    try:
        given = json_of(content, resources.settings)
    except LimitError:
        raise
    except InputError:
        given = None
    whole = given if isinstance(given, dict) else {}
    rule_set, name = whole.get("rule_set", whole), whole.get("name")
    if not isinstance(rule_set, dict) or "rules" not in rule_set:
        raise InputError(_NO_RULE_SET)
    return rule_set, (name if isinstance(name, str) and name else stem)[: naming.LONGEST_NAME]


def _list(
    request: Request, resources: Resources, cursor: str | None, form: Form, error: Exception | None = None
) -> Response:
    with resources.database.read() as session:
        listing = models.newest(session, lookups.PAGE_ROWS, cursor)
        listed, tables = lookups.listed_models(session, listing.items), lookups.dataset_choices(session)
    return page(request, "models.html", error, form=form, listing=listing, models=listed, datasets=tables)
