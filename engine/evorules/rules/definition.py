"""The fields of a rule set's JSON."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from evorules.rules.conditions import MAX_STEPS, Condition, size, speaks_of_missing, step_count
from evorules.rules.features import Feature
from evorules.tables.values.columns import CategorySpec, DateSpec, Spec

Policy = Literal["weighted", "majority", "first_match"]

# A thousand rules of this size, in thousandths, still add up within a 32-bit SQL integer.
MAX_SCORE = 1000
MAX_POINTS = 100_000
MAX_BANDS = 20
MAX_OVERRIDES = 1000
FORMAT = 3
Score = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_SCORE, le=MAX_SCORE)]
Weight = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0.001, le=MAX_SCORE)]
Cost = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=False)]
Points = Annotated[int, Field(strict=True, ge=-MAX_POINTS, le=MAX_POINTS)]
Name = Annotated[str, Field(min_length=1, max_length=100)]
Reason = Annotated[str, Field(min_length=1, max_length=300)]
Conditions = Annotated[tuple[Condition, ...], Field(min_length=1, max_length=4000)]


def thousandths(term: float) -> int:
    """Scores are added as whole thousandths, so that ties fall the same way in every language."""
    return round(term * 1000)


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Rule(_Part):
    """Speaks for `label` when all its conditions hold. Only the `weighted` policy has a `weight`.

    `code` and `reason` stand for it in a prediction's factors, and the `missed_` ones where a record missed it.
    """

    id: Name
    label: str
    weight: Weight | None = None
    points: Points | None = None
    code: Name | None = None
    reason: Reason | None = None
    missed_code: Name | None = None
    missed_reason: Reason | None = None
    conditions: Conditions

    @property
    def steps(self) -> int:
        """The most times that it can count."""
        return max(map(step_count, self.conditions))


class Override(_Part):
    """Policy, such as a knock-out. The first that matches sets the label, and the score stays as the rules give it.

    One for `positive` moves a record on to its `band`, and one for the other label back to it, but never the other way.
    """

    id: Name
    label: str
    band: str | None = Field(default=None, description="Default: the last band for `positive`, else the first.")
    code: Name | None = None
    reason: Reason | None = None
    conditions: Conditions
    missing: Literal["refuse", "match", "pass"] = Field(
        default="refuse",
        description="What a missing value does in a condition that does not say: the record gets no answer, the"
        " condition holds, or it does not.",
    )

    @property
    def silent_columns(self) -> list[str]:
        """The columns and features of the conditions that leave a missing value to `missing`."""
        return list(dict.fromkeys(each.column for each in self.conditions if not speaks_of_missing(each)))

    @property
    def tested_conditions(self) -> tuple[Condition, ...]:
        """The conditions as they are run: under `match`, a missing value passes those that do not speak of it."""
        if self.missing != "match":
            return self.conditions
        return tuple(
            each if speaks_of_missing(each) else each.model_copy(update={"or_missing": True})
            for each in self.conditions
        )


class Band(_Part):
    """A range of the risk, from its own start up to the next band's. The first band has no start.

    A band starts `from` a probability of `positive`, or at a `score`, which belongs to it.
    """

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    name: Name
    start: float = Field(default=0.0, alias="from", strict=True, ge=0, lt=1)
    score: float | None = Field(
        default=None,
        strict=True,
        allow_inf_nan=False,
        ge=-MAX_POINTS,
        le=MAX_POINTS,
        exclude_if=lambda score: score is None,
        description="On a lender's scale the band has this score and lower ones; otherwise this and higher ones.",
    )


class ColumnWording(_Part):
    """What a prediction's factors call a column or a feature."""

    code: Name | None = None
    reason: Reason | None = None


class Mean(_Part):
    """How many times a rule's conditions on one column hold for a training row, on average.

    It names the conditions and not the rule, so that it cannot outlive an edit of them.
    """

    conditions: Conditions
    mean: float = Field(strict=True, ge=0, le=MAX_STEPS)


class Calibration(_Part):
    """The log-odds of `positive` are `intercept + per_point * score`."""

    intercept: Score
    per_point: Score


class Coverage(BaseModel):
    """The training rows that a rule matches (in a `first_match` list: decides), and how many have its label."""

    model_config = ConfigDict(frozen=True)

    matched: int
    correct: int


class Definition(_Part):
    """All that a prediction needs."""

    format: Literal[1, 2, 3] = 3
    policy: Policy
    target: str
    labels: tuple[str, ...] = Field(min_length=1)
    positive: str | None = None
    base: dict[str, Score] | None = None
    base_points: Points | None = None
    calibration: Calibration | None = None
    costs: dict[str, Cost] | None = None
    default: str | None = None
    columns: tuple[Annotated[Spec, Field(discriminator="type")], ...]
    features: tuple[Feature, ...] = ()
    rules: tuple[Rule, ...]
    bands: tuple[Band, ...] = Field(default=(), max_length=MAX_BANDS)
    overrides: tuple[Override, ...] = ()
    labels_ignore_bands: StrictBool = Field(
        default=False, description="The label follows `costs` and the overrides alone, even against the band."
    )
    column_wording: dict[str, ColumnWording] = {}
    means: tuple[Mean, ...] = ()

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
        """The rules' conditions: an interval or steps are two, a set of categories is one, a feature one more."""
        features = {feature.name for feature in self.features}
        return sum(size(rule.conditions, features) for rule in self.rules)

    @property
    def fallback(self) -> str:
        """The answer of `majority` and `first_match` when no rule matches."""
        return self.labels[0] if self.default is None else self.default

    @property
    def label_of_interest(self) -> str | None:
        """`positive`, or else the rarer of two labels."""
        return self.labels[1] if self.positive is None and len(self.labels) == 2 else self.positive

    @property
    def used_features(self) -> list[Feature]:
        tested = self._tested()
        return [feature for feature in self.features if feature.name in tested]

    @property
    def used_columns(self) -> list[Spec]:
        """The columns that a record needs. Only a rule set that was not tidied lists others."""
        used = self._tested().union(*(feature.of for feature in self.used_features))
        return [spec for spec in self.columns if spec.name in used]

    @property
    def fills(self) -> dict[str, float | str]:
        """By column and feature, what the rules read in place of a missing value."""
        return {
            each.name: each.fill
            for each in (*self.columns, *self.features)
            if not isinstance(each, DateSpec) and each.fill is not None
        }

    def inputs_of(self, name: str) -> tuple[str, ...]:
        """The columns that a feature is worked out from. A column is its own input."""
        return next((feature.of for feature in self.features if feature.name == name), (name,))

    def texts(self) -> Iterator[str]:
        """Yields all the text that came from a user: every name, label, value, spelling and reason."""
        yield from (self.target, *self.labels, *(part.name for part in self.features))
        yield from (band.name for band in self.bands)
        for rule in self.rules:
            yield from filter(None, (rule.id, rule.code, rule.reason, rule.missed_code, rule.missed_reason))
        for override in self.overrides:
            yield from filter(None, (override.id, override.code, override.reason))
        for name, wording in self.column_wording.items():
            yield from filter(None, (name, wording.code, wording.reason))
        for spec in self.columns:
            yield from (spec.name, *spec.missing_markers)
            if isinstance(spec, CategorySpec):
                yield from (*spec.values, *spec.spellings)

    def band_of(self, override: Override) -> str | None:
        if override.band is not None or not self.bands:
            return override.band
        return self.bands[-1 if override.label == self.label_of_interest else 0].name

    def base_thousandths(self) -> list[int]:
        """Returns each label's base, in whole thousandths."""
        return [thousandths((self.base or {}).get(label, 0.0)) for label in self.labels]

    def cost_thousandths(self) -> list[int]:
        """The logarithm of each label's cost."""
        return [thousandths(math.log((self.costs or {}).get(label, 1.0))) for label in self.labels]

    def _tested(self) -> set[str]:
        parts = (*(rule.conditions for rule in self.rules), *(each.conditions for each in self.overrides))
        return {condition.column for conditions in parts for condition in conditions}
