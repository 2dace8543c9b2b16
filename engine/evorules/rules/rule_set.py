"""The rule set: the whole model, as immutable, versioned JSON and as text."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import PrivateAttr, ValidationError

from evorules.errors import InputError
from evorules.rules.definition import Coverage, Definition
from evorules.rules.faults import describe
from evorules.rules.text import Listing, listing


class RuleSet(Definition):
    """The whole model. `labels` run from the commonest down, and a tie goes to the earlier one."""

    # Shown in the text, but no part of the JSON: an edited copy must not carry its parent's figures.
    _coverage: Mapping[str, Coverage] | None = PrivateAttr(default=None)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(describe(error)) from None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, without the optional fields that are at their defaults."""
        data = {"format": self.format, **self.model_dump(mode="json", exclude_defaults=True)}
        data["columns"] = [
            {"name": spec.name, "type": spec.type, **fields}
            for spec, fields in zip(self.columns, data["columns"], strict=True)
        ]
        return data

    def with_coverage(self, coverage: Mapping[str, Coverage]) -> Self:
        """A copy whose text gives each rule's training counts, from a mapping by rule id."""
        copy = self.model_copy()
        copy._coverage = coverage
        return copy

    @property
    def coverage(self) -> Mapping[str, Coverage] | None:
        return self._coverage

    def listing(self) -> Listing:
        """The text in its parts, for those who lay it out themselves."""
        return listing(self, self._coverage)

    def __str__(self) -> str:
        return str(self.listing())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash((self.policy, self.labels, self.rules))
