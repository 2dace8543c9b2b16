"""Importing, deriving, exporting and deleting models. These block, so call them from a thread."""

from dataclasses import replace

from evorules.decisions import deriving
from evorules.errors import InputError
from evorules.exports import formats
from evorules.monitoring.inheritance import inherited
from evorules.rules.features import features_named
from evorules.rules.rule_set import RuleSet
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.specs import profiled_specs
from evorules_service.keys.access import Caller
from evorules_service.models.recounting import count_new_overrides
from evorules_service.models.schemas import DeriveRequest, ExportRequest
from evorules_service.resources import Resources
from evorules_store import decided, references, specs
from evorules_store.database import Database
from evorules_store.errors import ConflictError
from evorules_store.importing import check_limits, read_rule_set
from evorules_store.queries import datasets, models
from evorules_store.tables import Dataset, Model


def import_rule_set(resources: Resources, given: object, parent: str | None = None, name: str | None = None) -> Model:
    """Stores a rule set, given as JSON, that someone wrote or edited."""
    rule_set, warnings = read_rule_set(given, resources.settings)
    if parent is None:
        return _store(resources.database, models.from_rule_set(rule_set, warnings), None, name)
    row, known = load(resources.database, parent)
    if same := deriving.as_derived(known, rule_set):
        model = decided.to_derived_row(replace(same, warnings=[*same.warnings, *warnings]), row)
        count_new_overrides(resources, model)
    else:
        model = models.from_rule_set(rule_set, warnings, specs.spec_of(row).edited(known.rule_set, rule_set))
        reference = inherited(known.reference, known.rule_set, rule_set)
        model.reference = reference.model_dump(mode="json") if reference else None
    return _store(resources.database, model, row.id, name)


def read_text(
    resources: Resources, text: str, parent: str | RuleSet | None, dataset_id: str | None, target: str | None = None
) -> RuleSet:
    """Returns the rule set of a text. Without a dataset, that of its parent's training lends further columns."""
    from evorules.rules.language.reading import read_rules  # the parser is slow to import

    with resources.database.read() as session:
        dataset = datasets.get(session, dataset_id) if dataset_id else None
        if isinstance(parent, str):
            row = models.get(session, parent)
            parent, dataset = models.to_rule_set(row), dataset or models.training_dataset(session, row)
    profile, options = _reading_of(dataset)
    try:
        return read_rules(text, parent, profile, options, target, resources.settings.max_rules)
    except InputError as error:
        raise type(error)(error.fact, field=error.field or "text") from None


def _reading_of(dataset: Dataset | None) -> tuple[Profile | None, ReadOptions]:
    if dataset is None:
        return None, ReadOptions()
    return Profile.model_validate(dataset.profile), ReadOptions.model_validate(dataset.options)


def derive(resources: Resources, ref: str, request: DeriveRequest) -> Model:
    row, known = load(resources.database, ref)
    request = _with_table_columns(resources.database, row, known.rule_set, request)
    model = decided.to_derived_row(deriving.derive(known, request), row)
    check_limits(model.rule_set, resources.settings)
    count_new_overrides(resources, model)
    return _store(resources.database, model, row.id, request.name if "name" in request.model_fields_set else row.name)


def _with_table_columns(database: Database, row: Model, rule_set: RuleSet, request: DeriveRequest) -> DeriveRequest:
    """Returns the request with the columns that only its overrides test, as far as the training dataset has them."""
    tested = {condition.column for override in request.overrides or () for condition in override.conditions}
    tested -= {each.name for each in (*rule_set.columns, *rule_set.features, *(request.columns or ()))}
    with database.read() as session:
        profile, options = _reading_of(models.training_dataset(session, row) if tested else None)
    table = profiled_specs(profile, options) if profile else {}
    tested.update(*(feature.of for feature in features_named(tested, table)))
    # As in training, a column that only an override tests gets no fill.
    added = [spec.model_copy(update={"fill": None}) for name, spec in table.items() if name in tested]
    return request.model_copy(update={"columns": [*(request.columns or ()), *added]}) if added else request


def load(database: Database, ref: str) -> tuple[Model, deriving.DecidedModel]:
    """Returns a model's row, and all that a new decision needs to know of it."""
    with database.read() as session:
        row = models.get(session, ref)
        known, dataset = decided.from_row(row), models.training_dataset(session, row)
    return row, replace(known, table_columns=dataset.column_names if dataset else ())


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
    return model.id, formats.export(references.counted_rule_set(model), **dict(request))


def remove(resources: Resources, ref: str, caller: Caller) -> None:
    with resources.database.essential_write() as session:
        model_id = models.delete(session, ref, caller.may("admin"))
    resources.predictors.refresh(model_id)
    resources.database.erase_deleted()
