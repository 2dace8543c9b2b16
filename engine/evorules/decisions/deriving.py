"""A new model of the same rules. It has its own copy of all that is known of them, worked out for its own decision."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from evorules.decisions.applying import apply_decision, check_side, check_worded, towards
from evorules.decisions.request import Asked, CutoffRequest, Decision
from evorules.decisions.warnings import LEFT_OUT, at_decision
from evorules.errors import InputError
from evorules.evaluation.at_decision import evaluation_at
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.report import Evaluation
from evorules.monitoring.fills import with_fills_from
from evorules.monitoring.inheritance import inherited
from evorules.monitoring.reference import Reference
from evorules.rules.definition import Name, Reason
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import reads_alike
from evorules.scoring.typical import without_rare_fills
from evorules.tables.labels import Label, named_label
from evorules.tables.values.columns import Spec
from evorules.warnings import DataWarning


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
    """A rule set and what is known of it. One that was written by hand has no evidence, evaluation or reference.

    `given_reference` counts a dataset that it was given later. `table_columns` are the names in its training table,
    where those are known. `positive_is_toss_up` says that nobody named the label of interest, and neither is rare.
    """

    rule_set: RuleSet
    evaluation: Evaluation | None
    warnings: list[DataWarning]
    reference: Reference | None
    decision: Asked
    evidence: Evidence | None = field(compare=False, repr=False)
    given_reference: Reference | None = field(default=None, compare=False, repr=False)
    table_columns: tuple[str, ...] = field(default=(), compare=False, repr=False)
    positive_is_toss_up: bool = field(default=False, compare=False)

    @property
    def tables(self) -> Evidence:
        """Its evidence, together with the patterns of its training rows."""
        patterns = self.reference.patterns if self.reference else None
        evidence = self.evidence or Evidence(rule_set=self.rule_set)
        return evidence.with_training(self.rule_set, patterns)

    @property
    def lift(self) -> dict[str, float]:
        return lifts(self.rule_set, self.reference)


M = TypeVar("M", bound=DecidedModel)


def derive(parent: M, request: Derivation) -> M:
    """Returns a model of the same rules with another decision, and with its evaluation at that decision.

    A cut-off that is kept is solved again, if a new scale or other overrides would move what it flags.
    """
    given = request.model_fields_set
    decision = request.only(*Decision.model_fields)
    if "cutoff" not in given and (kept := parent.decision.cutoff) and kept.is_solved and given & {"scale", "overrides"}:
        decision = decision.model_copy(update={"cutoff": kept})
    _check_side(parent, request)
    _check_names(parent, request)
    rule_set = _worded(parent.rule_set, request.wording or {})
    if request.fills:
        rule_set = with_fills_from(rule_set, list(filter(None, (parent.reference, parent.given_reference))))
    rule_set = apply_decision(rule_set, decision, parent.tables, request.columns or (), request.features or ())
    asked = {name: getattr(request, name) for name in Asked.model_fields if name in given}
    return _inheriting(parent, rule_set, parent.decision.model_copy(update=asked))


def as_derived(parent: M, rule_set: RuleSet) -> M | None:
    """Returns an edit as a derived model, if it changes no more than costs, bands, overrides, wording and fills."""
    if rule_set.positive is None and rule_set.label_of_interest in (None, parent.rule_set.label_of_interest):
        rule_set = towards(rule_set, parent.rule_set.positive)
    if _scoring(rule_set) != _scoring(parent.rule_set) or not _reads_alike(rule_set, parent.rule_set):
        return None
    asked = parent.decision
    if rule_set.costs != parent.rule_set.costs:
        cutoff = CutoffRequest(costs=rule_set.costs) if rule_set.costs and rule_set.scale else None
        asked = asked.model_copy(update={"cutoff": cutoff})
    return _inheriting(parent, rule_set, asked)


def lifts(rule_set: RuleSet, reference: Reference | None) -> dict[str, float]:
    """Returns each trained rule's precision in training over its label's share.

    A rule with steps matches nearly every row, so its lift is that of the rows that pass most of them.
    """
    if reference is None:
        return {}
    rows, trained, found = sum(reference.actual.values()), rule_set.coverage or {}, {}
    for rule in rule_set.rules:
        if rule.id in trained and reference.labelled.get(rule.id) and reference.actual.get(rule.label):
            split = reference.by_label.by_step(rule, rule_set.fills) if rule.steps > 1 else None
            rates = [rate for rate in split.rates(rule.label) if rate is not None] if split else []
            precision = rates[-1] if rates else reference.correct[rule.id] / reference.labelled[rule.id]
            found[rule.id] = precision * rows / reference.actual[rule.label]
    return found


def _inheriting(parent: M, rule_set: RuleSet, asked: Asked) -> M:
    """Returns the parent with another rule set of the same rules, and all that follows from its decision."""
    evaluation = evaluation_at(parent.tables, rule_set, by_share=asked.by_share)
    reference = inherited(parent.reference, parent.rule_set, rule_set)
    patterns = reference.patterns if reference else None
    warnings = at_decision(parent.warnings, rule_set, evaluation, patterns)
    if asked.by_share and (ids := patterns.uncounted if patterns else parent.tables.uncounted_overrides(rule_set)):
        fact = f"The share leaves out the rows of {', '.join(ids)}. Training with the override counts them."
        warnings.append(DataWarning.of(LEFT_OUT, fact))
    return replace(
        parent,
        rule_set=rule_set.counted_as(parent.rule_set),
        evaluation=evaluation,
        warnings=warnings,
        reference=reference,
        decision=asked,
        positive_is_toss_up=parent.positive_is_toss_up and not (rule_set.bands or asked.scale),
    )


def _check_side(parent: DecidedModel, request: Derivation) -> None:
    own, named = parent.rule_set.label_of_interest, named_label(request.positive, parent.rule_set.labels, "positive")
    check_side(request, is_toss_up=parent.positive_is_toss_up and named is None)
    if named not in (None, own):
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
    return all(reads_alike(before[spec.name], spec) for spec in rule_set.columns if spec.name in before)


def _worded(rule_set: RuleSet, wording: Mapping[str, Wording]) -> RuleSet:
    if not wording:
        return rule_set
    ids = [rule.id for rule in rule_set.rules]
    for rule_id in wording.keys() - ids:
        raise InputError(f"There is no rule {rule_id!r}. The rules are {ids[:100]}.", field="wording")
    changes = {rule_id: own.model_dump(exclude_unset=True) for rule_id, own in wording.items()}
    return rule_set.replace(rules=[rule.model_copy(update=changes.get(rule.id)) for rule in rule_set.rules])


def _scoring(rule_set: RuleSet) -> dict[str, Any]:
    """Returns all that the scores depend on, and the ids that the metrics are kept under."""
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
