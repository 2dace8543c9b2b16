"""From what a search found, in bins, to the conditions and the rule set that users read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Flags
from evorules.methods.binning import BinnedTable, CategoryBins, ColumnBins, NumberBins
from evorules.methods.thresholds import round_threshold
from evorules.rules.conditions import Comparison, Condition, Membership, Presence, Within, holds
from evorules.rules.definition import Policy, Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import needed
from evorules.tables.values.columns import CategorySpec, Column, Spec
from evorules.tables.values.scalars import LEAST_SIZE, just_past


@dataclass(frozen=True)
class Draft:
    """A rule before it has an id. `label` is a position in the table's labels."""

    label: int
    conditions: Sequence[Condition]
    weight: float | None = None
    is_tidy: bool = False
    """Whether its needless conditions are dropped already."""


def decode(column: ColumnBins, accepted: Flags) -> list[Condition]:
    """Conditions that pass exactly the training rows in the accepted bins; none if that is every row.

    `accepted` has a flag for each bin, and must accept a row. The flags of empty bins do not count.
    """
    filled = column.counts > 0
    if accepted[filled].all():
        return []
    name, or_missing = column.spec.name, bool(accepted[-1] and filled[-1])
    of_values = accepted[:-1][filled[:-1]]
    if of_values.all() or not of_values.any():
        return [Presence(column=name, op="missing" if or_missing else "present")]
    if isinstance(column, NumberBins):
        return _intervals(column, accepted[:-1], or_missing)
    return [_membership(column, accepted[:-1], or_missing)]


def assemble(
    table: BinnedTable,
    policy: Policy,
    drafts: Iterable[Draft | Rule],
    *,
    base: dict[str, float] | None = None,
    costs: dict[str, float] | None = None,
    default: str | None = None,
) -> RuleSet:
    """Numbers the rules in order, and drops conditions that exclude no further training row.

    Each draft must match some training rows, and not all. A rule that was given stays as it is.
    """
    columns = {column.spec.name: column for column in table.examples.columns}
    rules, ids = [], table.examples.given.new_ids()
    for draft in drafts:
        if isinstance(draft, Rule):
            rules.append(draft)
            continue
        conditions = tuple(draft.conditions) if draft.is_tidy else without_needless(table, draft.conditions)
        label = table.labels[draft.label]
        rules.append(
            Rule(id=next(ids), label=label, weight=draft.weight, conditions=tuple(map(_at_its_bound, conditions)))
        )
    used = {condition.column for rule in rules for condition in rule.conditions}
    features = tuple(feature for feature in table.features if feature.name in used)
    used = used.union(*(feature.of for feature in features)) - {feature.name for feature in features}
    specs = (*(column.spec for column in table.columns), *(date.spec for date in table.examples.dates))
    return RuleSet(
        policy=policy,
        target=table.examples.target,
        labels=table.labels,
        positive=_positive(table),
        base=base,
        costs=costs,
        default=default,
        columns=tuple(_listing(spec, rules, columns) for spec in specs if spec.name in used),
        features=features,
        rules=tuple(rules),
    )


def without_needless(table: BinnedTable, conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """Returns a rule's conditions, less those that exclude no further training row."""
    if len(conditions) == 1:
        return tuple(conditions)
    columns = {column.spec.name: column for column in table.examples.columns}
    kept = needed([holds(condition, columns[condition.column]) for condition in conditions])
    return tuple(each for at, each in enumerate(conditions) if at in kept)


def _at_its_bound(condition: Condition) -> Condition:
    """A cut between the values `<5` and 5 lies a hair under 5, and is written `< 5` or `>= 5`."""
    if not isinstance(condition, Comparison) or condition.step:
        return condition
    bound = float(f"{condition.value:.14g}") if abs(condition.value) > LEAST_SIZE else 0.0
    if not just_past(bound, -1) <= condition.value < bound:
        return condition
    return condition.model_copy(update={"op": ">=" if condition.rising else "<", "value": bound})


def _listing(spec: Spec, rules: Sequence[Rule], columns: Mapping[str, Column]) -> Spec:
    """A given rule may name values that are too rare for a bin of their own."""
    if not isinstance(spec, CategorySpec) or not isinstance(whole := columns[spec.name].spec, CategorySpec):
        return spec
    tests = (condition.test for rule in rules for condition in rule.conditions if condition.column == spec.name)
    values = dict.fromkeys((*spec.values, *(value for test in tests for value in test.values)))
    spellings = {spelling: value for spelling, value in whole.spellings.items() if value in values}
    return spec.model_copy(update={"values": tuple(values), "spellings": spellings})


def _positive(table: BinnedTable) -> str | None:
    """The label of interest, unless a fold lacks it. Of two, the default is the rarer."""
    named = table.examples.positive
    return named if named in table.labels else table.labels[1] if len(table.labels) == 2 else None


def _intervals(column: NumberBins, accepted: Flags, or_missing: bool) -> list[Condition]:
    name = column.spec.name
    changes = np.flatnonzero(accepted[1:] != accepted[:-1])
    ends: list[float | None] = [round_threshold(column.values, column.edges[at]) for at in changes]
    ends = [None] * int(accepted[0]) + ends + [None] * int(accepted[-1])
    if len(ends) > 2:
        intervals = tuple(zip(ends[::2], ends[1::2], strict=True))
        return [Within(column=name, op="within", value=intervals, or_missing=or_missing)]
    return [
        Comparison(column=name, op="<=" if upper else ">", value=end, or_missing=or_missing)
        for upper, end in enumerate(ends)
        if end is not None
    ]


def _membership(column: CategoryBins, accepted: Flags, or_missing: bool) -> Membership:
    listed = accepted[:-1]
    # With no rare values in training, either form passes the same rows, so the shorter list is written.
    takes_pool = bool(accepted[-1]) if column.counts[-2] else 2 * listed.sum() > len(listed)
    values = sorted(column.spec.values[at] for at in np.flatnonzero(listed != takes_pool))
    op = "not in" if takes_pool else "in"
    return Membership(column=column.spec.name, op=op, value=tuple(values), or_missing=or_missing)
