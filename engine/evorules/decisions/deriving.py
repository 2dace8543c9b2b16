"""A new model of the same rules. It has its own copy of all that is known of them, worked out for its own decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from evorules.decisions.applying import apply_decision, towards
from evorules.decisions.request import Asked, CutoffRequest, Decision
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.figures import figures
from evorules.evaluation.report import Evaluation
from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference
from evorules.rules.definition import Name, Reason
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.tables.values.columns import Spec
from evorules.training.doubts import unused_label_warnings
from evorules.warnings import DataWarning

LEFT_OUT = "figures_leave_out"


class Wording(BaseModel):
    """A field that is left out is kept, and null removes it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    code: Name | None = None
    reason: Reason | None = None
    missed_code: Name | None = None
    missed_reason: Reason | None = None


class Derivation(Decision):
    """A field that is left out is kept, and null removes it."""

    columns: list[Annotated[Spec, Field(discriminator="type")]] | None = Field(
        default=None, description="For an override on a column that no rule uses."
    )
    features: list[Feature] | None = Field(default=None, description="For an override on a feature that no rule uses.")
    wording: dict[str, Wording] | None = Field(default=None, description="By rule id, its codes and reasons.")


@dataclass(frozen=True, kw_only=True)
class DecidedModel:
    """A rule set and what is known of it. One that was written by hand has no evidence, figures or reference."""

    rule_set: RuleSet
    evaluation: Evaluation | None
    warnings: list[DataWarning]
    reference: Reference | None
    decision: Asked
    evidence: Evidence | None = field(compare=False, repr=False)

    @property
    def lift(self) -> dict[str, float]:
        return lifts(self.rule_set, (self.reference and self.reference.actual) or {})


M = TypeVar("M", bound=DecidedModel)


def derive(parent: M, request: Derivation) -> M:
    """A cut-off that is kept is solved again, if a new scale or other overrides would move what it flags."""
    given = request.model_fields_set
    decision = request.only(*Decision.model_fields)
    if "cutoff" not in given and parent.decision.cutoff and given & {"scale", "overrides"}:
        decision = decision.model_copy(update={"cutoff": parent.decision.cutoff})
    rule_set = _worded(parent.rule_set, request.wording or {})
    rule_set = apply_decision(rule_set, decision, parent.evidence, request.columns or (), request.features or ())
    asked = {name: getattr(request, name) for name in Asked.model_fields if name in given}
    return _inheriting(parent, rule_set, parent.decision.model_copy(update=asked))


def as_derived(parent: M, rule_set: RuleSet) -> M | None:
    """For an edit of `parent`: None unless it differs only in costs, bands, overrides or wording."""
    if rule_set.positive is None and rule_set.label_of_interest in (None, parent.rule_set.label_of_interest):
        rule_set = towards(rule_set, parent.rule_set.positive)
    if _scoring(rule_set) != _scoring(parent.rule_set):
        return None
    asked = parent.decision
    if rule_set.costs != parent.rule_set.costs:
        cutoff = CutoffRequest(costs=rule_set.costs) if rule_set.costs and rule_set.scale else None
        asked = asked.model_copy(update={"cutoff": cutoff})
    return _inheriting(parent, rule_set, asked)


def lifts(rule_set: RuleSet, actual: Mapping[str, int]) -> dict[str, float]:
    """By rule id, its precision in training over its label's share. `actual` has the rows of each label."""
    coverage, rows = rule_set.coverage or {}, sum(actual.values())
    return {
        rule.id: coverage[rule.id].correct / coverage[rule.id].matched * rows / actual[rule.label]
        for rule in rule_set.rules
        if rule.id in coverage and coverage[rule.id].matched and actual.get(rule.label)
    }


def _inheriting(parent: M, rule_set: RuleSet, asked: Asked) -> M:
    evidence, coverage = parent.evidence, parent.rule_set.coverage
    evaluation = figures(evidence, rule_set, by_share=asked.by_share) if evidence else None
    left_out = [*(evaluation.leaves_out if evaluation else ())]
    if evidence and asked.by_share and (ids := evidence.uncounted_overrides(rule_set)):
        left_out.append(f"The share leaves out the rows of {', '.join(ids)}. Training with the override counts them.")
    reference = inherited(parent.reference, parent.rule_set, rule_set)
    warnings = [warning for warning in parent.warnings if warning.code not in (LEFT_OUT, "label_never_given")]
    # As in training, it is not said of scores that tell nothing.
    is_chance = rule_set.weighted and any(warning.code == "no_better_than_chance" for warning in warnings)
    if reference and not reference.uncounted and not is_chance and (found := reference.decisions(rule_set)):
        warnings += unused_label_warnings(rule_set, found[0])
    return replace(
        parent,
        rule_set=rule_set if coverage is None else rule_set.with_coverage(coverage),
        evaluation=evaluation,
        warnings=[*warnings, *(DataWarning.of(LEFT_OUT, fact) for fact in left_out)],
        reference=reference,
        decision=asked,
    )


def _worded(rule_set: RuleSet, wording: Mapping[str, Wording]) -> RuleSet:
    if not wording:
        return rule_set
    ids = [rule.id for rule in rule_set.rules]
    for rule_id in wording.keys() - ids:
        raise InputError(f"There is no rule {rule_id!r}. The rules are {ids[:100]}.", field="wording")
    changes = {rule_id: own.model_dump(exclude_unset=True) for rule_id, own in wording.items()}
    return rule_set.replace(rules=[rule.model_copy(update=changes.get(rule.id)) for rule in rule_set.rules])


def _scoring(rule_set: RuleSet) -> dict[str, Any]:
    """All that the scores depend on, and the ids that the figures are kept under."""
    plain = rule_set.model_copy(update={"overrides": ()})
    return {
        **plain.model_dump(include={"policy", "target", "labels", "base_points", "calibration"}),
        "positive": plain.label_of_interest,
        "base": (plain.base_thousandths(), plain.fallback),
        "rules": [rule.model_dump(exclude=set(Wording.model_fields)) for rule in plain.rules],
        "features": set(plain.used_features),
        # No rule names a value that is listed only for an override, so listing it changes no score.
        "columns": {spec.name: spec.model_dump(exclude={"values"}) for spec in plain.used_columns},
    }
