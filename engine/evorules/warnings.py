"""What a user should know about a dataset, a job or a prediction that did not stop it."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from evorules.remedies import Remedy, fact_of, worded


class DataWarning(BaseModel):
    """`code` is stable and listed in the docs. `message` is for people: the fact, and then each of the `remedies`."""

    model_config = ConfigDict(frozen=True)

    code: str
    column: str | None = None
    message: str
    figures: dict[str, int | float] = Field(
        default={}, exclude_if=lambda figures: not figures, description="The message's numbers, by name."
    )
    remedies: tuple[Remedy, ...] = Field(
        default=(), exclude_if=lambda remedies: not remedies, description="The options that mend it."
    )

    @classmethod
    def of(cls, code: str, fact: str, *remedies: Remedy, column: str | None = None, **figures: float) -> Self:
        """Returns a warning whose message is the `fact`, which names no option, and then its remedies.

        Cells are quoted in the fact alone, with `!r`, so that they can be removed when their dataset is deleted.
        """
        return cls(code=code, column=column, message=worded(fact, remedies), figures=figures, remedies=remedies)

    @property
    def fact(self) -> str:
        return fact_of(self.message, self.remedies)

    def with_fact(self, fact: str) -> Self:
        return self.model_copy(update={"message": worded(fact, self.remedies)})

    def __hash__(self) -> int:
        return hash((self.code, self.column, self.message))
