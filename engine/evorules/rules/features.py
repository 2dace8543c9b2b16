"""Number columns that a model works out from those of a record."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

FeatureOp = Literal["ratio", "difference", "hour", "weekday", "days_between"]


class Kind(NamedTuple):
    """The types of an op's inputs, and its meaning and usual name, with a `{}` for each."""

    takes: tuple[Literal["number", "date"], ...]
    meaning: str
    name: str


KINDS: dict[FeatureOp, Kind] = {
    "ratio": Kind(("number", "number"), "{0} over {1}, and missing unless {1} is above 0", "{0} / {1}"),
    "difference": Kind(("number", "number"), "{0} less {1}", "{0} - {1}"),
    "hour": Kind(("date",), "the hour of {0}, from 0 to 23", "hour of {0}"),
    "weekday": Kind(("date",), "the weekday of {0}, from 1 (Monday) to 7", "weekday of {0}"),
    "days_between": Kind(("date", "date"), "the whole days from {0} to {1}", "days from {0} to {1}"),
}


class Feature(BaseModel):
    """Conditions name it like any other number column. It is missing where one of its inputs is."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    op: FeatureOp
    of: tuple[str, ...] = Field(min_length=1, max_length=2)

    def meaning(self, spell: Callable[[str], str] = str) -> str:
        """What follows "NAME is", without saying the name again."""
        inputs = [*map(spell, self.of)]
        said = f"the {feature_name(self.op, inputs)}, " if self.name == feature_name(self.op, self.of) else ""
        return KINDS[self.op].meaning.format(*inputs).removeprefix(said)


def feature_name(op: FeatureOp, of: Sequence[str]) -> str:
    """What a feature is called unless somebody names it."""
    return KINDS[op].name.format(*of)
