"""What scoring a file came to."""

from pydantic import BaseModel, Field


class ScoreSummary(BaseModel):
    rows: int
    scored: int
    errors: int = Field(description="Rows that could not be read, and so have no prediction.")
    labels: dict[str, int] = Field(description="How many rows got each label.")
