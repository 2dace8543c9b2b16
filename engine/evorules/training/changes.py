"""What became of a start."""

from pydantic import Field

from evorules.evaluation.changes import RuleChange, other_changes, rule_changes
from evorules.evaluation.estimates import ReportPart
from evorules.rules.rule_set import RuleSet
from evorules.training.starting import Start


class Changes(ReportPart):
    """How a model differs from what it started from."""

    kept: list[str] = Field(description="The ids of the start's rules that it still has, whatever their weights.")
    locked: list[str]
    rule_changes: list[RuleChange]
    other_changes: list[str] = Field(description="What else differs from a model, such as `costs` or `bands`.")


def changes(rule_set: RuleSet, start: Start) -> Changes:
    given = {rule.id for rule in start.given.rules}
    return Changes(
        kept=[rule.id for rule in rule_set.rules if rule.id in given],
        locked=[rule.id for rule in start.given.locked_rules],
        rule_changes=rule_changes(rule_set, start.rule_set),
        other_changes=other_changes(rule_set, start.rule_set) if start.parent else [],
    )
