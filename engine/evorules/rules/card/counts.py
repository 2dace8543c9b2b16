"""The training rows, counted as finely as the rules tell them apart."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel

from evorules.arrays import Codes, Flags, Floats, Indices, totals_of
from evorules.rules.checks import ValueTest, edges
from evorules.rules.conditions import Condition, by_column, step_count, tests_at
from evorules.rules.definition import Definition, Rule
from evorules.tables.values.columns import (
    MISSING,
    UNLISTED,
    CategoryColumn,
    CategorySpec,
    Column,
    NumberColumn,
    NumberSpec,
)


class Split(BaseModel, frozen=True):
    """Rows in some groups. `weights` has each label's weight in each, and is empty where that is not known."""

    rows: tuple[int, ...]
    weights: dict[str, tuple[float, ...]] = {}

    @classmethod
    def of(cls, groups: Indices, count: int, y: Codes, labels: Sequence[str], weights: Floats | None) -> "Split":
        cells = groups * len(labels) + y
        rows = np.bincount(cells, minlength=count * len(labels)).reshape(count, -1)
        summed = rows if weights is None else totals_of(cells, weights, rows.size).reshape(rows.shape)
        return Split(rows=rows.sum(axis=1).tolist(), weights=dict(zip(labels, summed.T.tolist(), strict=True)))

    def merged(self, groups: Indices, count: int) -> "Split":
        """Returns the counts of fewer groups, given the one that each of these is part of."""
        weights = {label: totals_of(groups, np.array(own), count).tolist() for label, own in self.weights.items()}
        return Split(rows=totals_of(groups, np.array(self.rows, np.float64), count).tolist(), weights=weights)

    @property
    def mass(self) -> Floats:
        """Each group's weight, or its rows where that is not known."""
        return np.asarray(np.sum([*self.weights.values()] or [self.rows], axis=0), np.float64)

    def rates(self, label: str) -> list[float | None]:
        """Returns a label's share of each group, or None where there is none to tell."""
        own = self.weights.get(label, (None,) * len(self.rows))
        return [None if hits is None or not mass else hits / mass for hits, mass in zip(own, self.mass, strict=True)]


class ColumnSplit(Split, frozen=True):
    """A column's rows: up to each of the rising `edges` and above them all, or in each of the `values` and in others.

    The missing ones come last.
    """

    edges: tuple[float, ...] | None = None
    values: tuple[str, ...] = ()

    def tells_apart(self, tests: Sequence[ValueTest]) -> bool:
        """Whether each of its groups passes or fails these tests as one."""
        values = {each for own in tests for each in own.values}
        return set(edges(tests)).issubset(self.edges or ()) and values.issubset(self.values)

    def one_of_each(self) -> Column:
        """Returns a column with one value from each group."""
        if self.edges is not None:
            return NumberColumn(NumberSpec(name="group"), np.array([*self.edges, np.inf, np.nan]))
        codes = np.array([*range(len(self.values)), UNLISTED, MISSING], np.int32)
        return CategoryColumn(CategorySpec(name="group", values=self.values), codes)


class CombinationSplit(Split, frozen=True):
    """The rows by how often a rule on several columns counts for them, from never on."""

    conditions: tuple[Condition, ...]


class TrainingCounts(BaseModel, frozen=True):
    """It names columns and conditions, and no rule, so that it stays true through an edit."""

    columns: dict[str, ColumnSplit] = {}
    combinations: tuple[CombinationSplit, ...] = ()

    @classmethod
    def of(cls, rule_set: Definition, columns: Mapping[str, Column], y: Codes, weights: Floats | None) -> Self:
        """Counts the rows and labels in each part of the card.

        `columns` has the features too, and `y` has positions among the rule set's labels.
        """
        splits, combinations, labels, fills = {}, [], rule_set.labels, rule_set.fills
        for name, rules in rules_by_column(rule_set).items():
            groups, count, keys = _groups(columns[name], tests_of(rules))
            splits[name] = ColumnSplit(**dict(Split.of(groups, count, y, labels, weights)), **keys)
        for rule in filter(is_combination, rule_set.rules):
            split = Split.of(times_counted(rule.conditions, columns, fills), rule.steps + 1, y, labels, weights)
            combinations.append(CombinationSplit(**dict(split), conditions=rule.conditions))
        return cls(columns=splits, combinations=tuple(combinations))

    def column(self, name: str, rules: Sequence[Rule]) -> ColumnSplit | None:
        """Returns the counts of a column, if they are fine enough for these rules on it."""
        return own if (own := self.columns.get(name)) and own.tells_apart(tests_of(rules)) else None

    def by_step(self, rule: Rule, fills: Mapping[str, float | str]) -> Split | None:
        """Returns the rows by how often a rule counts for them, from never on, if that is known."""
        if is_combination(rule):
            return next((own for own in self.combinations if own.conditions == rule.conditions), None)
        name = rule.conditions[0].column
        own = self.column(name, [rule])
        return own and own.merged(times_counted(rule.conditions, {name: own.one_of_each()}, fills), rule.steps + 1)

    def within(self, names: set[str]) -> Self:
        """Returns the counts of just these columns and features."""
        kept = tuple(own for own in self.combinations if names.issuperset(by_column(own.conditions)))
        return type(self)(columns={name: own for name, own in self.columns.items() if name in names}, combinations=kept)


class StepCount(BaseModel, frozen=True):
    """The training rows that pass just so many of a rule's steps, and the share of them that have its label."""

    rows: int
    rate: float | None


def step_counts(rule_set: Definition, counts: TrainingCounts) -> dict[str, list[StepCount]]:
    """Returns them by the id of each rule with steps whose rows are known, from no step on."""
    fills = rule_set.fills
    return {
        rule.id: [StepCount(rows=own[0], rate=own[1]) for own in zip(split.rows, split.rates(rule.label), strict=True)]
        for rule in rule_set.rules
        if rule.steps > 1 and (split := counts.by_step(rule, fills))
    }


def is_combination(rule: Rule) -> bool:
    return len(by_column(rule.conditions)) > 1


def rules_by_column(rule_set: Definition) -> dict[str, list[Rule]]:
    """Returns the rules that test only one column or feature, by its name."""
    found = defaultdict(list)
    for rule in rule_set.rules:
        if not is_combination(rule):
            found[rule.conditions[0].column].append(rule)
    return found


def tests_of(rules: Sequence[Rule]) -> list[ValueTest]:
    return [test for rule in rules for step in range(rule.steps) for test in tests_at(rule.conditions, step)]


def times_counted(
    conditions: Sequence[Condition], columns: Mapping[str, Column], fills: Mapping[str, float | str]
) -> Indices:
    """Returns how often a rule of these conditions counts for each row."""

    def passing(test: ValueTest) -> Flags:
        return (test.filled(fills[test.column]) if test.column in fills else test).passes(columns[test.column])

    steps = (tests_at(conditions, step) for step in range(max(map(step_count, conditions))))
    return np.asarray(sum(np.logical_and.reduce([*map(passing, tests)]) for tests in steps), np.int64)


def _groups(column: Column, tests: Sequence[ValueTest]) -> tuple[Indices, int, dict[str, tuple[float | str, ...]]]:
    """Returns each row's group in a ColumnSplit for these tests, the number of groups, and their edges or values."""
    if isinstance(column, NumberColumn):
        ends = edges(tests)
        # NaN sorts after infinity.
        return np.searchsorted([*ends, np.inf], column.values), len(ends) + 2, {"edges": tuple(ends)}
    places = {value: at for at, value in enumerate(dict.fromkeys(value for test in tests for value in test.values))}
    other = len(places)
    of_code = np.array([*(places.get(value, other) for value in column.spec.values), other, other + 1])
    return of_code[column.codes], other + 2, {"values": tuple(places)}
