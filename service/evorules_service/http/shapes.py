"""The shapes that requests and answers have in common."""

from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")

Time = Annotated[datetime, Field(description="In UTC.")]
"""Made from a stored time, which is in seconds since 1970."""


class Strict(BaseModel):
    """A request, in which an unknown field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Shown(BaseModel):
    """An answer, made from a stored row by `model_validate`."""

    model_config = ConfigDict(from_attributes=True)


class Paging(Strict):
    limit: int = Field(default=50, ge=1, le=200, description="The most items in the page.")
    cursor: str | None = Field(default=None, description="The `next` of the page before.")


class Listing(Shown, Generic[Item]):
    """Newest first. `next` is null on the last page."""

    items: list[Item]
    next: str | None
