"""What a stored model's rows are compared with."""

from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference
from evorules.rules.rule_set import RuleSet
from evorules_store.queries import models
from evorules_store.tables import Model


def of_training(model: Model) -> Reference | None:
    """Returns the counts of its training rows, or what it inherited of its parent's."""
    return Reference.model_validate(model.reference) if model.reference else None


def in_force(model: Model) -> Reference | None:
    """A dataset that it was given as its reference comes before its training rows."""
    return Reference.model_validate(model.given_reference) if model.given_reference else of_training(model)


def hand_down(parent: Model, child: Model) -> None:
    """Gives a new edit what still holds of a dataset that its parent was given."""
    if parent.given_reference:
        kept = inherited(in_force(parent), models.to_rule_set(parent), models.to_rule_set(child))
        child.given_reference = kept.model_dump(mode="json") if kept else None


def counted_rule_set(model: Model) -> RuleSet:
    """Returns its rule set with the counts of its training rows, which its card shows."""
    rule_set, reference = models.to_rule_set(model), of_training(model)
    return rule_set.with_counts(reference.for_card) if reference else rule_set
