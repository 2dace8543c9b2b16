"""How a model was trained. Every model has a spec: a trained one, an edit, a derived one and an imported one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field

from evorules.decisions.deriving import DecidedModel
from evorules.decisions.request import Asked, LenderScale
from evorules.errors import InputError
from evorules.methods.registry import declared
from evorules.rules.given import last_number
from evorules.rules.rule_set import RuleSet
from evorules.training.request import TrainingOptions, TrainingRequest

_MOST_POINTS = 100  # the limit of `max_points`


class TrainingSpec(TrainingOptions):
    """A request with all that carried over from its parent, and with the label of interest as the table spells it."""

    trained: bool = True
    """False for rules that were imported, and for their edits. No test row can have shaped those."""
    positive_is: Literal["named", "the rarer", "a toss-up"] = "named"
    """Why `positive` is the label of interest. It is a toss-up if nobody named it, and neither label is rare."""
    last_number: int = 0
    """The highest number in any id that the model or its ancestors had. New rules count on from it."""
    usual_answers: dict[str, int] = Field(default={})
    """If its rows were only those that its start let through: how many unselected rows got each label from that."""

    @classmethod
    def of_import(cls, rule_set: RuleSet) -> Self:
        return cls(target=rule_set.target, trained=False).describing(rule_set)

    @property
    def asked(self) -> Asked:
        return Asked(cutoff=self.cutoff, scale=self.scale)

    def as_request(self) -> TrainingRequest:
        """Returns the request that trains such a model again."""
        options = {name: getattr(self, name) for name in TrainingOptions.model_fields}
        is_default = self.positive_is != "named" and not isinstance(self.start_from, str)
        return TrainingRequest(**options | {"positive": None if is_default else self.positive})

    def to_dict(self) -> dict[str, Any]:
        """Returns what is stored. The rule set holds the rest, and `describing` takes it from there."""
        return self.model_dump(mode="json", exclude={"bands", "overrides", "column_wording"})

    def following(self, model: DecidedModel) -> Self:
        """Returns the spec of a model that has the same rules, and perhaps another decision."""
        is_confirmed = self.positive_is == "a toss-up" and not model.positive_is_toss_up
        changes = {**dict(model.decision), "positive_is": "named" if is_confirmed else self.positive_is}
        return self.model_copy(update=changes).describing(model.rule_set)

    def edited(self, before: RuleSet, after: RuleSet) -> Self:
        """Returns the spec of an edit, which keeps what the cut-off and the scale were asked as while it keeps them.

        Raises InputError if a rule tests a protected column, or a feature of one.
        """
        for rule in after.rules:
            tested = {name for condition in rule.conditions for name in after.inputs_of(condition.column)}
            for name in sorted(tested.intersection(self.protected)):
                fact = f"Rule {rule.id} tests {name!r}, which is protected in this model. Remove that condition."
                raise InputError(fact, field="rule_set")
        changes: dict[str, Any] = {"scale": None} if after.calibration != before.calibration else {}
        if after.costs != before.costs:
            changes |= {"cutoff": None, "params": self.params_without("costs")}
        if after.bands or after.label_of_interest != before.label_of_interest:
            changes["positive_is"] = "named"
        return self.model_copy(update=changes).describing(after)

    def describing(self, rule_set: RuleSet) -> Self:
        """Returns the spec with all that the rule set itself holds, so that the two cannot disagree."""
        ids = [each.id for parts in (rule_set.rules, rule_set.overrides) for each in parts]
        # Training asks an override what a missing value gets, unless it says so. These have had their answer.
        overrides = [each.model_copy(update={"missing": each.missing}) for each in rule_set.overrides]
        return self.model_copy(
            update={
                "target": rule_set.target,
                "positive": rule_set.label_of_interest or self.positive,
                "params": self._params_for(rule_set),
                "scale": self.scale or LenderScale.of(rule_set.calibration),
                "bands": list(rule_set.bands) or None,
                "overrides": overrides or None,
                "column_wording": dict(rule_set.column_wording) or None,
                "last_number": max(self.last_number, last_number(ids)),
            }
        )

    def params_without(self, *names: str) -> dict[str, Any]:
        return {name: value for name, value in self.params.items() if name not in names}

    def _params_for(self, rule_set: RuleSet) -> dict[str, Any]:
        """Returns the parameters with the rule set's costs, and with room for its rules and their points."""
        params, is_weighted = self.params_without("costs", "max_points"), declared(self.method).weighted
        if params.get("max_rules"):
            params["max_rules"] = max(params["max_rules"], len(rule_set.rules))
        if is_weighted and rule_set.costs and not self.cutoff:
            params["costs"] = "balanced" if self.params.get("costs") == "balanced" else dict(rule_set.costs)
        if is_weighted and rule_set.calibration and rule_set.calibration.per_point > 0:
            points = (abs(rule.points or 0) for rule in rule_set.rules)
            params["max_points"] = min(max([self.params.get("max_points") or 1, *points]), _MOST_POINTS)
        return params


@dataclass(frozen=True)
class Parent:
    """A model that a training starts from."""

    rule_set: RuleSet
    spec: TrainingSpec
    answers: Mapping[str, int] = field(default_factory=dict)
    """How many rows of its reference got each label, if that is known."""

    @property
    def usual_answers(self) -> Mapping[str, int]:
        """A model that was itself trained on selected rows has a reference that says nothing of the others."""
        return self.spec.usual_answers or self.answers

    @classmethod
    def imported(cls, rule_set: RuleSet) -> Self:
        return cls(rule_set, TrainingSpec.of_import(rule_set))
