"""Editing a model's rules. Each button posts the whole draft, with its own name as `action`."""

import json

from fastapi import Request, Response

from evorules.errors import InputError
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.tables.options import ReadOptions
from evorules_service.jobs import actions as job_actions
from evorules_service.keys.access import Calling
from evorules_service.models import actions
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups
from evorules_service.ui.drafts import Draft, Spec, testable_columns
from evorules_service.ui.forms import Form, Posted, item_at, json_of
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.importing import read_rule_set
from evorules_store.queries import jobs
from evorules_store.tables import Document
from evorules_worker.kinds import EvaluateJob

router = page_router()


@router.get("/models/{ref}/edit")
def editor(ref: str, request: Request, resources: Uses, job: str | None = None) -> Response:
    """With `job`, it goes on from the edit that the job measured."""
    model = lookups.subject(resources.database, ref)
    rule_set = model.rule_set if job is None else RuleSet.from_dict(_measured_edit(resources, job)[0])
    return _draw(request, resources, model, Draft(rule_set), Form())


@router.post("/models/{ref}/edit")
def edit(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    model = lookups.subject(resources.database, ref)
    given = json_of(form.text("draft").encode(errors="replace"), resources.settings)
    read_rule_set(given, resources.settings)  # for its limits; the tidied set would lack the open rule's new columns
    draft = Draft.posted(form, RuleSet.from_dict(given))
    action, _, position = form.text("action").partition(":")
    try:
        _apply(action, position, draft, form, model)
        if action in ("measure", "save") and tidy(draft.rule_set)[0] == model.rule_set:
            raise InputError("Nothing has changed yet. Edit, add or remove a rule first.")
        if action == "measure":
            rules, dataset_id = draft.rule_set.to_dict(), form.text("dataset")
            asked = EvaluateJob(kind="evaluate", rule_set=rules, against=model.row.id, dataset_id=dataset_id)
            return go_to(f"/jobs/{job_actions.submit(resources, asked, caller=caller.id).id}")
        if action == "save":
            return _save(resources, draft.rule_set.to_dict(), model.row.id)
    except REFUSALS as error:
        return _draw(request, resources, model, draft, form, error)
    return _draw(request, resources, model, draft, form)


@router.post("/jobs/{id}/save")
def save_measured_edit(id: str, resources: Uses) -> Response:
    return _save(resources, *_measured_edit(resources, id))


def _apply(action: str, position: str, draft: Draft, form: Form, model: lookups.Subject) -> None:
    draft.set_start(form)
    if action == "add-condition":
        draft.add_condition(item_at(form.text("new_column"), _columns(draft, model)))
    elif action == "remove-condition":
        draft.remove_condition(position)
    elif action == "cancel":
        draft.open = None
    elif action != "add-range":  # the open rule is always drawn with one empty range more
        draft.close()
    if action == "open":
        draft.open_rule(position)
    elif action == "add":
        draft.open_new_rule(model.rule_set)
    elif action == "remove":
        draft.remove_rule(position)
    elif action == "up":
        draft.move_up(position)


def _columns(draft: Draft, model: lookups.Subject) -> list[Spec]:
    options = ReadOptions.model_validate(model.dataset.options if model.dataset else {})
    return testable_columns(draft.rule_set, model.profile, options)


def _measured_edit(resources: Resources, job_id: str) -> tuple[Document, str | None]:
    """The rule set, and the id of the model that it is an edit of."""
    with resources.database.read() as session:
        job = jobs.get(session, job_id)
    if not job.request.get("rule_set"):
        raise InputError("This job did not measure an edit. Open a model, and choose Edit.")
    return job.request["rule_set"], job.against_id


def _save(resources: Resources, rule_set: Document, parent_id: str | None) -> Response:
    return go_to(f"/models/{actions.import_rule_set(resources, rule_set, parent_id).id}", done="saved")


def _draw(
    request: Request,
    resources: Resources,
    model: lookups.Subject,
    draft: Draft,
    form: Form,
    error: Exception | None = None,
) -> Response:
    with resources.database.read() as session:
        choices = lookups.dataset_choices(session, model)
    return page(
        request,
        "edit.html",
        error,
        model=model,
        draft=draft,
        draft_json=json.dumps(draft.rule_set.to_dict()),  # in ASCII and on one line, which a browser leaves alone
        originals={rule.id: rule for rule in model.rule_set.rules},
        columns=_columns(draft, model),
        datasets=choices,
        form=form,
    )
