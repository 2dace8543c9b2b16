"""What a user asks of a training job."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from evorules.decisions.request import Bands, CutoffRequest, LenderScale, ModelName, Overrides
from evorules.evaluation.schemes import CrossValidation, Scheme
from evorules.methods.registry import DEFAULT_METHOD, METHODS
from evorules.training.features import FeatureChoice


class TrainingRequest(BaseModel):
    """Only `target` is needed. What depends on the table is checked by `plan_training`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    target: str = Field(description="The column that holds the labels.")
    method: str = Field(default=DEFAULT_METHOD, description=f"One of: {', '.join(METHODS)}.")
    params: dict[str, Any] = Field(default={}, description="The method's parameters.")
    seed: int = Field(default=0, ge=0, le=2**32 - 1, description="The same table and seed give the same rules.")
    exclude: list[str] = Field(default=[], max_length=10_000, description="Columns that the rules must not use.")
    include: list[str] = Field(
        default=[], max_length=10_000, description="Columns to use although they are left out by default."
    )
    features: FeatureChoice | None = Field(
        default=None,
        description="Columns to work out: `auto` (the default for `weighted`), `none`, or a list of features to offer.",
    )
    positive: str | None = Field(default=None, description="The label of interest. Default: the rarer of two.")
    weight: str | None = Field(default=None, description="A column of row weights.")
    group: str | None = Field(
        default=None, description="Rows with the same value in this column are never split between training and test."
    )
    evaluation: Scheme = CrossValidation(kind="cv")
    baselines: bool = Field(default=False, description="Also measure four standard learners on the same folds.")
    cutoff: CutoffRequest | None = None
    scale: LenderScale | None = None
    bands: Bands | None = None
    overrides: Overrides | None = None
    name: ModelName | None = Field(default=None, description="What to call the stored model.")

    @field_validator("positive", mode="before", json_schema_input_type=str | float | bool | None)
    @classmethod
    def _as_text(cls, label: object) -> object:
        """Labels are text, but `1` and `true` are how people write the usual ones."""
        return str(label).lower() if isinstance(label, int | float) else label

    @field_validator("evaluation", mode="before")
    @classmethod
    def _has_kind(cls, scheme: object) -> object:
        if isinstance(scheme, dict) and "kind" not in scheme:
            raise ValueError("add its kind: 'cv', 'holdout', 'time' or 'none'")
        return scheme
