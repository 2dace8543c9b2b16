"""The rule set: the whole model, as immutable, versioned JSON and as text."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import PrivateAttr, ValidationError, model_validator

from evorules.errors import InputError
from evorules.faults import describe
from evorules.rules.card.counts import TrainingCounts
from evorules.rules.card.display import card_html, card_lines, closing_lines, rules_html
from evorules.rules.card.table import Card, card_of
from evorules.rules.consistency import check, check_bands_on_scale, implied_by_points
from evorules.rules.definition import Calibration, Coverage, Definition
from evorules.rules.scale import Scale, odds_of, scale_of
from evorules.rules.text import Listing, listing
from evorules.rules.upgrading import upgraded


class RuleSet(Definition):
    """The whole model. `labels` run from the commonest down, and a tie goes to the earlier one."""

    # Shown in the text and the card, but no part of the JSON: an edited copy must not carry its parent's figures.
    _coverage: Mapping[str, Coverage] | None = PrivateAttr(default=None)
    _counts: TrainingCounts = PrivateAttr(default=TrainingCounts())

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
        for override, fields in zip(self.overrides, data.get("overrides", ()), strict=True):
            fields["missing"] = override.missing  # a reader should not have to know this default
        return data

    def replace(self, **fields: Any) -> Self:
        """A checked copy with other fields, without coverage. Raises InputError."""
        return self.from_dict({**dict(self), **fields})

    def with_points(self, base_points: int, points: Sequence[int], calibration: Calibration) -> Self:
        """The same conditions with these points, one for each rule, from which its weight and its label follow."""
        positive = str(self.label_of_interest)
        other = next((label for label in self.labels if label != positive), positive)
        rules = [
            {
                **dict(rule),
                "weight": None,
                "points": own,
                "label": positive if own * calibration.per_point > 0 else other,
            }
            for rule, own in zip(self.rules, points, strict=True)
        ]
        return self.replace(positive=positive, base=None, base_points=base_points, calibration=calibration, rules=rules)

    @property
    def scale(self) -> Scale | None:
        """None unless it has weights and two labels."""
        return scale_of(self)

    @property
    def decision_costs(self) -> dict[str, float]:
        """`costs`, or those that put the cut-off at the last band's start where there are none."""
        if self.costs or not (scale := self.scale) or not scale.cut_at_band:
            return self.costs or {}
        return {self.labels[scale.positive]: odds_of(scale.cost_log_odds)}

    def with_coverage(self, coverage: Mapping[str, Coverage]) -> Self:
        """A copy whose text gives each rule's training counts, from a mapping by rule id."""
        copy = self.model_copy()
        copy._coverage = coverage
        return copy

    def with_counts(self, counts: TrainingCounts) -> Self:
        """A copy whose card gives the rows and the rates of these counts."""
        copy = self.model_copy()
        copy._counts = counts
        return copy

    def counted_as(self, other: "RuleSet") -> Self:
        """A copy with the coverage and the counts of a rule set that has the same rules."""
        copy = self.with_counts(other._counts)
        copy._coverage = other._coverage
        return copy

    @property
    def counts(self) -> TrainingCounts:
        return self._counts

    @property
    def card(self) -> Card | None:
        """None unless it has weights and two labels."""
        return card_of(self, self._counts)

    @property
    def coverage(self) -> Mapping[str, Coverage] | None:
        return self._coverage

    def listing(self, counts: bool = True) -> Listing:
        """The text in its parts, for those who lay it out themselves."""
        return listing(self, self._coverage if counts else None)

    def __str__(self) -> str:
        return str(self.listing())

    def __repr__(self) -> str:
        if card := self.card:
            return "\n".join([*card_lines(card, self), *closing_lines(self, listing(self, None))])
        return str(self)

    def _repr_html_(self) -> str:
        card = self.card
        return card_html(card, self, listing(self, None)) if card else rules_html(self, self.listing(), self._counts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash((self.policy, self.labels, self.rules))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check(self)
        if self.calibration is not None:  # weights may be left out beside points, but every reader finds them
            self.__dict__.update(implied_by_points(self))
        self.__dict__.update(upgraded(self))
        check_bands_on_scale(self)
        return self
