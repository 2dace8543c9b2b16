"""Editing a model's rules. Each button posts the whole draft, with its own name as `action`."""

import json
from collections.abc import Callable

from fastapi import Request, Response

from evorules.errors import InputError
from evorules.rules.conditions import by_column
from evorules.rules.features import KINDS
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.tables.options import ReadOptions
from evorules.tables.values.columns import Spec
from evorules_service.keys.access import Calling
from evorules_service.models import actions as model_actions
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming
from evorules_service.ui.drafts import Draft, usable_columns
from evorules_service.ui.forms import Form, Posted, item_at, json_of
from evorules_service.ui.open_rules import subjects
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_store import specs
from evorules_store.importing import read_rule_set
from evorules_store.queries import jobs, models
from evorules_worker.kinds import EvaluateJob

router = page_router()

_OF_THE_START = ("base", "default")
# The open rule's fields are drawn from the draft, as another rule may be open by now.
_OF_THE_PAGE = (*_OF_THE_START, "action", "open", "earlier", "dataset_id", "name", "new_column", "feature.")
_MOST_UNDO_BYTES = 300_000  # earlier drafts travel in the form too


@router.get("/models/{ref}/edit")
def editor(ref: str, request: Request, resources: Uses, job: str | None = None) -> Response:
    """With `job`, it starts from the edit that the job measured. A draft that the browser has kept comes first."""
    model = lookups.subject(resources.database, ref)
    if job is None:
        return _draw(request, resources, model, Draft(model.rule_set), Form())
    return _draw(request, resources, model, Draft(_measured_edit(resources, job)[0]), Form())


@router.post("/models/{ref}/edit")
def edit(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    """The action `resume` only draws what the browser has kept."""
    model = lookups.subject(resources.database, ref)
    action, _, position = form.text("action").partition(":")
    if action == "undo" and form.all("earlier"):
        draft = Draft(_rule_set_in(form.values["earlier"].pop(), resources))
        return _draw(request, resources, model, draft, _without_start(form))
    draft = Draft.posted(form, before := _rule_set_in(form.text("draft"), resources))
    refusal, typed = None, _typed_text(form, before)
    try:
        if action == "restart":
            draft, form, typed = Draft(model.rule_set), _without_start(form), None
        elif action != "resume":
            if typed is not None:  # a rule's own button would now mean another rule
                draft = Draft(model_actions.read_text(resources, typed, before, model.dataset_id))
                form, typed, action = _without_start(form), None, "done" if position else action
            _apply(action, position, draft, form, model)
        if action in ("measure", "save") and tidy(draft.rule_set)[0] == model.rule_set:
            raise InputError("Nothing has changed yet. Edit, add or remove a rule first.")
        if action == "measure":
            rules, dataset_id = draft.rule_set.to_dict(), form.text("dataset_id")
            asked = EvaluateJob(kind="evaluate", rule_set=rules, against=model.row.id, dataset_id=dataset_id)
            return acting.start_job(resources, asked, form, caller, **form.filled("name"))
        if action == "save":
            return _save(resources, draft.rule_set, model.row.id, form)
    except REFUSALS as error:
        refusal = error
    if tidy(draft.rule_set)[0] != tidy(before)[0]:
        _remember(form)
    return _draw(request, resources, model, draft, form, refusal, typed=typed)


@router.post("/jobs/{id}/save")
def save_measured_edit(id: str, form: Posted, resources: Uses) -> Response:
    return _save(resources, *_measured_edit(resources, id), form)


def _typed_text(form: Form, draft: RuleSet) -> str | None:
    """Returns what is in the text box, unless that is still the draft's own text."""
    text = form.text("text").replace("\r\n", "\n")
    return text if text and text != str(draft) else None


def _rule_set_in(text: str, resources: Resources) -> RuleSet:
    given = json_of(text.encode(errors="replace"), resources.settings)
    read_rule_set(given, resources.settings)  # for its limits; the tidied set would lack the open rule's new columns
    return RuleSet.from_dict(given)


def _remember(form: Form) -> None:
    """The draft that was sent becomes the one that Undo goes back to."""
    earlier = form.values["earlier"]
    earlier.append(form.text("draft"))
    while earlier[1:] and sum(map(len, earlier)) > _MOST_UNDO_BYTES:
        del earlier[0]


def _without_start(form: Form) -> Form:
    """Returns the form without the typed starting scores and default, so that the draft's own are shown."""
    return _only(form, lambda name: not name.startswith(_OF_THE_START))


def _only(form: Form, is_kept: Callable[[str], bool]) -> Form:
    return Form((name, text) for name in filter(is_kept, form.values) for text in form.all(name))


def _apply(action: str, position: str, draft: Draft, form: Form, model: lookups.Subject) -> None:
    draft.set_start(form)
    if action == "add-condition":
        draft.add_condition(item_at(form.text("new_column"), subjects(draft.rule_set, _columns(draft, model))))
    elif action == "add-feature":
        draft.add_feature(form, _columns(draft, model))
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
    # One that an override tests is among the rule set's columns, and still no rule may use it.
    barred = set(specs.as_stored(model.row).protected) - {
        name for rule in draft.rule_set.rules for name in by_column(rule.conditions)
    }
    return [spec for spec in usable_columns(draft.rule_set, model.profile, options) if spec.name not in barred]


def _measured_edit(resources: Resources, job_id: str) -> tuple[RuleSet, str | None]:
    """The rule set, and the id of the model that it is an edit of."""
    with resources.database.read() as session:
        job = jobs.get(session, job_id)
    if not job.request.get("rule_set"):
        raise InputError("This job did not measure an edit. Open a model, and choose Edit.")
    return RuleSet.from_dict(job.request["rule_set"]), job.against_id


def _save(resources: Resources, rule_set: RuleSet, parent_id: str | None, form: Form) -> Response:
    name = naming.typed_name(form)
    if name is None and parent_id is not None:
        with resources.database.read() as session:
            parent = models.get(session, parent_id)
        name = naming.of_edit(parent, models.to_rule_set(parent), rule_set)
    return acting.save_model(resources, rule_set.to_dict(), parent_id, name, done="saved")


def _draw(
    request: Request,
    resources: Resources,
    model: lookups.Subject,
    draft: Draft,
    form: Form,
    error: Exception | None = None,
    typed: str | None = None,
) -> Response:
    """Returns the Edit page. `typed` is text that is not yet applied."""
    columns = _columns(draft, model)
    is_changed = draft.open is not None or draft.rule_set != model.rule_set or error is not None or bool(typed)
    form = _only(form, lambda name: name.startswith(_OF_THE_PAGE))
    with resources.database.read() as session:
        choices = lookups.dataset_choices(session, model)
    return page(
        request,
        "edit.html",
        error,
        model=model,
        draft=draft,
        draft_json=json.dumps(draft.rule_set.to_dict()),  # in ASCII and on one line, which a browser leaves alone
        text=typed or str(draft.rule_set.with_coverage({})),
        originals={rule.id: rule for rule in model.rule_set.rules},
        columns=columns,
        subjects=subjects(draft.rule_set),
        new_subjects=subjects(draft.rule_set, columns),
        feature_names={op: kind.name for op, kind in KINDS.items()},
        datasets=choices,
        form=form,
        state="changed" if is_changed else "unchanged",
    )
