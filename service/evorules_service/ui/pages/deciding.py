"""Choosing a model's decision. Each button posts the whole draft, with its own name as `action`."""

from fastapi import Request, Response

from evorules.decisions.deriving import DecidedModel, Derivation, derive
from evorules.errors import InputError
from evorules.tables.options import ReadOptions
from evorules_service.models import actions
from evorules_service.models.recounting import count_new_overrides
from evorules_service.models.schemas import DeriveRequest
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming
from evorules_service.ui.decision_drafts import DecisionDraft
from evorules_service.ui.drafts import usable_columns
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_store import decided
from evorules_store.settings import MB
from evorules_store.tables import Document

router = page_router()

# These leave a control empty, for the user to fill in next.
_UNFINISHED = ("add-band", "add-override", "add-condition", "add-range")
_MOST_RECOUNTED_BYTES = 10 * MB


@router.get("/models/{ref}/decision")
def decision_page(ref: str, request: Request, resources: Uses) -> Response:
    model, draft = _start(resources, ref)
    return _draw(request, resources, model, draft, draft.parent)


@router.post("/models/{ref}/decision")
def decide(ref: str, request: Request, form: Posted, resources: Uses) -> Response:
    """Any other action, such as `resume`, only draws the draft with its figures."""
    model, draft = _start(resources, ref)
    action, _, position = form.text("action").partition(":")
    child = None
    try:
        if action != "restart":
            draft = DecisionDraft.posted(form, draft.parent, draft.columns)
        draft.act(action, position, form)
        asked = draft.request(to_save=action == "save")
        child = derive(draft.parent, asked)
        if action == "save":
            return _save(resources, model, draft.parent, asked, child, form)
    except REFUSALS as error:
        return _draw(request, resources, model, draft, child, action, None if action in _UNFINISHED else error)
    return _draw(request, resources, model, draft, child, action)


def _start(resources: Resources, ref: str) -> tuple[lookups.Subject, DecisionDraft]:
    model = lookups.subject(resources.database, ref)
    parent = actions.load(resources.database, model.row.id)[1]
    options = ReadOptions.model_validate(model.dataset.options if model.dataset else {})
    return model, DecisionDraft.of(parent, usable_columns(parent.rule_set, model.profile, options))


def _save(
    resources: Resources,
    model: lookups.Subject,
    parent: DecidedModel,
    asked: Derivation,
    child: DecidedModel,
    form: Form,
) -> Response:
    name = naming.typed_name(form)
    if child.rule_set == parent.rule_set and name in (None, model.row.name):
        raise InputError("Nothing has changed yet. Choose a cut-off, a scale, bands, an override or a name first.")
    name = name or naming.of_decision(model.row, parent.rule_set, child.rule_set)
    fields = {field: getattr(asked, field) for field in asked.model_fields_set}
    return acting.save_decision(resources, model.row.id, validated(DeriveRequest, {**fields, "name": name}), "decided")


def _counted(resources: Resources, model: lookups.Subject, child: DecidedModel) -> Document:
    """Returns the draft's reference. A new override is counted at once only where the training file is small."""
    row = decided.to_derived_row(child, model.row)
    if model.dataset and model.dataset.size <= _MOST_RECOUNTED_BYTES:
        row.parent_id = model.row.id
        count_new_overrides(resources, row)
    return row.reference or {}


def _draw(
    request: Request,
    resources: Resources,
    model: lookups.Subject,
    draft: DecisionDraft,
    child: DecidedModel | None,
    action: str = "",
    error: Exception | None = None,
) -> Response:
    """Returns the Decision page. `child` is what saving would give, or None where the draft is not complete."""
    is_changed = child is None or child.rule_set != draft.parent.rule_set or "name" in draft.typed
    counted = _counted(resources, model, child) if child and child.rule_set.overrides else {}
    return page(
        request,
        "decision.html",
        error,
        model=model,
        draft=draft,
        child=child,
        action=action,
        overridden=counted.get("overridden", {}),
        training_rows=counted.get("rows"),
        form=draft.form(),
        state="changed" if is_changed else "unchanged",
    )
