"""The fields of a rule set's JSON, and what makes them consistent."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from evorules.rules.conditions import Condition, Membership, Presence, size
from evorules.tables.values.columns import CategorySpec, ColumnSpec, NumberSpec

Policy = Literal["weighted", "majority", "first_match"]

# A thousand terms of this size, in thousandths, still add up within a 32-bit SQL integer.
MAX_SCORE = 1000
Score = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_SCORE, le=MAX_SCORE)]
Weight = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0.001, le=MAX_SCORE)]
Cost = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but no file or database can hold them


def thousandths(term: float) -> int:
    """Scores are added as whole thousandths, so that ties fall the same way in every language."""
    return round(term * 1000)


class Rule(BaseModel):
    """Speaks for `label` when all its conditions hold. Only the `weighted` policy has a `weight`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = Field(min_length=1, max_length=100)
    label: str
    weight: Weight | None = None
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=4000)


class Coverage(BaseModel):
    """The training rows that a rule matches (in a `first_match` list: decides), and how many have its label."""

    model_config = ConfigDict(frozen=True)

    matched: int
    correct: int


class Definition(BaseModel):
    """All that a prediction needs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    policy: Policy
    target: str
    labels: tuple[str, ...] = Field(min_length=1)
    base: dict[str, Score] | None = None
    costs: dict[str, Cost] | None = None
    default: str | None = None
    columns: tuple[ColumnSpec, ...]
    rules: tuple[Rule, ...]

    @property
    def weighted(self) -> bool:
        """Whether the rules have weights, and so give probabilities. Otherwise each has one vote."""
        return self.policy == "weighted"

    @property
    def ordered(self) -> bool:
        """Whether only the first matching rule counts."""
        return self.policy == "first_match"

    @property
    def size(self) -> int:
        """The number of conditions: an interval is two, a set of categories is one."""
        return sum(size(rule.conditions) for rule in self.rules)

    @property
    def fallback(self) -> str:
        """The answer of `majority` and `first_match` when no rule matches."""
        return self.labels[0] if self.default is None else self.default

    @property
    def used_columns(self) -> list[NumberSpec | CategorySpec]:
        """The columns that a record needs. Only a rule set that was not tidied lists others."""
        used = {condition.column for rule in self.rules for condition in rule.conditions}
        return [spec for spec in self.columns if spec.name in used]

    def texts(self) -> Iterator[str]:
        """Every name, label, value and spelling: all the text that came from a user."""
        yield from (self.target, *self.labels, *(rule.id for rule in self.rules))
        for spec in self.columns:
            yield from (spec.name, *spec.missing_markers)
            if isinstance(spec, CategorySpec):
                yield from (*spec.values, *spec.spellings)

    def base_points(self) -> list[int]:
        """Each label's base, in thousandths."""
        return [thousandths((self.base or {}).get(label, 0.0)) for label in self.labels]

    def cost_points(self) -> list[int]:
        """The logarithm of each label's cost, in thousandths."""
        return [thousandths(math.log((self.costs or {}).get(label, 1.0))) for label in self.labels]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for text in filter(_SURROGATE.search, self.texts()):
            raise ValueError(f"{text!r} holds half of a surrogate pair, which is no character: remove it")
        _check_distinct("labels", self.labels)
        _check_distinct("columns", (spec.name for spec in self.columns))
        _check_distinct("the rules' ids", (rule.id for rule in self.rules))
        self._check_policy()
        specs = {spec.name: spec for spec in self.columns}
        listed = {spec.name: _listed(spec) for spec in self.columns if isinstance(spec, CategorySpec)}
        for rule in self.rules:
            self._check_label(f"rule {rule.id}", rule.label)
            for number, condition in enumerate(rule.conditions, 1):
                if fault := _condition_fault(condition, specs, listed):
                    raise ValueError(f"rule {rule.id}, condition {number}: {fault}")
        return self

    def _check_policy(self) -> None:
        weighted = self.weighted
        for field, by_label in (("base", self.base), ("costs", self.costs)):
            if by_label is not None and not weighted:
                raise ValueError(f"{field} belongs to the policy 'weighted': remove it")
            for label in by_label or ():
                self._check_label(field, label)
        if self.default is not None:
            if weighted:
                raise ValueError("the policy 'weighted' has no default, since base decides: remove it")
            self._check_label("default", self.default)
        for rule in self.rules:
            if weighted and rule.weight is None:
                raise ValueError(f"rule {rule.id} needs a weight, as the policy is 'weighted'")
            if not weighted and rule.weight is not None:
                raise ValueError(f"rule {rule.id} has a weight, but the policy {self.policy!r} uses none")

    def _check_label(self, where: str, label: str) -> None:
        if label not in self.labels:
            raise ValueError(f"{where} names the label {label!r}, but the labels are {list(self.labels)}")


def _check_distinct(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} is listed {count} times in {what}: keep one")


def _listed(spec: CategorySpec) -> set[str]:
    _check_distinct(f"the values of column {spec.name!r}", spec.values)
    if not all(text.strip() for text in (*spec.values, *spec.spellings)):
        raise ValueError(f"column {spec.name!r} lists an empty value, which is always missing: use the op 'missing'")
    listed = set(spec.values)
    for spelling, value in spec.spellings.items():
        if value not in listed or (spelling in listed and spelling != value):
            raise ValueError(
                f"column {spec.name!r}: spellings must lead from an unlisted text to a listed value,"
                f" which {spelling!r} to {value!r} does not"
            )
    return listed


def _condition_fault(
    condition: Condition, specs: Mapping[str, NumberSpec | CategorySpec], listed: Mapping[str, set[str]]
) -> str | None:
    name = condition.column
    if name not in specs:
        return f"the column {name!r} is not in columns, which has {list(specs)[:30]}"
    if isinstance(condition, Presence):
        return None
    if not isinstance(condition, Membership):
        if name in listed:
            return f"{name!r} holds categories: use 'in' or 'not in', not {condition.op!r}"
        return None
    if name not in listed:
        return f"{name!r} holds numbers: use '>', '<=' or 'within', not {condition.op!r}"
    for value in condition.value:
        if value not in listed[name]:
            return f"{value!r} is not among the values of {name!r}: mend its spelling, or add it to them"
    return None
