"""The reference of a training job's rows."""

from evorules.monitoring import reference
from evorules.monitoring.reference import Reference as Reference
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions
from evorules.tables.examples import Examples


def reference_of(rule_set: RuleSet, decisions: Decisions, examples: Examples, positive: str | None) -> Reference:
    return reference.reference_of(rule_set, examples.by_name, examples.y, examples.labels, positive)
