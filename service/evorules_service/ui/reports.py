"""What a model's report shows beside the model itself."""

from dataclasses import dataclass, field

from evorules.decisions.deriving import lifts
from evorules.errors import InputError
from evorules.evaluation.changes import RuleChange, other_changes, rule_changes
from evorules.evaluation.report import Evaluation
from evorules.monitoring.fills import with_fills_from
from evorules.rules.gaps import has_means, unfilled
from evorules.rules.rule_set import RuleSet
from evorules.training import changes as starting
from evorules_service.ui.lookups import Subject
from evorules_store import references
from evorules_store.database import Database
from evorules_store.queries import models
from evorules_store.tables import Model


@dataclass(frozen=True)
class Changes:
    """Against the model before this one, whose row and rules are None once it is deleted."""

    before: Model | None
    rule_set: RuleSet | None
    rules: list[RuleChange]
    others: list[str]
    tags: dict[str, str] = field(default_factory=dict)  # by rule id, where "changed" would say too much


@dataclass(frozen=True)
class Report:
    evaluation: Evaluation | None
    lifts: dict[str, float]
    changes: Changes | None
    can_be_filled: bool  # whether it lacks fills or means that its reference can give


def report_of(database: Database, model: Subject) -> Report:
    row = model.row
    return Report(
        Evaluation.model_validate(row.evaluation) if row.evaluation else None,
        lifts(model.rule_set, references.of_training(row)),
        _changes(database, model),
        _can_be_filled(model),
    )


def _can_be_filled(model: Subject) -> bool:
    rule_set = model.rule_set
    if not unfilled(rule_set) and (has_means(rule_set) or not rule_set.scale):
        return False
    try:
        counted = filter(None, (references.of_training(model.row), references.in_force(model.row)))
        return with_fills_from(rule_set, list(counted)) != rule_set
    except InputError:
        return False


def _changes(database: Database, model: Subject) -> Changes | None:
    before = None
    if model.parent:
        with database.read() as session:
            before = models.to_rule_set(models.get(session, model.parent.id))
    if model.row.changes:
        stored = starting.Changes.model_validate(model.row.changes)
        tags = dict.fromkeys(stored.kept, "Reweighted") | dict.fromkeys(stored.locked, "Locked")
        return Changes(model.parent, before, stored.rule_changes, stored.other_changes, tags)
    if before is None:
        return None
    return Changes(model.parent, before, rule_changes(model.rule_set, before), other_changes(model.rule_set, before))
