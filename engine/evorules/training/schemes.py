"""The ways to hold rows back for testing, as a request names them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

TestShare = Annotated[float, Field(ge=0.01, le=0.9, description="The share of the rows that is tested.")]


class _Scheme(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class CrossValidation(_Scheme):
    """Every row is tested once, by rules learned from the other folds."""

    kind: Literal["cv"]
    folds: int = Field(default=5, ge=2, le=20)


class Holdout(_Scheme):
    """A random share of the rows is tested, several times over."""

    kind: Literal["holdout"]
    test_share: TestShare = 0.2
    repeats: int = Field(default=10, ge=1, le=50)


class TimeSplit(_Scheme):
    """The latest rows are tested, by rules learned from the earlier ones."""

    kind: Literal["time"]
    column: str = Field(description="A column of dates, or of numbers that rise with time.")
    test_share: TestShare = 0.2


class NoEvaluation(_Scheme):
    """Nothing is measured."""

    kind: Literal["none"]


Scheme = Annotated[CrossValidation | Holdout | TimeSplit | NoEvaluation, Field(discriminator="kind")]
