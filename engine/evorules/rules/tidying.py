"""Holds rule sets that people wrote or edited to the promises that learned ones keep."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from evorules.arrays import Flags
from evorules.errors import InputError
from evorules.rules.conditions import Condition, by_column, holds, is_stepped
from evorules.rules.definition import Override, Rule
from evorules.rules.gaps import tested_for_missing
from evorules.rules.rule_set import RuleSet
from evorules.rules.segments import segments
from evorules.rules.text import condition_text
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec
from evorules.warnings import DataWarning

_Part = TypeVar("_Part", Rule, Override)


def tidy(rule_set: RuleSet) -> tuple[RuleSet, list[DataWarning]]:
    """Refuses an impossible rule. Drops needless conditions and all that is unused, which changes no answer."""
    specs = {spec.name: spec for spec in rule_set.columns if not isinstance(spec, DateSpec)}
    specs |= {feature.name: NumberSpec(name=feature.name) for feature in rule_set.features}
    spoken_for = tested_for_missing(rule_set.rules, ())
    warnings = [_never_missing(name) for name in rule_set.fills if name in spoken_for]

    def tidied(part: _Part) -> _Part:
        needless = needless_conditions(part, specs)
        warnings.extend(_dropped(part, part.conditions[at]) for at in sorted(needless))
        kept = tuple(condition for at, condition in enumerate(part.conditions) if at not in needless)
        return part.model_copy(update={"conditions": kept})

    # Each column of a rule keeps a condition, so the used columns are the same as before.
    used = {"columns": tuple(rule_set.used_columns), "features": tuple(rule_set.used_features)}
    parts = {"rules": tuple(map(tidied, rule_set.rules)), "overrides": tuple(map(tidied, rule_set.overrides))}
    tidied_set = rule_set.model_copy(update={**used, **parts})
    tested = {own for rule in tidied_set.rules for own in by_column(rule.conditions).values()}
    means = tuple(mean for mean in rule_set.means if mean.conditions in tested)
    return tidied_set.model_copy(update={"means": means}), warnings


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


def needless_conditions(rule: Rule | Override, specs: Mapping[str, NumberSpec | CategorySpec]) -> set[int]:
    """Returns their positions. Raises InputError if the rule can never match."""
    tested = rule.tested_conditions if isinstance(rule, Override) else rule.conditions
    places = defaultdict(list)
    for at, condition in enumerate(tested):
        places[condition.column].append(at)
    needless: set[int] = set()
    for name, positions in places.items():
        conditions = [tested[at] for at in positions]
        column = segments(specs[name], (condition.test for condition in conditions))
        passes = [holds(condition, column) for condition in conditions]
        if not np.logical_and.reduce(passes).any():
            clash = " AND ".join(map(condition_text, conditions[:10]))
            raise InputError(f"{_title(rule)} can never match: no value passes {clash}. Change or drop one.")
        needless |= set(positions) - {positions[at] for at in needed(passes)}
    return {at for at in needless if not is_stepped(rule.conditions[at])}


def _never_missing(name: str) -> DataWarning:
    fact = f"A rule speaks of a missing {name!r}, but the rules read that as the fill. Remove the fill to test for it."
    return DataWarning.of("needless_condition", fact, column=name)


def _title(rule: Rule | Override) -> str:
    return f"{type(rule).__name__} {rule.id}"


def _dropped(rule: Rule | Override, condition: Condition) -> DataWarning:
    message = f"{_title(rule)}: {condition_text(condition)} follows from its other conditions, and was dropped."
    return DataWarning(code="needless_condition", column=condition.column, message=message)
