"""Importing and deleting models. These block, so call them from a thread."""

from evorules.errors import InputError, LimitError
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules_service.resources import Resources
from evorules_store.queries import models
from evorules_store.settings import Settings, variable
from evorules_store.tables import Model

_LIMITS = {"rules": "max_rules", "labels": "max_labels", "columns": "max_columns"}


def import_rule_set(resources: Resources, given: object, parent: str | None = None) -> Model:
    """Stores a rule set, given as JSON, that someone wrote or edited."""
    model = models.from_rule_set(*tidy(_read(given, resources.settings)))
    with resources.database.write() as session:
        model.parent_id = None if parent is None else models.get(session, parent, keep=True).id
        session.add(model)
        session.flush()
        session.refresh(model)
    return model


def remove(resources: Resources, ref: str) -> None:
    with resources.database.write() as session:
        model_id = models.delete(session, ref)
    resources.predictors.forget(model_id)
    resources.database.erase_deleted()


def _read(given: object, settings: Settings) -> RuleSet:
    if not isinstance(given, dict):
        raise InputError("rule_set: this must be a JSON object, like the `rule_set` of GET /v1/models/{ref}.")
    for field, setting in _LIMITS.items():
        limit = getattr(settings, setting)
        if isinstance(given.get(field), list) and len(given[field]) > limit:
            count = f"{len(given[field]):,} {field}"
            raise LimitError(f"The rule set has {count}, and the limit is {limit:,} ({variable(setting)}).")
    return RuleSet.from_dict(given)
