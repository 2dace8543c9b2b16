"""Importing, deriving, exporting and deleting models. These block, so call them from a thread."""

from dataclasses import replace

from evorules.decisions import deriving
from evorules.exports import formats
from evorules.monitoring.inheritance import inherited
from evorules_service.models.schemas import DeriveRequest, ExportRequest
from evorules_service.resources import Resources
from evorules_store import decided, references, specs
from evorules_store.database import Database
from evorules_store.errors import ConflictError
from evorules_store.importing import check_limits, read_rule_set
from evorules_store.queries import models
from evorules_store.tables import Dataset, Model


def import_rule_set(resources: Resources, given: object, parent: str | None = None, name: str | None = None) -> Model:
    """Stores a rule set, given as JSON, that someone wrote or edited."""
    rule_set, warnings = read_rule_set(given, resources.settings)
    if parent is None:
        return _store(resources.database, models.from_rule_set(rule_set, warnings), None, name)
    row, known = load(resources.database, parent)
    if same := deriving.as_derived(known, rule_set):
        model = decided.to_derived_row(replace(same, warnings=[*same.warnings, *warnings]), row)
    else:
        model = models.from_rule_set(rule_set, warnings, specs.spec_of(row).edited(known.rule_set, rule_set))
        reference = inherited(known.reference, known.rule_set, rule_set)
        model.reference = reference.model_dump(mode="json") if reference else None
    return _store(resources.database, model, row.id, name)


def derive(resources: Resources, ref: str, request: DeriveRequest) -> Model:
    row, known = load(resources.database, ref)
    model = decided.to_derived_row(deriving.derive(known, request), row)
    check_limits(model.rule_set, resources.settings)
    return _store(resources.database, model, row.id, request.name if "name" in request.model_fields_set else row.name)


def load(database: Database, ref: str) -> tuple[Model, deriving.DecidedModel]:
    """Returns a model's row, and all that a new decision needs to know of it."""
    with database.read() as session:
        row = models.get(session, ref)
        known, dataset = decided.from_row(row), models.training_dataset(session, row)
    names = tuple(column["name"] for column in dataset.profile["columns"]) if dataset else ()
    return row, replace(known, table_columns=names)


def _store(database: Database, model: Model, parent_id: str | None, name: str | None) -> Model:
    model.name = name
    with database.write() as session:
        # Since the parent was read, the dataset may have gone, and with it what its warnings quoted.
        if model.dataset_id and not session.get(Dataset, model.dataset_id, with_for_update={"read": True}):
            raise ConflictError("The model's dataset was deleted just now. Send the request again.")
        if parent_id is not None:
            model.parent_id = parent_id
            references.hand_down(models.get(session, parent_id, keep=True), model)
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
