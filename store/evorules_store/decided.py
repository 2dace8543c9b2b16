"""A stored model as the engine's `DecidedModel`, and back."""

from evorules.decisions.deriving import DecidedModel
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.report import Evaluation
from evorules.training.spec import TrainingSpec
from evorules.warnings import DataWarning
from evorules_store import references, specs
from evorules_store.queries import models
from evorules_store.tables import Model


def to_row(model: DecidedModel, spec: TrainingSpec) -> Model:
    """Returns a row that is not stored yet."""
    row = models.from_rule_set(model.rule_set, model.warnings, spec)
    row.evaluation = model.evaluation.model_dump(mode="json") if model.evaluation else None
    row.reference = model.reference.model_dump(mode="json") if model.reference else None
    row.evidence = model.evidence.to_dict() if model.evidence else None
    return row


def to_derived_row(model: DecidedModel, parent: Model) -> Model:
    """Returns the row of a model with its parent's rules. It has its own copy of the record of how those were made."""
    row = to_row(model, specs.spec_of(parent).following(model))
    for name in ("history", "front", "request", "dataset_id", "dataset_hash"):
        setattr(row, name, getattr(parent, name))
    return row


def from_row(row: Model) -> DecidedModel:
    """Call it within the session, which loads the evidence only now."""
    rule_set = models.to_rule_set(row)
    return DecidedModel(
        rule_set=rule_set,
        evaluation=Evaluation.model_validate(row.evaluation) if row.evaluation else None,
        warnings=[DataWarning.model_validate(warning) for warning in row.warnings],
        reference=references.of_training(row),
        decision=specs.decision_of(row, rule_set),
        evidence=Evidence.model_validate(row.evidence) if row.evidence else None,
        given_reference=references.in_force(row) if row.given_reference else None,
        positive_is_toss_up=specs.as_stored(row).positive_is == "a toss-up",
    )
