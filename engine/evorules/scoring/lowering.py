"""A rule set as inputs, features, tests, whole-number terms and a decision.

The scorer runs this form, and the exports print it. Policies, steps, fills, points, bands and overrides end here.
Labels, rules, terms and bands are named by their positions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evorules.arrays import Indices
from evorules.names import Names
from evorules.rules.checks import ValueTest
from evorules.rules.conditions import Condition, speaks_of_missing, tests_at
from evorules.rules.definition import Override
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import Scale, scale_of, worth
from evorules.scoring.concluding import Policy
from evorules.scoring.features import formula_of
from evorules.scoring.formulas import Formula
from evorules.tables.values.columns import Spec

Tests = dict[str, tuple[ValueTest, ...]]
"""By column. They hold where all of them pass."""


@dataclass(frozen=True)
class Term:
    """Adds `points` to a label's total where its tests hold. A rule has one for each step, the easiest first."""

    rule: int
    label: int
    points: int
    tests: Tests


@dataclass(frozen=True)
class Total:
    """A label's total starts at `base`. The highest total plus `cost` wins, and of equals the first."""

    label: str
    base: int
    cost: float
    offset: float = 0.0
    """Added to the label's score."""


@dataclass(frozen=True)
class Ruling:
    """An override. The first whose tests hold sets the label. Of those that hold and give that label, the one that
    goes furthest decides: it takes the record on to its `band` if it `raises`, and else back to it."""

    id: str
    label: int
    band: int
    raises: bool
    tests: Tests
    term: int
    """Its place in `Program.tested`."""


@dataclass(frozen=True)
class Program:
    inputs: tuple[Spec, ...]
    features: tuple[Formula, ...]
    fills: Mapping[str, float | str]
    """By column and feature, what the rules read for a missing value. The terms and the features have them built in."""
    required: Mapping[str, str]
    """The columns and features that a record must not lack, each with the id of the override that needs it."""
    passed_by: tuple[str, ...]
    """The columns and features in which a missing value keeps some override from matching."""
    rule_ids: tuple[str, ...]
    terms: tuple[Term, ...]
    totals: tuple[Total, ...]
    unit: str
    """What a total counts, as a word."""
    per_score: float
    """A total over this is the label's score."""
    per_point: int
    """A term over this is what users see of it."""
    calibrated: bool
    """Whether the softmax of the scores gives probabilities."""
    exclusive: bool
    """Whether only the first term that holds is added."""
    fallback: int | None
    """The label where no term holds, unless the totals decide there too."""
    positive: int | None
    scale: Scale | None
    bands: tuple[str, ...]
    band_leads: tuple[int, ...]
    """The least lead on the scale of each band but the first."""
    rulings: tuple[Ruling, ...]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(total.label for total in self.totals)

    @cached_property
    def tested(self) -> list[Tests]:
        """The tests of each term, and then of each ruling."""
        return [*(term.tests for term in self.terms), *(ruling.tests for ruling in self.rulings)]

    @cached_property
    def first_terms(self) -> list[int]:
        """Of each rule. The rule matches where that one holds."""
        return [at for at, term in enumerate(self.terms) if not at or term.rule != self.terms[at - 1].rule]

    @cached_property
    def by_reach(self) -> list[Ruling]:
        """The rulings in the order in which they decide the band: those that go furthest first."""
        return sorted(self.rulings, key=lambda ruling: -ruling.band if ruling.raises else ruling.band)

    @cached_property
    def policy(self) -> Policy:
        """The decision, in the form that one record is taken through."""
        scale = self.scale
        return Policy(
            labels=self.labels,
            costs=tuple(total.cost for total in self.totals),
            per_score=self.per_score,
            offsets=tuple(total.offset for total in self.totals),
            calibrated=self.calibrated,
            default=self.fallback,
            positive=self.positive,
            score_unit=None if scale is None else scale.sign if scale.has_points else 1000,
            bands=self.bands,
            band_leads=self.band_leads,
        )

    @cached_property
    def terms_by_label(self) -> list[tuple[Indices, Indices]]:
        """For each label, the positions of the terms that add to it, and their points."""
        labels = np.array([term.label for term in self.terms], np.int64)
        points = np.array([term.points for term in self.terms], np.int64)
        return [(np.flatnonzero(labels == at), points[labels == at]) for at in range(len(self.totals))]

    def named(self, column: str) -> set[str]:
        """The categories of a column that some test names."""
        return {value for tests in self.tested for test in tests.get(column, ()) for value in test.values}


def lower(rule_set: RuleSet) -> Program:
    position, scale = {label: at for at, label in enumerate(rule_set.labels)}, scale_of(rule_set)
    fills = rule_set.fills
    terms = tuple(
        Term(at, position[rule.label], worth(rule), lower_conditions(rule.conditions, step, fills))
        for at, rule in enumerate(rule_set.rules)
        for step in range(rule.steps)
    )
    bands, positive = tuple(band.name for band in rule_set.bands), rule_set.label_of_interest
    unit = "points" if rule_set.calibration else "thousandths" if rule_set.weighted else "votes"
    per_point = 1000 if unit == "thousandths" else 1
    formulas, as_sent = _formulas(rule_set)
    rulings = []
    for at, each in enumerate(rule_set.overrides, len(terms)):
        band = bands.index(name) if (name := rule_set.band_of(each)) else 0
        tests = lower_conditions([_as_sent(condition, each, as_sent) for condition in each.tested_conditions])
        rulings.append(Ruling(each.id, position[each.label], band, each.label == positive, tests, at))
    passing = (name for each in rule_set.overrides if each.missing == "pass" for name in each.silent_columns)
    return Program(
        inputs=tuple(rule_set.used_columns),
        features=formulas,
        fills=fills,
        required=_required(rule_set),
        passed_by=tuple(dict.fromkeys(as_sent.get(name, name) for name in passing)),
        rule_ids=tuple(rule.id for rule in rule_set.rules),
        terms=terms,
        totals=_totals(rule_set, scale),
        unit=unit,
        per_score=scale.units if scale else per_point,
        per_point=per_point,
        calibrated=rule_set.weighted,
        exclusive=rule_set.ordered,
        fallback=None if rule_set.weighted else position[rule_set.fallback],
        positive=None if positive is None else position[positive],
        scale=scale,
        bands=bands,
        band_leads=scale.band_leads if scale else (),
        rulings=tuple(rulings),
    )


def lower_conditions(
    conditions: Sequence[Condition], step: int = 0, fills: Mapping[str, float | str] | None = None
) -> Tests:
    """What the conditions test at one of their steps. With `fills`, a missing value fares as its column's fill does."""
    tests: Tests = {}
    for test in tests_at(conditions, step):
        filled = test.filled(fills[test.column]) if fills and test.column in fills else test
        tests[test.column] = (*tests.get(test.column, ()), filled)
    return tests


def _refuses(override: Override, condition: Condition) -> bool:
    return override.missing == "refuse" and not speaks_of_missing(condition)


def _required(rule_set: RuleSet) -> dict[str, str]:
    """A feature's inputs come before it, so that a refusal names the cause."""
    required: dict[str, str] = {}
    for override in rule_set.overrides:
        for name in override.silent_columns if override.missing == "refuse" else ():
            for each in (*rule_set.inputs_of(name), name):
                required.setdefault(each, override.id)
    return required


def _formulas(rule_set: RuleSet) -> tuple[tuple[Formula, ...], dict[str, str]]:
    """The features as they are run, and the names of those that are also run without fills.

    Rules read a feature's inputs with their fills, but an override must see what was sent. So a feature that both test
    is worked out twice, unless the override refuses a record that lacks an input.
    """
    in_rules = {condition.column for rule in rule_set.rules for condition in rule.conditions}
    in_overrides = {c.column for each in rule_set.overrides for c in each.conditions if not _refuses(each, c)}
    features, fills, as_sent = rule_set.used_features, rule_set.fills, {}
    formulas = [formula_of(feature, fills if feature.name in in_rules else None) for feature in features]
    names = Names(each.name for each in (*rule_set.columns, *features))
    for feature in features:
        if feature.name in in_rules and feature.name in in_overrides and not fills.keys().isdisjoint(feature.of):
            as_sent[feature.name] = names.fresh(f"{feature.name} as sent")
            formulas.append(formula_of(feature)._replace(name=as_sent[feature.name]))
    return tuple(formulas), as_sent


def _as_sent(condition: Condition, override: Override, names: Mapping[str, str]) -> Condition:
    if condition.column not in names or _refuses(override, condition):
        return condition
    return condition.model_copy(update={"column": names[condition.column]})


def _totals(rule_set: RuleSet, scale: Scale | None) -> tuple[Total, ...]:
    if scale is None or not scale.has_points:
        costs: Sequence[float] = rule_set.cost_thousandths()
        if scale and scale.cut_at_band:
            costs = [-scale.cut * (at == scale.positive) for at in range(2)]
        return tuple(map(Total, rule_set.labels, rule_set.base_thousandths(), costs))
    totals = []
    for at, label in enumerate(rule_set.labels):
        # The base points go to the label that the score rises towards, so that an export shows them as they are.
        base = scale.sign * scale.start if (at == scale.positive) == (scale.sign > 0) else 0
        cost, start = (-scale.cut, scale.log_odds(scale.start)) if at == scale.positive else (0, 0.0)
        totals.append(Total(label, base, cost, start - base / scale.units))
    return tuple(totals)
