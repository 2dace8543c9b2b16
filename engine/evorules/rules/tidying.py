"""Holds rule sets that people wrote or edited to the promises that learned ones keep."""

from collections import defaultdict

import numpy as np

from evorules.arrays import Flags
from evorules.errors import InputError
from evorules.rules.conditions import Condition, holds
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.segments import segments
from evorules.rules.text import condition_text
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules.warnings import DataWarning


def tidy(rule_set: RuleSet) -> tuple[RuleSet, list[DataWarning]]:
    """Refuses an impossible rule. Drops needless conditions and unused columns, which changes no prediction."""
    specs = {spec.name: spec for spec in rule_set.columns}
    rules, warnings = [], []
    for rule in rule_set.rules:
        needless = _needless(rule, specs)
        kept = tuple(condition for at, condition in enumerate(rule.conditions) if at not in needless)
        rules.append(rule.model_copy(update={"conditions": kept}))
        warnings += [_dropped(rule, rule.conditions[at]) for at in sorted(needless)]
    # Each column of a rule keeps a condition, so the used columns are the same as before.
    return rule_set.model_copy(update={"rules": tuple(rules), "columns": tuple(rule_set.used_columns)}), warnings


def needed(passes: list[Flags]) -> list[int]:
    """The positions of conditions that together pass just what all pass, and of which none can be spared."""
    failures = np.zeros(len(passes[0]), np.int32)
    for passed in passes:
        failures += ~passed
    kept = []
    for at in reversed(range(len(passes))):
        failed = ~passes[at]
        if (failed & (failures == 1)).any():
            kept.append(at)
        else:
            failures -= failed
    return kept[::-1]


def _needless(rule: Rule, specs: dict[str, NumberSpec | CategorySpec]) -> set[int]:
    by_column = defaultdict(list)
    for at, condition in enumerate(rule.conditions):
        by_column[condition.column].append(at)
    needless: set[int] = set()
    for name, positions in by_column.items():
        conditions = [rule.conditions[at] for at in positions]
        column = segments(specs[name], (condition.test for condition in conditions))
        passes = [holds(condition, column) for condition in conditions]
        if not np.logical_and.reduce(passes).any():
            clash = " AND ".join(map(condition_text, conditions[:10]))
            raise InputError(f"Rule {rule.id} can never match: no value passes {clash}. Change or drop one.")
        needless |= set(positions) - {positions[at] for at in needed(passes)}
    return needless


def _dropped(rule: Rule, condition: Condition) -> DataWarning:
    message = f"Rule {rule.id}: {condition_text(condition)} follows from its other conditions, and was dropped."
    return DataWarning(code="needless_condition", column=condition.column, message=message)
