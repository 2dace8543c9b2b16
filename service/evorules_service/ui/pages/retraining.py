"""Training again from a model: with rules to lock, or only to fit the weights of an edit."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD
from evorules.training.given import MAX_GIVEN
from evorules.training.inheritance import method_after
from evorules_service.keys.access import Calling
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming, tables
from evorules_service.ui.forms import Form, Posted, validated, whole_number
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_service.ui.sending import takes_table
from evorules_store import specs
from evorules_worker.kinds import TrainJob

router = page_router()


@router.get("/models/{ref}/retrain")
def retrain_page(ref: str, request: Request, resources: Uses, scope: str = "rules", dataset: str = "") -> Response:
    """The rules that were locked the last time are ticked."""
    model = lookups.subject(resources.database, ref)
    locked = (model.row.changes or {}).get("locked", ())
    items = [("locked", str(at)) for at, rule in enumerate(model.rule_set.rules) if rule.id in locked]
    protected = specs.as_stored(model.row).protected
    items += [("protected", str(at)) for at, name in enumerate(_columns(model)) if name in protected]
    if chosen := dataset or (model.dataset.id if scope == "weights" and model.dataset else ""):
        items.append(("dataset_id", chosen))
    return _draw(request, resources, model, Form([*items, ("scope", scope)]))


@router.post("/models/{ref}/retrain")
@takes_table
async def retrain(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    model = await run_in_threadpool(lookups.subject, resources.database, ref)
    try:
        fields = _fields(form, model)
        async with tables.chosen(resources, form) as dataset_id:
            asked = validated(TrainJob, {**fields, "dataset_id": dataset_id})
            return await run_in_threadpool(acting.start_job, resources, asked, form, caller)
    except REFUSALS as error:
        return await run_in_threadpool(_draw, request, resources, model, form, error)


def _columns(model: lookups.Subject) -> list[str]:
    """Returns the columns that could be protected, as far as they are known before the new table is."""
    named = [column.name for column in model.profile.columns] if model.profile else []
    known = [*specs.as_stored(model.row).protected, *named, *(spec.name for spec in model.rule_set.columns)]
    return sorted(set(known) - {model.rule_set.target})


def _fields(form: Form, model: lookups.Subject) -> dict[str, Any]:
    ids, most = [rule.id for rule in model.rule_set.rules], form.text("params.max_rules")
    params = {"max_rules": whole_number(most, "params.max_rules", 1, MAX_GIVEN)} if most else {}
    fields: dict[str, Any]
    fields, remark = {"locked": form.choices("locked", ids), "params": params}, "trained again"
    if params and form.text("scope") in ("weights", "risks"):
        raise InputError("No rule is added when only the weights change. Clear this.", field="params.max_rules")
    if form.text("scope") == "risks":
        fields, remark = {"recalibrate": True}, "recalibrated"
    if form.text("scope") == "weights":
        fields, remark = {"locked": ids, "params": {"max_rules": len(ids)}}, "weights fitted again"
    method = {"method": DEFAULT_METHOD} if form.text("scope") == "weights" else {}
    if set(protected := form.choices("protected", _columns(model))) != set(specs.as_stored(model.row).protected):
        fields["protected"] = protected
    name = naming.typed_name(form) or naming.with_remark(naming.title(model.row), remark)
    return {"start_from": model.row.id, "target": model.rule_set.target, "name": name, **fields, **method}


def _draw(
    request: Request, resources: Resources, model: lookups.Subject, form: Form, error: Exception | None = None
) -> Response:
    with resources.database.read() as session:
        datasets = lookups.dataset_choices(session, model)
    spec = specs.as_stored(model.row)
    shown = {
        "model": model,
        "form": form,
        "datasets": datasets,
        "columns": _columns(model),
        "spec": spec,
        "method": method_after(spec),
    }
    return page(request, "retrain.html", error, 200, **shown)
