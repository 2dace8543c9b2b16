"""Gives a set of rules a decision. Training, derived models and the estimator all come here."""

from collections.abc import Iterable, Sequence
from typing import Any

from evorules.decisions.request import Decision, LenderScale
from evorules.decisions.solving import solve
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.rules.definition import Calibration, Override
from evorules.rules.features import Feature
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import signed_worth
from evorules.rules.tidying import tidy
from evorules.tables.values.columns import CategorySpec, Spec

_NEED_A_SCALE = {"cutoff": "A cut-off needs", "scale": "A scale of points needs", "bands": "Bands need"}


def apply_decision(
    rule_set: RuleSet,
    decision: Decision,
    evidence: Evidence | None = None,
    columns: Iterable[Spec] = (),
    features: Iterable[Feature] = (),
) -> RuleSet:
    """The same rules, with their coverage. `columns` and `features` are for the overrides.

    An InputError names the field at fault. The cut-off is solved last, as it depends on the points and the overrides.
    """
    check_decision(decision, rule_set.target, rule_set.labels, weighted=rule_set.weighted)
    given, coverage = decision.model_fields_set, rule_set.coverage
    if "scale" in given:
        rule_set = _on_scale(rule_set, decision.scale, evidence)
    overrides = (decision.overrides or ()) if "overrides" in given else rule_set.overrides
    if "bands" in given:
        rule_set = _replace(rule_set, "bands", bands=decision.bands or (), overrides=())
    if given & {"bands", "overrides"}:
        rule_set = _with_overrides(rule_set, overrides, columns, features)
    if "cutoff" in given:
        rule_set = rule_set.replace(costs=decision.cutoff and solve(decision.cutoff, rule_set, evidence))
    return rule_set if coverage is None else rule_set.with_coverage(coverage)


def check_decision(decision: Decision, target: str, labels: Sequence[str], *, weighted: bool) -> None:
    """What can be refused before there are rules."""
    for field, needs in _NEED_A_SCALE.items():
        if getattr(decision, field) and not (weighted and len(labels) == 2):
            has = f"{target!r} has {len(labels)}" if weighted else "these rules have no weights"
            raise InputError(f"{needs} weighted rules and two labels, and {has}.", field=field)
    for label in (decision.cutoff and decision.cutoff.costs) or ():
        if label not in labels:
            raise InputError(f"There is no label {label!r}. The labels are {list(labels)}.", field="cutoff.costs")
    for override in decision.overrides or ():
        if any(condition.column == target for condition in override.conditions):
            fact = f"The override {override.id} tests {target!r}, which is what the model predicts."
            raise InputError(fact, field="overrides")


def towards(rule_set: RuleSet, positive: str | None) -> RuleSet:
    """The same answers, on a scale that rises towards this label, if it is one of the rule set's."""
    if positive not in rule_set.labels or positive == rule_set.positive:
        return rule_set
    fields: dict[str, Any] = {"positive": positive}
    if (calibration := rule_set.calibration) and positive != rule_set.label_of_interest:
        fields |= {
            "base": None,
            "base_points": -(rule_set.base_points or 0),
            "calibration": Calibration(intercept=-calibration.intercept, per_point=calibration.per_point),
            "rules": [rule.model_copy(update={"points": -(rule.points or 0)}) for rule in rule_set.rules],
        }
    turned = rule_set.replace(**fields)
    return turned if rule_set.coverage is None else turned.with_coverage(rule_set.coverage)


def _on_scale(rule_set: RuleSet, wanted: LenderScale | None, evidence: Evidence | None) -> RuleSet:
    """From the weights as they were measured, so that one rounding does not come on top of another."""
    if evidence is not None and evidence.rule_set.calibration != rule_set.calibration:
        then = evidence.rule_set
        worths = ({"weight": rule.weight, "points": rule.points} for rule in then.rules)
        rules = [rule.model_copy(update=own) for rule, own in zip(rule_set.rules, worths, strict=True)]
        rule_set = rule_set.replace(
            rules=rules, base=then.base, base_points=then.base_points, calibration=then.calibration
        )
    if (scale := rule_set.scale) is None or (wanted is None and scale.sign > 0):
        return rule_set
    if wanted is None:
        rules = [rule.model_copy(update={"points": None}) for rule in rule_set.rules]
        return rule_set.replace(rules=rules, base_points=None, calibration=None)
    new, per_unit = wanted.calibration, rule_set.calibration.per_point if rule_set.calibration else 1
    exact = [signed_worth(rule, rule_set) * per_unit / new.per_point for rule in rule_set.rules]
    points = [round(own) or (1 if own > 0 else -1) for own in exact]  # a rule without points would be dropped
    try:
        return rule_set.with_points(round((scale.log_odds(scale.start) - new.intercept) / new.per_point), points, new)
    except InputError as error:
        raise InputError(f"These weights do not fit this scale: {error.fact}", field="scale") from None


def _with_overrides(
    rule_set: RuleSet, overrides: Sequence[Override], columns: Iterable[Spec], features: Iterable[Feature]
) -> RuleSet:
    specs = {spec.name: spec for spec in rule_set.columns}
    for spec in columns:
        specs[spec.name] = _widened(specs.get(spec.name, spec), spec)
    tested = {condition.column for override in overrides for condition in override.conditions}
    made = tuple(dict.fromkeys((*rule_set.features, *(feature for feature in features if feature.name in tested))))
    known = {*specs, *(feature.name for feature in made)}
    for override in overrides:
        for name in (condition.column for condition in override.conditions if condition.column not in known):
            fact = f"The override {override.id} tests {name!r}, which no rule uses. Describe it in 'columns'."
            raise InputError(fact, field="overrides")
    rule_set = _replace(rule_set, "overrides", overrides=overrides, columns=tuple(specs.values()), features=made)
    try:
        tidied = tidy(rule_set)[0]
    except InputError as error:
        raise InputError(error.fact, field="overrides") from None
    return tidied.model_copy(update={"rules": rule_set.rules})


def _widened(own: Spec, given: Spec) -> Spec:
    """The rules go on reading their columns as they did, but an override may name more categories."""
    if own.type != given.type:
        raise InputError(f"The model reads {own.name!r} as a {own.type}, not as a {given.type}.", field="columns")
    if isinstance(own, CategorySpec) and isinstance(given, CategorySpec):
        return own.model_copy(update={"values": tuple(dict.fromkeys((*own.values, *given.values)))})
    return own


def _replace(rule_set: RuleSet, field: str, /, **fields: Any) -> RuleSet:
    try:
        return rule_set.replace(**fields)
    except InputError as error:
        raise InputError(error.fact, field=field) from None
