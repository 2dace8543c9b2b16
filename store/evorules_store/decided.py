"""A stored model as the engine's `DecidedModel`, and back."""

from evorules.decisions.applying import towards
from evorules.decisions.deriving import DecidedModel
from evorules.decisions.request import Asked, CutoffRequest, LenderScale
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.report import Evaluation
from evorules.rules.rule_set import RuleSet
from evorules.warnings import DataWarning
from evorules_store import references
from evorules_store.queries import models
from evorules_store.tables import Document, Model


def to_row(model: DecidedModel, parent: Model | None = None) -> Model:
    """A row that is not stored yet. With a `parent` of the same rules, it has its own record of how those were made."""
    row = models.from_rule_set(model.rule_set, model.warnings)
    row.evaluation = model.evaluation.model_dump(mode="json") if model.evaluation else None
    row.reference = model.reference.model_dump(mode="json") if model.reference else None
    row.evidence = model.evidence.to_dict() if model.evidence else None
    row.decision = model.decision.model_dump(mode="json")
    for name in ("history", "request", "dataset_id", "dataset_hash") if parent else ():
        setattr(row, name, getattr(parent, name))
    return row


def from_row(row: Model) -> DecidedModel:
    """Call it within the session, which loads the evidence only now."""
    reference = references.of_training(row)
    evaluation = Evaluation.model_validate(row.evaluation) if row.evaluation else None
    rule_set = towards(models.to_rule_set(row), reference.positive if reference else None)
    return DecidedModel(
        rule_set=rule_set,
        evaluation=evaluation,
        warnings=[DataWarning.model_validate(warning) for warning in row.warnings],
        reference=reference,
        decision=asked_of(row, rule_set),
        evidence=Evidence.model_validate(row.evidence) if row.evidence else Evidence.of_report(rule_set, evaluation),
        given_reference=references.in_force(row) if row.given_reference else None,
        positive_is_named=row.request is None or row.request.get("positive") is not None,
    )


def asked_of(row: Model, rule_set: RuleSet) -> Asked:
    """Where nothing was asked for, the row's own costs and points stand for it."""
    asked = Asked.model_validate(row.decision or {})
    cutoff = CutoffRequest(costs=rule_set.costs) if rule_set.costs and rule_set.scale else None
    return Asked(cutoff=asked.cutoff or cutoff, scale=asked.scale or LenderScale.of(rule_set.calibration))


def request_of(row: Model) -> Document | None:
    """The request that would train this very model. That of a derived one has its own decision."""
    if row.request is None or row.job_id is not None:
        return row.request
    rule_set = models.to_rule_set(row)
    costs = rule_set.costs if rule_set.scale is None else None
    params = {name: value for name, value in {**row.request["params"], "costs": costs}.items() if value is not None}
    own = {name: rule_set.to_dict().get(name) for name in ("bands", "overrides", "column_wording")}
    return {**row.request, "params": params, **asked_of(row, rule_set).model_dump(), **own, "name": row.name}
