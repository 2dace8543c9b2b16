"""What is asked and shown of logged decisions."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from evorules.scoring.answers import Prediction
from evorules.tables.ids import id_text
from evorules.tables.labels import Label
from evorules_service.aliases.schemas import Change
from evorules_service.http.shapes import Paging, Shown, Strict, Time
from evorules_store.decision_log.entries import Span
from evorules_worker.kinds.dataset import LogExtract
from evorules_worker.kinds.outcomes import OutcomeColumns

MOST_OUTCOMES = 10_000


def _record_id(given: object) -> str:
    if not (text := id_text(given)):
        raise ValueError("an id must not be empty")
    return text


RecordId = Annotated[str, BeforeValidator(_record_id, json_schema_input_type=str | int)]


class DecisionFilter(Span, Paging):
    id: RecordId | None = Field(default=None, description="Only the decisions on the record with this id.")


class Erasure(Strict):
    id: RecordId = Field(description="The id of the record.")


class ChallengerAnswer(Shown):
    model_id: str
    prediction: Prediction | None = Field(description="Null if it could not answer the record.")


class LoggedDecision(Shown):
    id: str = Field(description="The record's id, as text.")
    at: Time
    model_id: str
    record: dict[str, Any] = Field(description="As it was sent, with the keys that no rule uses.")
    prediction: Prediction = Field(description="As it was answered.")
    outcome: str | None
    challenger: ChallengerAnswer | None
    key_id: str | None = Field(description="The API key of the call. Null if the service asked for none.")
    put_live: Change | None = Field(description="The change of the alias that made this model the one to answer.")
    number: int = Field(description="Tells it from all other logged decisions.")


class GivenOutcome(Strict):
    id: RecordId
    label: Label = Field(description="One of the model's labels. Null or empty if it is not known yet.")


class Outcomes(OutcomeColumns, Strict):
    """Either `outcomes`, or a `dataset_id` with a column of ids and one of labels."""

    outcomes: list[GivenOutcome] | None = Field(default=None, max_length=MOST_OUTCOMES)
    dataset_id: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.outcomes is None) == (self.dataset_id is None):
            raise ValueError("give either `outcomes` or `dataset_id`")
        if self.outcomes is not None and (self.id_column or self.label_column):
            raise ValueError("`id_column` and `label_column` are for a `dataset_id`")
        return self


class Extract(LogExtract, Strict):
    """By default, all the decisions that have an outcome."""
