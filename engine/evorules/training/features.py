"""What a request's `features` means for one table. The service and the estimator both come here."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Discriminator, Field, Tag, model_validator

from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD, declared
from evorules.rules.features import KINDS, Feature, FeatureDefinition, feature_name
from evorules.tables.labels import listed
from evorules.tables.profile.schema import Schema

MAX_FEATURES = 200


class OfferedFeature(FeatureDefinition):
    """A feature that the rules may use. Without a `name`, it gets one such as `debt / income`."""

    model_config = ConfigDict(from_attributes=True)

    name: str = Field(default="", max_length=200)

    @model_validator(mode="after")
    def _has_its_inputs(self) -> Self:
        if len(self.of) != len(KINDS[self.op].takes) or len(set(self.of)) < len(self.of):
            raise ValueError(
                f"{self.op!r} is of {len(KINDS[self.op].takes)} different columns, not of {listed(self.of)}"
            )
        return self


FeatureChoice = Annotated[
    Annotated[Literal["auto", "none"], Tag("word")]
    | Annotated[list[OfferedFeature], Field(max_length=MAX_FEATURES), Tag("list")],
    Discriminator(lambda features: "word" if isinstance(features, str) else "list"),
]


def chosen_features(
    choice: FeatureChoice | None, method: str, types: Mapping[str, str], schema: Schema
) -> tuple[Feature, ...] | Literal["auto"]:
    """Returns the features that the rules may use, or `auto` if the method is to find its own.

    `types` has the type of each column that a feature may use.
    """
    finds_features = declared(method).finds_features
    if choice == "auto" and not finds_features:
        raise InputError(f"Only {DEFAULT_METHOD!r} finds features by itself. List some, or none.", field="features")
    if choice is None or isinstance(choice, str):
        return "auto" if choice != "none" and finds_features else ()
    features = tuple(
        Feature(name=each.name or feature_name(each.op, each.of), op=each.op, of=each.of) for each in choice
    )
    taken = {column.name for column in schema.columns}
    faults = {column.name: column.time_fault for column in schema.columns if column.date_fault}
    for feature in features:
        if feature.name in taken:
            raise InputError(f"The name {feature.name!r} is taken. Give the feature another.", field="features")
        taken.add(feature.name)
        for name, kind in zip(feature.of, KINDS[feature.op].takes, strict=True):
            if fault := faults.get(name):
                raise InputError(fault.fact, *fault.remedies, field="features")
            if types.get(name) != kind:
                usable = listed([other for other in types if types[other] == kind]) or "none"
                fact = f"{feature.name!r} needs {name!r} as a {kind} column in training. Those are: {usable}."
                raise InputError(fact, field="features")
    return features
