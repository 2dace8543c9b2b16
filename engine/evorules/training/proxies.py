"""Finds rules that do the work of a protected column, although they do not name it."""

from collections.abc import Sequence

import numpy as np

from evorules.arrays import Flags
from evorules.evaluation.grouping import Grouping
from evorules.remedies import Remedy
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import condition_text
from evorules.warnings import DataWarning

_LIKENESS = 0.3  # the phi coefficient of a rule and a group, at which Cohen calls an effect medium
_PURITY = 0.9  # of a rule that picks out part of a minority, which a low phi would hide
_LEAST_CHI_SQUARED = 20  # chance gives this once in 100,000 pairs of a rule and a group


def proxy_warnings(rule_set: RuleSet, matches: Flags, protected: Sequence[Grouping]) -> list[DataWarning]:
    """`matches` are the rules by the training rows."""
    found = (
        _warning(rule, rule_set, matched, groups)
        for groups in protected
        for rule, matched in zip(rule_set.rules, matches, strict=True)
    )
    return [warning for warning in found if warning]


def _warning(rule: Rule, rule_set: RuleSet, matched: Flags, groups: Grouping) -> DataWarning | None:
    rows, hits = len(matched), int(matched.sum())
    sizes = np.bincount(groups.codes).astype(np.float64)
    inside = np.bincount(groups.codes[matched], minlength=len(sizes))
    phi = (inside * rows - sizes * hits) / np.sqrt(sizes * (rows - sizes) * hits * (rows - hits)).clip(1)
    picks_out = (inside >= _PURITY * hits) & (sizes <= rows / 2)
    telling = ((np.abs(phi) >= _LIKENESS) | picks_out) & (rows * phi**2 >= _LEAST_CHI_SQUARED)
    if not telling.any():
        return None
    at = max(np.flatnonzero(telling), key=lambda at: (round(abs(phi[at]), 9), phi[at]))
    share, others = inside[at] / sizes[at], (hits - inside[at]) / (rows - sizes[at])
    value = "missing" if groups.values[at] is None else repr(groups.values[at])
    fact = (
        f"Rule {rule.id} ({' and '.join(map(condition_text, rule.conditions))}) stands in for {groups.column!r}: it"
        f" matches {share:.0%} of the rows where that is {value}, and {others:.0%} of the others."
    )
    inputs = {feature.name: feature.of for feature in rule_set.features}
    columns = {name for each in rule.conditions for name in inputs.get(each.column, (each.column,))}
    if len(columns) == 1:
        remedy = Remedy(f"To do without {min(columns)!r}", "exclude", column=min(columns))
    else:
        remedy = Remedy("To do without one of its columns", "exclude")
    return DataWarning.of("proxy", fact, remedy, column=groups.column, share=share, others=others, phi=float(phi[at]))
