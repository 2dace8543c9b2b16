"""Predicts whole columns at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from evorules.arrays import Flags
from evorules.rules.conditions import Condition, holds
from evorules.rules.rule_set import RuleSet
from evorules.rules.voting import Ballot, Decisions
from evorules.tables.values.columns import Column


def match(conditions: Sequence[Condition], columns: Mapping[str, Column]) -> Flags:
    """The rows that pass all of a rule's conditions."""
    matched = holds(conditions[0], columns[conditions[0].column])
    for condition in conditions[1:]:
        matched &= holds(condition, columns[condition.column])
    return matched


def predict(rule_set: RuleSet, columns: Mapping[str, Column], rows: int) -> Decisions:
    """`columns` has each column that the rules use, with the type that the rule set gives it.

    Categories are compared by their text, so a column may list more values than the rule set does.
    """
    matches = np.empty((len(rule_set.rules), rows), np.bool_)
    for at, rule in enumerate(rule_set.rules):
        matches[at] = match(rule.conditions, columns)
    return Ballot(rule_set).decide(matches)
