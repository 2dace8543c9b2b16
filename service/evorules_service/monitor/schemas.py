"""What is asked and shown of a model's calls."""

from datetime import datetime
from typing import Literal

from pydantic import Field, field_validator

from evorules.monitoring.calls import Trial
from evorules.monitoring.refusals import Refusal
from evorules.monitoring.report import Drift
from evorules.warnings import DataWarning
from evorules_service.http.shapes import Shown, Strict, Time

Length = Literal["hour", "day"]


class Window(Strict):
    """Counts are kept by the hour, and after eight days by the day. Each that reaches into the window counts whole."""

    since: datetime | None = Field(default=None, description="In UTC, unless it has an offset. Default: 7 days back.")
    until: datetime | None = Field(default=None, description="Default: now.")
    period: Length | None = Field(default=None, description="Default: `hour` for up to three days, else `day`.")

    @field_validator("since", "until", mode="before")
    @classmethod
    def _compact_date(cls, given: object) -> object:
        """Pydantic takes any digits for a Unix time, which would put 20270102 and 2027 in 1970."""
        is_short = isinstance(given, str) and given.isdigit() and len(given) < 9 and given != "0"
        return datetime.fromisoformat(str(given)) if is_short else given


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


class Monitor(Period):
    """By a model's id, all its calls. By an alias, those through the alias to the model that it points to now."""

    model_id: str
    alias: str | None
    positive: str | None
    period: Length
    periods: list[Period] = Field(description="Those that had calls, earliest first. Their `bins` are left empty.")
    earlier_models: dict[str, int] = Field(description="By id, the rows that the alias's other models answered.")
