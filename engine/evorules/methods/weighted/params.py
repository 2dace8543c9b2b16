"""The parameters of `weighted`."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from evorules.errors import InputError
from evorules.methods.method import Constraints, Params
from evorules.rules.definition import Cost
from evorules.tables.labels import no_such_label


class WeightedParams(Params):
    max_rules: int | None = Field(None, ge=1, le=500, description="The most rules.")
    max_size: int | None = Field(
        None, ge=0, le=10_000, description="Takes the best rule set of at most this size, and not the default one."
    )
    max_conditions: int = Field(4, ge=1, le=12, description="The most conditions in a rule; an interval is two.")
    max_points: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Makes a checklist: each rule is worth a whole number of points, at most this many either way.",
    )
    costs: dict[str, Cost] | Literal["balanced"] | None = Field(
        None,
        description="What missing a row of each label costs. It moves the decision, not the probabilities.",
    )
    monotone: dict[str, str] | None = Field(
        None, description="For a number column, the label whose probability never falls as the column rises."
    )
    steps: bool = Field(True, description="Whether a rule on one number column may count again at further thresholds.")
    population: int = Field(16, ge=2, le=200, description="Rule sets that are bred in each generation.")
    generations: int = Field(12, ge=0, le=200, description="Generations in which whole rule sets evolve.")
    price: float = Field(1.0, ge=0.01, le=100, description="Scales what a condition must gain to be kept.")
    shrinkage: float = Field(1.0, ge=0, le=100, description="Scales how strongly weights are held towards 0.")

    @property
    def constraints(self) -> Constraints:
        return Constraints(self.max_rules, self.max_points, self.costs, self.monotone or {})

    def check(self, labels: Sequence[str], types: Mapping[str, Literal["number", "category"]]) -> None:
        monotone = self.monotone or {}
        named = {"costs": self.costs if isinstance(self.costs, dict) else (), "monotone": monotone.values()}
        for field, names in named.items():
            for label in names:
                if label not in labels:
                    raise InputError(no_such_label(label, labels), field=f"params.{field}")
        if self.max_points and len(labels) != 2:
            raise InputError(
                f"It needs a target with two labels, and this one has {len(labels)}.", field="params.max_points"
            )
        if monotone and len(labels) != 2:
            raise InputError(
                f"It needs a target with two labels, and this one has {len(labels)}.", field="params.monotone"
            )
        numbers = [name for name, kind in types.items() if kind == "number"]
        for name in monotone:
            if name not in numbers:
                raise InputError(
                    f"{name!r} is not among the number columns in training, {numbers}.", field="params.monotone"
                )
