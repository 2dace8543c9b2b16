"""A rule set as tests, whole-number terms and a decision. The scorer runs this form, and the exports print it."""

from dataclasses import dataclass

from evorules.rules.checks import ValueTest
from evorules.rules.definition import thousandths
from evorules.rules.rule_set import RuleSet
from evorules.tables.values.columns import CategorySpec, NumberSpec


@dataclass(frozen=True)
class Term:
    """Adds `points` to the total of a label where all its tests pass. `rule` and `label` are positions."""

    rule: int
    label: int
    points: int
    tests: tuple[ValueTest, ...]


@dataclass(frozen=True)
class Total:
    """A label's total starts at `base`. The highest total plus `cost` wins, and of equals the first."""

    label: str
    base: int = 0
    cost: float = 0


@dataclass(frozen=True)
class Program:
    inputs: tuple[NumberSpec | CategorySpec, ...]
    rule_ids: tuple[str, ...]
    terms: tuple[Term, ...]
    totals: tuple[Total, ...]
    unit: str
    """What a total counts, as a word."""
    per_score: float
    """A total over this is the label's score."""
    calibrated: bool
    """Whether the softmax of the scores gives probabilities."""
    exclusive: bool
    """Whether only the first term that holds is added."""
    fallback: int | None
    """The label where no term holds, unless the totals decide there too."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(total.label for total in self.totals)

    def named(self, column: str) -> set[str]:
        """The categories of a column that some test names."""
        return {value for term in self.terms for test in term.tests if test.column == column for value in test.values}


def lower(rule_set: RuleSet) -> Program:
    position, weighted = {label: at for at, label in enumerate(rule_set.labels)}, rule_set.weighted
    terms = [
        Term(at, position[rule.label], thousandths(rule.weight or 0) or 1, tuple(each.test for each in rule.conditions))
        for at, rule in enumerate(rule_set.rules)
    ]
    return Program(
        inputs=tuple(rule_set.used_columns),
        rule_ids=tuple(rule.id for rule in rule_set.rules),
        terms=tuple(terms),
        totals=tuple(map(Total, rule_set.labels, rule_set.base_points(), rule_set.cost_points())),
        unit="thousandths" if weighted else "votes",
        per_score=1000 if weighted else 1,
        calibrated=weighted,
        exclusive=rule_set.ordered,
        fallback=None if weighted else position[rule_set.fallback],
    )
