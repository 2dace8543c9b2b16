"""The steps that several forms end with. Taking one twice gives what the first time gave."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from fastapi import Response

from evorules.decisions.deriving import derive
from evorules.rules.rule_set import RuleSet
from evorules_service.jobs import actions as job_actions
from evorules_service.keys.access import Caller
from evorules_service.models import actions as model_actions
from evorules_service.models.schemas import DeriveRequest
from evorules_service.resources import Resources
from evorules_service.ui.forms import Form
from evorules_service.ui.rendering import go_to
from evorules_store.errors import NotFoundError
from evorules_store.importing import read_rule_set
from evorules_store.queries import models
from evorules_store.tables import Model
from evorules_worker.kinds.request import JobRequest


def start_job(resources: Resources, asked: JobRequest, form: Form, caller: Caller, **query: str) -> Response:
    """The key is for a second click that reaches another process, which `sending.py` cannot see."""
    once = form.text("once")
    key = hashlib.sha256(f"{once} {asked!r}".encode(errors="replace")).hexdigest() if once else None
    return go_to(f"/jobs/{job_actions.submit(resources, asked, key, caller).id}", **query)


def copies(resources: Resources, rule_set: RuleSet, parent_id: str | None) -> list[Model]:
    """An edit that keeps its parent's rules is stored as a derived model, which spells out its `positive`."""
    spellings = {rule_set, rule_set.replace(positive=rule_set.label_of_interest)}
    with resources.database.read() as session:
        return [copy for spelling in spellings for copy in models.stored_as(session, spelling, parent_id)]


def copy_named(resources: Resources, rule_set: RuleSet, parent_id: str | None, name: str | None) -> Model | None:
    return next((copy for copy in copies(resources, rule_set, parent_id) if copy.name == name), None)


def save_model(resources: Resources, given: object, parent_id: str | None, name: str | None, done: str) -> Response:
    """A model that differs from a stored one in neither rules, parent nor name is not stored again."""
    if copy := copy_named(resources, read_rule_set(given, resources.settings)[0], parent_id, name):
        return go_to(f"/models/{copy.id}", done="saved-before")
    return go_to(f"/models/{model_actions.import_rule_set(resources, given, parent_id, name).id}", done=done)


def save_decision(resources: Resources, parent_id: str, asked: DeriveRequest, done: str) -> Response:
    """Stores a derived model, unless the same one is stored already, and leads to its page."""
    child = derive(model_actions.load(resources.database, parent_id)[1], asked)
    if copy := copy_named(resources, child.rule_set, parent_id, asked.name):
        return go_to(f"/models/{copy.id}", done=f"{done}-before")
    return go_to(f"/models/{model_actions.derive(resources, parent_id, asked).id}", done=done)


def delete(remove: Callable[[], object], then: str) -> Response:
    with suppress(NotFoundError):
        remove()
    return go_to(then, done="deleted")
