"""What a user asks of a training: the columns' roles, the learner, the validation and the decision."""

from typing import Any

from pydantic import BaseModel, Field, field_validator, model_serializer

from evorules.decisions.request import Decision, ModelName
from evorules.methods.registry import DEFAULT_METHOD, METHODS
from evorules.tables.labels import Label
from evorules.training.features import FeatureChoice
from evorules.training.given import Locked, StartFrom
from evorules.training.schemes import CrossValidation, Scheme, TimeSplit


class ColumnOptions(BaseModel):
    """What is predicted, from which columns, and what the other columns are for."""

    target: str = Field(description="The column that holds the labels.")
    positive: Label = Field(default=None, description="The label of interest. Default: the rarer of two.")
    exclude: list[str] = Field(default=[], max_length=10_000, description="Columns that the rules must not use.")
    include: list[str] = Field(
        default=[], max_length=10_000, description="Columns to use although they are left out by default."
    )
    features: FeatureChoice | None = Field(
        default=None,
        description="Columns to work out: `auto` (the default for `weighted`), `none`, or a list of features to offer.",
    )
    protected: list[str] = Field(
        default=[], max_length=20, description="Columns that no rule or feature may use, and `fairness` is measured by."
    )
    favourable: Label = Field(default=None, description="For `fairness`. Default: the label that is not `positive`.")
    weight: str | None = Field(default=None, description="A column: how many of the population each row stands for.")
    count: str | None = Field(default=None, description="A column: how many rows each line is.")
    group: str | None = Field(
        default=None, description="Rows with the same value in this column are never split between training and test."
    )


class Learner(BaseModel):
    """How the rules are searched for."""

    method: str = Field(default=DEFAULT_METHOD, description=f"One of: {', '.join(METHODS)}.")
    params: dict[str, Any] = Field(default={}, description="The method's parameters.")
    seed: int = Field(default=0, ge=0, le=2**32 - 1, description="The same table and seed give the same rules.")
    start_from: StartFrom | None = Field(
        default=None,
        description="Rules, as lines of text or as a list; or a model's id or alias. A rule stays unless a change"
        " clearly pays. A model's options carry over, unless they are named here.",
    )
    locked: Locked | None = Field(default=None, description="The ids of the start's rules that must stay, or `all`.")
    recalibrate: bool = Field(
        default=False,
        description="Keep the start's rules and points, and fit only the risks that its scores stand for.",
    )


class Validation(BaseModel):
    """How the learner is measured on rows that it has not seen."""

    evaluation: Scheme = CrossValidation(kind="cv")
    baselines: bool = Field(default=False, description="Also measure four standard learners on the same folds.")
    refit: bool = Field(default=True, description="False stores the very rules that one hold-out or a time test tried.")

    @property
    def time_column(self) -> str | None:
        return self.evaluation.column if isinstance(self.evaluation, TimeSplit) else None

    @field_validator("evaluation", mode="before")
    @classmethod
    def _has_kind(cls, scheme: object) -> object:
        if isinstance(scheme, dict) and "kind" not in scheme:
            raise ValueError("add its kind: 'cv', 'holdout', 'time' or 'none'")
        return scheme


class TrainingOptions(Decision, Validation, Learner, ColumnOptions):
    """The fields that a request and a model's spec have in common."""

    @property
    def decision(self) -> Decision:
        """The parts of the decision that have a value."""
        return Decision(**{name: value for name in Decision.model_fields if (value := getattr(self, name)) is not None})


INHERITED = frozenset(TrainingOptions.model_fields) - {
    "target",
    "seed",
    "start_from",
    "locked",
    "recalibrate",
    "baselines",
    "refit",
}
"""The options that carry over from the model that a request starts from, unless the request names them."""


class TrainingRequest(TrainingOptions):
    """Only `target` is needed."""

    name: ModelName | None = Field(default=None, description="What to call the stored model.")

    @model_serializer(mode="wrap")
    def _as_named(self, serialize: Any):  # type: ignore[no-untyped-def]  # a type would replace the schema
        """A default is not filled in where a model's own value is to take its place."""
        unnamed = INHERITED - self.model_fields_set if isinstance(self.start_from, str) else ()
        return {name: value for name, value in serialize(self).items() if name not in unnamed}
