"""What every learner takes and gives."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from evorules.progress import Progress
from evorules.rules.rule_set import RuleSet

if TYPE_CHECKING:  # binning loads numba, which the service does without
    from evorules.methods.binning import BinnedTable, Binning


@dataclass(frozen=True)
class Constraints:
    """What a method's parameters promise of its rules, as far as code outside the method must know."""

    max_rules: int | None = None
    max_points: int | None = None
    """Makes the model a checklist."""
    costs: Mapping[str, float] | Literal["balanced"] | None = None
    monotone: Mapping[str, str] = field(default_factory=dict)
    """By number column, the label whose probability never falls as the column rises."""


class Params(BaseModel):
    """The base of each method's parameters. Every number among them has bounds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @property
    def constraints(self) -> Constraints:
        return Constraints()

    def check(self, labels: Sequence[str], types: Mapping[str, Literal["number", "category"]]) -> None:
        """Raises InputError where a parameter does not suit the whole table's labels or training columns.

        A fold may lack a label that passed this check, and a method must bear that.
        """


@dataclass(frozen=True)
class Front:
    """The best rule set at each of several sizes, by the `max_size` that gives it, and the size that is `chosen`."""

    rule_sets: Mapping[int, RuleSet]
    chosen: int

    def nearest(self, size: int) -> int:
        """Returns the one of its sizes that is nearest to another, by their ratio."""
        return min(self.rule_sets, key=lambda own: abs(math.log((own + 1) / (size + 1))))


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Method(Generic[P]):
    """`learn` gets a table of one label or more, and gives the same rule set for the same generator."""

    binning: Callable[[P], "Binning"]
    learn: Callable[["BinnedTable", P, np.random.Generator, Progress], RuleSet | Front]
