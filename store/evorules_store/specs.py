"""How a stored model was trained. Each row has its own spec, so deleting its ancestors changes nothing."""

from evorules.decisions.request import Asked
from evorules.rules.rule_set import RuleSet
from evorules.training.spec import Parent, TrainingSpec
from evorules_store.tables import Document, Model


def as_stored(row: Model) -> TrainingSpec:
    """Returns the spec without what its rule set holds, such as bands and overrides, and so without reading that."""
    return TrainingSpec.model_validate(row.spec)


def as_parent(row: Model) -> Parent:
    rule_set = RuleSet.from_dict(row.rule_set)
    answers = (row.given_reference or row.reference or {}).get("predicted", {})
    return Parent(rule_set, as_stored(row).describing(rule_set), answers)


def spec_of(row: Model) -> TrainingSpec:
    return as_parent(row).spec


def decision_of(row: Model, rule_set: RuleSet) -> Asked:
    """Returns the cut-off and the scale as they were asked for, or else the costs and points of the row's rule set."""
    asked = as_stored(row).asked
    # An edit passes a share or a precision on to its next training, but its own rules no longer meet it.
    is_stale = row.request is None and asked.cutoff is not None and asked.cutoff.is_solved
    return (Asked(scale=asked.scale) if is_stale else asked).shown_for(rule_set)


def request_of(row: Model) -> Document | None:
    """Returns the job that would train this very model, with its decision. An import or an edit has none."""
    return row.request and row.request | spec_of(row).as_request().model_dump(mode="json") | {"name": row.name}
