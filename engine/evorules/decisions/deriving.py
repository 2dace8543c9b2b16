"""A new model of the same rules. It has its own copy of all that is known of them, worked out for its own decision."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from evorules.decisions.applying import apply_decision, check_side, check_worded, towards
from evorules.decisions.request import Asked, CutoffRequest, Decision
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.figures import figures
from evorules.evaluation.report import Evaluation
from evorules.monitoring.fills import with_fills_from
from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference
from evorules.rules.definition import Name, Reason
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import with_new_values
from evorules.scoring.typical import without_rare_fills
from evorules.tables.values.columns import CategorySpec, Spec
from evorules.training.doubts import unused_label_warnings
from evorules.training.target import Label, positive_label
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
    positive: Label = Field(
        default=None, description="Confirms the label of interest, for a scale or bands where neither label is rare."
    )
    fills: StrictBool = Field(
        default=False,
        description="Gives the model the fills that it lacks, and the means behind its reasons, from its reference.",
    )


@dataclass(frozen=True, kw_only=True)
class DecidedModel:
    """A rule set and what is known of it. One that was written by hand has no evidence, figures or reference.

    `given_reference` counts a dataset that it was given later. `table_columns` are the names in its training table,
    where those are known. Unless `positive_is_named`, its label of interest is only the rarer one.
    """

    rule_set: RuleSet
    evaluation: Evaluation | None
    warnings: list[DataWarning]
    reference: Reference | None
    decision: Asked
    evidence: Evidence | None = field(compare=False, repr=False)
    given_reference: Reference | None = field(default=None, compare=False, repr=False)
    table_columns: tuple[str, ...] = field(default=(), compare=False, repr=False)
    positive_is_named: bool = field(default=True, compare=False)

    @property
    def guessed_between(self) -> dict[str, float]:
        """The weight of each label in training, if the label of interest is a guess that nothing rests on yet."""
        rule_set, training = self.rule_set, self.evidence and self.evidence.training
        if self.positive_is_named or rule_set.bands or self.decision.scale or not rule_set.scale:
            return {}
        if not training or not training.positive.any():
            return dict(self.reference.actual) if self.reference else {}
        weights = np.bincount(training.positive, training.weight, 2).tolist()
        return dict(zip(rule_set.labels, weights if rule_set.scale.positive else weights[::-1], strict=True))

    @property
    def lift(self) -> dict[str, float]:
        return lifts(self.rule_set, (self.reference and self.reference.actual) or {})


M = TypeVar("M", bound=DecidedModel)


def derive(parent: M, request: Derivation) -> M:
    """A cut-off that is kept is solved again, if a new scale or other overrides would move what it flags."""
    given = request.model_fields_set
    decision = request.only(*Decision.model_fields)
    if "cutoff" not in given and (kept := parent.decision.cutoff) and kept.is_solved and given & {"scale", "overrides"}:
        decision = decision.model_copy(update={"cutoff": kept})
    _check_side(parent, request)
    _check_names(parent, request)
    rule_set = _worded(parent.rule_set, request.wording or {})
    if request.fills:
        rule_set = with_fills_from(rule_set, list(filter(None, (parent.reference, parent.given_reference))))
    rule_set = apply_decision(rule_set, decision, parent.evidence, request.columns or (), request.features or ())
    asked = {name: getattr(request, name) for name in Asked.model_fields if name in given}
    return _inheriting(parent, rule_set, parent.decision.model_copy(update=asked))


def as_derived(parent: M, rule_set: RuleSet) -> M | None:
    """For an edit of `parent`: None unless it differs only in costs, bands, overrides, wording or fills."""
    if rule_set.positive is None and rule_set.label_of_interest in (None, parent.rule_set.label_of_interest):
        rule_set = towards(rule_set, parent.rule_set.positive)
    if _scoring(rule_set) != _scoring(parent.rule_set) or not _reads_alike(rule_set, parent.rule_set):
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


def _check_side(parent: DecidedModel, request: Derivation) -> None:
    own = parent.rule_set.label_of_interest
    if request.positive is None:
        check_side(request, parent.guessed_between)
    elif (named := positive_label(request.positive, dict.fromkeys(parent.rule_set.labels, 0))) != own:
        fact = f"The model's figures are about {own!r}. For {named!r}, train again and name that label."
        raise InputError(fact, field="positive")


def _check_names(parent: DecidedModel, request: Derivation) -> None:
    """An override may test a column that training lacked, but a known one in another spelling is a slip."""
    rule_set = parent.rule_set
    known = dict.fromkeys((*(spec.name for spec in rule_set.columns), *parent.table_columns, rule_set.target))
    spellings = {_loosely(name): name for name in known}
    for spec in request.columns or ():
        if spec.name not in known and (meant := spellings.get(_loosely(spec.name))):
            raise InputError(f"The table has no column {spec.name!r}. Did you mean {meant!r}?", field="columns")
    check_worded(request, [*known, *(feature.name for feature in rule_set.features), *rule_set.column_wording])


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _reads_alike(rule_set: RuleSet, parent: RuleSet) -> bool:
    """Whether no value that it adds to a column is one that the parent reads as another."""
    before = {spec.name: spec for spec in parent.columns}
    return all(
        set(with_new_values(own, spec.values).values).issuperset(spec.values)
        for spec in rule_set.columns
        if isinstance(spec, CategorySpec) and isinstance(own := before.get(spec.name), CategorySpec)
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
    plain = without_rare_fills(rule_set).model_copy(update={"overrides": ()})
    return {
        **plain.model_dump(include={"policy", "target", "labels", "base_points", "calibration"}),
        "positive": plain.label_of_interest,
        "base": (plain.base_thousandths(), plain.fallback),
        "rules": [rule.model_dump(exclude=set(Wording.model_fields)) for rule in plain.rules],
        "features": set(plain.used_features),
        # No rule names a value that is listed only for an override, so listing it changes no score.
        "columns": {spec.name: spec.model_dump(exclude={"values", "range"}) for spec in plain.used_columns},
    }
