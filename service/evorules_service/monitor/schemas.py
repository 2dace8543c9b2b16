"""What is asked and shown of a model's calls."""

from typing import Literal

from pydantic import Field

from evorules.assessment.logged import LoggedPerformance
from evorules.monitoring.calls import Trial
from evorules.monitoring.refusals import Refusal
from evorules.monitoring.report import Drift
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Shown, Strict, Time
from evorules_store.moments import Moment

Length = Literal["hour", "day"]


class Window(Strict):
    """Counts are kept by the hour, and after eight days by the day. Each that reaches into the window counts whole."""

    since: Moment = Field(
        default=None,
        description="In UTC, unless it has an offset. Default: 7 days back, and all time for `performance`.",
    )
    until: Moment = Field(default=None, description="Default: now.")
    period: Length | None = Field(default=None, description="Default: `hour` for up to three days, else `day`.")


class Challenger(Trial, frozen=True):
    """It answered the same records, unseen."""

    model_id: str


class Period(Shown):
    since: Time
    until: Time
    calls: int = Field(description="Those that were answered.")
    refused: list[Refusal] = Field(description="The other calls, by cause and column.")
    rows: int = Field(description="The records that were answered.")
    predicted: dict[str, float] = Field(description="Each label's share.")
    bands: dict[str, float] = Field(description="Each band's share.")
    flagged: float | None = Field(description="The share that got the label `positive`.")
    expected_error: float | None = Field(description="If the probabilities are right. Not measured.")
    drift: Drift | None = Field(description="Null without rows or a reference.")
    warnings: list[DataWarning]
    challenger: Challenger | None


class Month(LoggedPerformance):
    """The decisions that were made in one month, in UTC."""

    since: Time
    until: Time


class Performance(LoggedPerformance):
    """How the model's logged decisions came out. A month that reaches into the window counts whole."""

    periods: list[Month] = Field(description="The months that have outcomes, earliest first.")


class Monitor(Period):
    """By a model's id, all its calls. By an alias, those through the alias to the model that it points to now."""

    model_id: str
    alias: str | None
    positive: str | None
    period: Length
    periods: list[Period] = Field(description="Those that had calls, earliest first. Their `bins` are left empty.")
    earlier_models: dict[str, int] = Field(description="By id, the rows that the alias's other models answered.")
    performance: Performance | None = Field(description="Null until a logged decision of this model has an outcome.")
    earlier_outcomes: dict[str, int] = Field(
        description="By id, the outcomes of the alias's other models. Each model's own monitor measures them."
    )
