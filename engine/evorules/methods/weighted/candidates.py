"""A rule as the learner holds it: what it says, and how often it counts for each training row."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from evorules.arrays import Codes, Floats
from evorules.methods.weighted.patterns import Times, is_commoner
from evorules.methods.weighted.space import Genes
from evorules.methods.weighted.steps import Steps
from evorules.rules.definition import Rule


@dataclass(frozen=True, eq=False)
class Found:
    """A rule that the search found. `thresholds` has, by slot, those that were refined past a bin's edge."""

    genes: Genes
    thresholds: dict[int, float]
    steps: Steps | None


@dataclass(frozen=True, eq=False)
class Candidate:
    """`source` is a Rule for one that was given in advance, whose conditions the search then leaves as they are.

    A `price` below 0 is what a change must gain for the rule to go. A `locked` rule never goes.
    """

    label: int
    source: Found | Rule
    times: Times
    size: int
    price: float  # without the price of its length, which changes with the table's noise
    further_conditions: int = 0  # those after the first, each of which pays that
    scale: float = 1.0  # times its weight, what the penalty sees; `steps.typical_times` for a stepped rule
    most_times: int = 1
    sole_column: int | None = None  # the position of the column that a found rule of one condition tests
    locked: bool = False

    @property
    def given(self) -> bool:
        return isinstance(self.source, Rule)

    def speaks_for_its_label(self, y: Codes, weights: Floats) -> bool:
        """Whether its label is commoner in its rows than in all, so that it does not exist only to correct others."""
        return is_commoner(self.label, self.times, y, weights)

    def repeats(self, other: "Candidate", limit: float) -> bool:
        """Whether two plain rules have one label and the same columns, and correlate by more than `limit`."""
        if self.label != other.label or self.most_times + other.most_times > 2 or self.columns != other.columns:
            return False
        own, others, both = (int(times.sum()) for times in (self.times, other.times, self.times & other.times))
        rows = len(self.times)
        return bool(both * rows - own * others >= limit * math.sqrt(own * (rows - own) * others * (rows - others)))

    @property
    def found(self) -> Found:
        assert isinstance(self.source, Found)
        return self.source

    @cached_property
    def key(self) -> Hashable:
        """Equal for two found rules of one label, if they have the same conditions."""
        return self.label, self.found.genes.key

    @cached_property
    def columns(self) -> set[int]:
        """The positions of those that a found rule tests."""
        if not isinstance(found := self.source, Found):
            return set()
        return {*found.genes.columns.tolist(), found.steps.column if found.steps else -1} - {-1}
