"""Number columns that a model works out from those of a record."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from evorules.tables.values.columns import Number

FeatureOp = Literal["ratio", "difference", "hour", "weekday", "days_between"]


class Kind(NamedTuple):
    """The types of an op's inputs, and its meaning and usual name, with a `{}` for each."""

    takes: tuple[Literal["number", "date"], ...]
    meaning: str
    name: str


KINDS: dict[FeatureOp, Kind] = {
    "ratio": Kind(("number", "number"), "{0} over {1}", "{0} / {1}"),
    "difference": Kind(("number", "number"), "{0} less {1}", "{0} - {1}"),
    "hour": Kind(("date",), "the hour of {0}, from 0 to 23", "hour of {0}"),
    "weekday": Kind(("date",), "the weekday of {0}, from 1 (Monday) to 7", "weekday of {0}"),
    "days_between": Kind(("date", "date"), "the whole days from {0} to {1}", "days from {0} to {1}"),
}
_OVER_ZERO = {
    "above": ": above every threshold for a positive number over 0, and otherwise missing unless {1} is above 0",
    "missing": ", and missing unless {1} is above 0",
}


class FeatureDefinition(BaseModel):
    """A name for an operation on one or two columns."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    op: FeatureOp
    of: tuple[str, ...] = Field(min_length=1, max_length=2)


class Feature(FeatureDefinition):
    """Conditions name it like any other number column. It is missing where one of its inputs is."""

    fill: Number | None = Field(default=None, description="What rules read where the feature is missing.")
    over_zero: Literal["above", "missing"] = Field(
        default="above", description="Whether a positive number over 0 is above every threshold of a ratio, or missing."
    )
    rounded: StrictBool = Field(
        default=True, description="Whether a ratio or a difference is rounded, so that 1.1 - 0.7 is 0.4."
    )
    as_written: StrictBool = Field(
        default=False, description="Whether a date with no time is at midnight, and the days between pass over zones."
    )

    def anew(self) -> "Feature":
        """The feature as a new model gets it: with today's arithmetic, and no fill yet."""
        return Feature(name=self.name, op=self.op, of=self.of)

    def meaning(self, spell: Callable[[str], str] = str) -> str:
        """What follows "NAME is", without saying the name again."""
        inputs = [*map(spell, self.of)]
        said = f"the {feature_name(self.op, inputs)}, " if self.name == feature_name(self.op, self.of) else ""
        meaning = KINDS[self.op].meaning + (_OVER_ZERO[self.over_zero] if self.op == "ratio" else "")
        return meaning.format(*inputs).removeprefix(said)


def feature_name(op: FeatureOp, of: Sequence[str]) -> str:
    """What a feature is called unless somebody names it."""
    return KINDS[op].name.format(*of)


def feature_named(name: str, columns: Container[str]) -> Feature | None:
    """Returns the feature of these columns that `feature_name` calls so, if there is one."""
    for op, kind in KINDS.items():
        opening, joint, *_ = kind.name.format("\0", "\0").split("\0")
        rest = name.removeprefix(opening)
        parts = rest.split(joint) if joint else [rest]
        pairs = ((joint.join(parts[:at]), joint.join(parts[at:])) for at in range(1, len(parts[:100])))
        for of in (pairs if joint else [tuple(parts)]) if name.startswith(opening) else ():
            if all(part in columns for part in of):
                return Feature(name=name, op=op, of=of)
    return None


def features_named(names: Iterable[str], columns: Container[str]) -> list[Feature]:
    """Returns the features that those of the names stand for which are no column's, such as `debt / income`."""
    found = (feature_named(name, columns) for name in dict.fromkeys(names) if name not in columns)
    return [feature for feature in found if feature]
