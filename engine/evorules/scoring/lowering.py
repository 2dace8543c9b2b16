"""A rule set as inputs, features, tests, whole-number terms and a decision.

The scorer runs this form, and the exports print it. Policies, steps, points, bands and overrides end here.
Labels, rules, terms and bands are named by their positions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from evorules.rules.checks import ValueTest
from evorules.rules.conditions import Condition, tests_at
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import Scale, scale_of, worth
from evorules.tables.values.columns import Spec

MOST_FACTORS = 4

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
    """An override. The first whose tests hold sets the label and the band, and is the first factor."""

    id: str
    label: int
    band: int
    code: str | None
    reason: str | None
    tests: Tests
    term: int
    """Its place in `Program.tested`."""
    points: int = 0
    missed: bool = False


@dataclass(frozen=True)
class Cause:
    """A factor for the label `side`, in a record for which the term `held` holds and the term `failed` does not.

    It is worded by `term`: all its tests, or those that did not pass if it was `missed`.
    Where terms are exclusive, none after the first that holds is a cause.
    """

    side: int
    id: str
    points: int
    missed: bool
    held: int | None
    failed: int | None
    term: int
    code: str | None
    reason: str | None


@dataclass(frozen=True)
class Program:
    inputs: tuple[Spec, ...]
    features: tuple[Feature, ...]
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
    causes: tuple[Cause, ...]
    """Strongest first. They explain the label, but `positive` in any band after the first."""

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

    def named(self, column: str) -> set[str]:
        """The categories of a column that some test names."""
        return {value for tests in self.tested for test in tests.get(column, ()) for value in test.values}

    def shown(self, points: int) -> float:
        return points if self.per_point == 1 else points / self.per_point


def lower(rule_set: RuleSet) -> Program:
    position, scale = {label: at for at, label in enumerate(rule_set.labels)}, scale_of(rule_set)
    terms = tuple(
        Term(at, position[rule.label], worth(rule), _by_column(rule.conditions, step))
        for at, rule in enumerate(rule_set.rules)
        for step in range(rule.steps)
    )
    bands, positive = tuple(band.name for band in rule_set.bands), rule_set.label_of_interest
    unit = "points" if rule_set.calibration else "thousandths" if rule_set.weighted else "votes"
    per_point = 1000 if unit == "thousandths" else 1
    rulings = []
    for at, each in enumerate(rule_set.overrides, len(terms)):
        band, tests = bands.index(name) if (name := rule_set.band_of(each)) else 0, _by_column(each.conditions)
        rulings.append(Ruling(each.id, position[each.label], band, each.code, each.reason, tests, at))
    return Program(
        inputs=tuple(rule_set.used_columns),
        features=tuple(rule_set.used_features),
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
        band_leads=tuple(scale.least_lead(band.start) for band in rule_set.bands[1:]) if scale else (),
        rulings=tuple(rulings),
        causes=tuple(sorted(_causes(rule_set), key=lambda cause: (-cause.points, cause.missed))),
    )


def edges(tests: Sequence[ValueTest]) -> list[float]:
    return sorted({edge for test in tests for edge in test.thresholds})


def _by_column(conditions: Sequence[Condition], step: int = 0) -> Tests:
    tests: Tests = {}
    for test in tests_at(conditions, step):
        tests[test.column] = (*tests.get(test.column, ()), test)
    return tests


def _totals(rule_set: RuleSet, scale: Scale | None) -> tuple[Total, ...]:
    if scale is None or not scale.has_points:
        return tuple(map(Total, rule_set.labels, rule_set.base_thousandths(), rule_set.cost_thousandths()))
    totals = []
    for at, label in enumerate(rule_set.labels):
        # The base points go to the label that the score rises towards, so that an export shows them as they are.
        base = scale.sign * scale.start if (at == scale.positive) == (scale.sign > 0) else 0
        cost, start = (-scale.cut, scale.log_odds(scale.start)) if at == scale.positive else (0, 0.0)
        totals.append(Total(label, base, cost, start - base / scale.units))
    return tuple(totals)


def _causes(rule_set: RuleSet) -> Iterator[Cause]:
    """For each number of steps that a rule can count: what it then adds, and with two labels what it fails to."""
    first = 0
    for rule in rule_set.rules:
        label, steps = rule_set.labels.index(rule.label), rule.steps
        for count in range(steps + 1):
            held, failed = first + count - 1 if count else None, first + count if count < steps else None
            if held is not None:
                yield Cause(label, rule.id, count * worth(rule), False, held, failed, held, rule.code, rule.reason)
            if failed is not None and len(rule_set.labels) == 2:
                wording = rule.missed_code, rule.missed_reason
                yield Cause(1 - label, rule.id, (steps - count) * worth(rule), True, held, failed, failed, *wording)
        first += steps
