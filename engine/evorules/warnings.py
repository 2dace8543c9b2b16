"""What a user should know about a dataset, a job or a prediction that did not stop it."""

from pydantic import BaseModel, ConfigDict


class DataWarning(BaseModel):
    """`code` is stable and listed in the docs; `message` is for people."""

    model_config = ConfigDict(frozen=True)

    code: str
    column: str | None = None
    message: str
