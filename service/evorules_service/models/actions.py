"""Importing, exporting and deleting models. These block, so call them from a thread."""

from evorules.exports import formats
from evorules_service.models.schemas import ExportRequest
from evorules_service.resources import Resources
from evorules_store.database import Database
from evorules_store.importing import read_rule_set
from evorules_store.queries import models
from evorules_store.tables import Model


def import_rule_set(resources: Resources, given: object, parent: str | None = None, name: str | None = None) -> Model:
    """Stores a rule set, given as JSON, that someone wrote or edited."""
    model = models.from_rule_set(*read_rule_set(given, resources.settings))
    model.name = name
    with resources.database.write() as session:
        model.parent_id = None if parent is None else models.get(session, parent, keep=True).id
        session.add(model)
        session.flush()
        session.refresh(model)
    return model


def export(database: Database, ref: str, request: ExportRequest) -> tuple[str, formats.Export]:
    """The model's id, and its file."""
    with database.read() as session:
        model = models.get(session, ref)
    return model.id, formats.export(models.to_rule_set(model), **dict(request))


def remove(resources: Resources, ref: str) -> None:
    with resources.database.write() as session:
        model_id = models.delete(session, ref)
    resources.predictors.refresh(model_id)
    resources.database.erase_deleted()
