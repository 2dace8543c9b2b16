"""What is sent and shown of an alias."""

from typing import Literal

from pydantic import Field

from evorules_service.http.shapes import Shown, Strict, Time

LISTED_CHANGES = 50


class Log(Strict):
    id: str = Field(min_length=1, max_length=200, description="The key of a record that holds its id.")
    days: int = Field(ge=1, le=36_500, description="How long a decision is kept. It holds for earlier ones too.")


class Noted(Strict):
    note: str | None = Field(default=None, min_length=1, max_length=2000, description="Why. The history keeps it.")


class Expectation(Noted):
    expected_model_id: str | None = Field(
        default=None, description="If the alias points to another model by now, nothing changes, and this is a 409."
    )


class AliasTarget(Expectation):
    model_id: str = Field(description="A model's id, or another alias, for the model that it points to now.")
    challenger_id: str | None = Field(
        default=None, description="A model that answers the same records unseen. Left out, the alias has none."
    )
    log: Log | None = Field(
        default=None, description="Keep every decision. Left out, the setting stays as it is. Null ends the log."
    )
    force: bool = Field(
        default=False,
        description="Move it even to a model with another target or other labels, or that needs a column which the"
        " alias's recent calls did not send. Also allow `days` that would remove logged decisions at once.",
    )


class Change(Shown):
    action: Literal["set", "rollback", "amend", "delete"] = Field(
        description="`amend` moved nothing: it changed the log, or came with a note."
    )
    model_id: str = Field(description="Where the alias pointed after it. That model may have been deleted since.")
    challenger_id: str | None
    log: Log | None
    note: str | None
    changed_by: str | None = Field(description="The id of the API key. Null if the service asked for none.")
    undone: bool = Field(description="Whether a rollback has taken this `set` back.")
    created_at: Time


class AliasSummary(Shown):
    name: str
    model_id: str
    challenger_id: str | None
    log: Log | None
    created_at: Time


class Alias(AliasSummary):
    history: list[Change] = Field(description=f"The latest {LISTED_CHANGES} changes, newest first.")
