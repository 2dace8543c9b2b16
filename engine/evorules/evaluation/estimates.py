"""The small parts that reports are made of."""

from pydantic import BaseModel, ConfigDict, Field


class ReportPart(BaseModel):
    """The base of every part of a report. It cannot be changed, and holds no NaN."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Figure(ReportPart):
    """A metric's mean over the folds, and its standard deviation between them, which is 0 for a single fold."""

    mean: float
    std: float
    low: float | None = Field(default=None, description="With `high`, a 95% interval. Null if stored by 0.1.0.")
    high: float | None = None


class Estimate(ReportPart):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float
