"""Finds rules that do the work of a protected column, although they do not name it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Flags
from evorules.evaluation.grouping import Grouping
from evorules.remedies import Remedy
from evorules.rules.conditions import Comparison, Condition, match
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import condition_text
from evorules.scoring.features import Columns, with_features
from evorules.tables.values.columns import Column
from evorules.warnings import DataWarning

_LIKENESS = (
    0.25  # the phi coefficient of a test and a group: about that of passing 62% of one half and 38% of the other
)
_PURITY = 0.9  # of a test that picks out part of a minority, which a low phi would hide
_LEAST_CHI_SQUARED = 20  # chance gives this once in 100,000 pairs of a test and a group


@dataclass(frozen=True)
class _Likeness:
    """Some conditions hold for a `share` of one group's rows, and of the `others`."""

    conditions: tuple[Condition, ...]
    value: str | None
    share: float
    others: float
    phi: float


def proxy_warnings(rule_set: RuleSet, columns: Columns, protected: Sequence[Grouping]) -> list[DataWarning]:
    """Warns of each rule whose training rows are nearly a group of a protected column, once for each column."""
    tested, warnings = with_features(rule_set.used_features, columns) if protected else {}, []
    for groups in protected:
        for rule in rule_set.rules:
            found = filter(None, (_likeness(part, tested, groups) for part in dict.fromkeys(_parts(rule))))
            if likest := max(found, key=lambda each: abs(each.phi), default=None):
                warnings.append(_warning(rule, rule_set, groups.column, likest))
    return warnings


def _parts(rule: Rule) -> Iterator[tuple[Condition, ...]]:
    """Yields the whole rule and each condition alone, at each step. The others can dilute one that tells the group."""
    for step in range(rule.steps):
        conditions = tuple(_at_step(condition, step) for condition in rule.conditions)
        yield from ((condition,) for condition in conditions)
        yield conditions


def _at_step(condition: Condition, step: int) -> Condition:
    if not isinstance(condition, Comparison) or condition.step is None:
        return condition
    value, or_missing = condition.thresholds[step], step < condition.missing_steps
    return Comparison(column=condition.column, op=condition.op, value=value, or_missing=or_missing)


def _likeness(conditions: tuple[Condition, ...], columns: Mapping[str, Column], groups: Grouping) -> _Likeness | None:
    matched: Flags = match(conditions, columns)
    rows, hits = len(matched), int(matched.sum())
    sizes = np.bincount(groups.codes).astype(np.float64)
    inside = np.bincount(groups.codes[matched], minlength=len(sizes))
    phi = (inside * rows - sizes * hits) / np.sqrt(sizes * (rows - sizes) * hits * (rows - hits)).clip(1)
    picks_out = (inside >= _PURITY * hits) & (sizes <= rows / 2)
    significant = np.flatnonzero(((np.abs(phi) >= _LIKENESS) | picks_out) & (rows * phi**2 >= _LEAST_CHI_SQUARED))
    if not len(significant):
        return None
    at = max(significant, key=lambda at: (round(abs(phi[at]), 9), phi[at]))
    share, others = inside[at] / sizes[at], (hits - inside[at]) / (rows - sizes[at])
    return _Likeness(conditions, groups.values[at], float(share), float(others), float(phi[at]))


def _warning(rule: Rule, rule_set: RuleSet, protected: str, found: _Likeness) -> DataWarning:
    value = "missing" if found.value is None else repr(found.value)
    fact = (
        f"Rule {rule.id} stands in for {protected!r}: {' and '.join(map(condition_text, found.conditions))} holds for"
        f" {found.share:.0%} of the rows where that is {value}, and {found.others:.0%} of the others."
    )
    inputs = {feature.name: feature.of for feature in rule_set.features}
    columns = {name for each in found.conditions for name in inputs.get(each.column, (each.column,))}
    if len(columns) == 1:
        remedy = Remedy(f"To do without {min(columns)!r}", "exclude", column=min(columns))
    else:
        remedy = Remedy("To do without one of those columns", "exclude")
    return DataWarning.of(
        "proxy", fact, remedy, column=protected, share=found.share, others=found.others, phi=found.phi
    )
