"""A decision, as a request asks for it."""

import math
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_serializer, model_validator

from evorules.rules.definition import (
    MAX_BANDS,
    MAX_OVERRIDES,
    MAX_SCORE,
    Band,
    Calibration,
    ColumnWording,
    Cost,
    Override,
)
from evorules.rules.language.lists import typed_lines
from evorules.rules.rule_set import RuleSet

ModelName = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
_Share = Annotated[float, Field(strict=True, gt=0, le=1)]


class _Asked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CutoffRequest(_Asked):
    """Which rows are given `positive`. Give one field. The rule set stores the outcome as `costs`."""

    probability: float | None = Field(default=None, strict=True, ge=1e-9, lt=1, description="Flag the rows above it.")
    share: _Share | None = Field(default=None, description="Flag as many training rows as possible, but no more.")
    precision: _Share | None = Field(default=None, description="Catch the most held-out rows at this or better.")
    recall: _Share | None = Field(default=None, description="Flag the fewest held-out rows that catch this much.")
    costs: dict[str, Cost] | None = Field(default=None, min_length=1, description="What missing a label's row costs.")

    @property
    def kind(self) -> str:
        return next(name for name, value in self if value is not None)

    @property
    def is_solved(self) -> bool:
        """Whether its costs depend on how the model scores some rows."""
        return self.kind not in ("probability", "costs")

    @property
    def needs_held_out_rows(self) -> bool:
        return self.kind in ("precision", "recall")

    @model_validator(mode="after")
    def _one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give just one of 'probability', 'share', 'precision', 'recall' and 'costs'")
        return self

    @model_serializer(mode="wrap")
    def _without_nulls(self, serialize: Any):  # type: ignore[no-untyped-def]  # a type would replace the schema
        return {name: value for name, value in serialize(self).items() if value is not None}


class LenderScale(_Asked):
    """A score of `points` means `odds` to 1 against `positive`, and each `double` more doubles those odds."""

    points: float = Field(default=600, strict=True, ge=-10_000, le=10_000)
    odds: float = Field(default=50, strict=True, ge=1e-6, le=1e6)
    double: float = Field(default=20, strict=True, ge=1, le=1000)

    @classmethod
    def of(cls, calibration: Calibration | None) -> Self | None:
        """The scale of a lender's rule set, told at odds of 50 to 1. None for any other, or one out of bounds."""
        if calibration is not None and calibration.per_point < 0:
            points = (calibration.intercept + math.log(50)) / -calibration.per_point
            with suppress(ValidationError):
                return cls(points=round(points, 4), odds=50, double=round(math.log(2) / -calibration.per_point, 4))
        return None

    @property
    def calibration(self) -> Calibration:
        return Calibration(intercept=self._intercept, per_point=-math.log(2) / self.double)

    @property
    def _intercept(self) -> float:
        return self.points * math.log(2) / self.double - math.log(self.odds)

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if abs(self._intercept) > MAX_SCORE:
            raise ValueError("'points' is too many times 'double': take fewer points, or more to double the odds")
        return self


Bands = Annotated[list[Band], Field(max_length=MAX_BANDS)]
Overrides = Annotated[
    list[Override],
    Field(max_length=MAX_OVERRIDES),
    BeforeValidator(
        partial(typed_lines, kind="override", most=MAX_OVERRIDES), json_schema_input_type=list[Override | str] | str
    ),
]
ColumnWordings = Annotated[
    dict[str, ColumnWording | None],
    Field(max_length=10_000, description="By column or feature, the code and reason of its factors."),
]


class Decision(_Asked):
    """A field that is left out is kept as the rule set has it, and null removes it."""

    cutoff: CutoffRequest | None = None
    scale: LenderScale | None = None
    bands: Bands | None = None
    overrides: Overrides | None = None
    column_wording: ColumnWordings | None = None

    def only(self, *names: str) -> "Decision":
        """Returns a decision with those of these fields that were given."""
        return Decision(**{name: getattr(self, name) for name in names if name in self.model_fields_set})


class Asked(_Asked):
    """What a rule set's `costs` and points were worked out from. Its bands and overrides it holds itself."""

    cutoff: CutoffRequest | None = None
    scale: LenderScale | None = None

    def shown_for(self, rule_set: RuleSet) -> "Asked":
        """Returns it with the rule set's own costs and points in place of what was not asked for."""
        cutoff = CutoffRequest(costs=rule_set.costs) if rule_set.costs and rule_set.scale else None
        return Asked(cutoff=self.cutoff or cutoff, scale=self.scale or LenderScale.of(rule_set.calibration))

    @property
    def by_share(self) -> bool:
        return self.cutoff is not None and self.cutoff.share is not None
