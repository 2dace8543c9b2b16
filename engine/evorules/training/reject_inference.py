"""Protects what a start knows from rows that cannot judge it, as when outcomes exist only for the approved."""

from dataclasses import replace

import numpy as np

from evorules.decisions.request import CutoffRequest
from evorules.methods.examples import Examples
from evorules.methods.registry import declared
from evorules.methods.weighted.prior import weights_of
from evorules.monitoring.selection import Selection, selection
from evorules.rules.given import Given
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns
from evorules.scoring.scorer import Decisions, predict
from evorules.training.plan import Plan
from evorules.training.spec import Parent
from evorules.warnings import DataWarning

_FEWEST_ROWS = 5  # on either side of a rule, for the rows to say anything of its weight
_KEPT = "So its rules and its cut-off stay, and their weights move only as far as these rows demand."


def with_priors(plan: Plan, examples: Examples, columns: Columns) -> Plan:
    """Returns the plan with the start's weights as the prior of those rules that the rows cannot judge.

    That is all of them if the rows were selected by the start's own answers. `columns` include those of the overrides.
    """
    start, parent = plan.start, plan.start and plan.start.parent
    if not (start and parent and parent.rule_set.scale and start.given.rules) or plan.spec.recalibrate:
        return plan
    if not declared(plan.spec.method).weighted or set(examples.labels) != set(parent.rule_set.labels):
        return plan
    kept = _usable_part(parent.rule_set, examples.given, columns)
    decisions, weights = predict(kept, columns, len(examples)), weights_of(kept)
    has_every_rule = len(kept.rules) == len(parent.rule_set.rules)  # or else these are not the start's answers
    if has_every_rule and (selected := _selection(parent, decisions, examples)):
        plan = replace(plan, spec=plan.spec.model_copy(update={"usual_answers": dict(parent.usual_answers)}))
        plan, found = _with_cutoff_of(parent, plan), [selected.warning("start", _KEPT)]
    else:
        # Only the rows that a rule counts for otherwise than for most say anything of its weight.
        telling = dict(zip(weights, (len(own) - np.bincount(own).max() for own in decisions.steps), strict=True))
        weights = {rule: weight for rule, weight in weights.items() if telling[rule] < _FEWEST_ROWS}
        fact = f"These rows are too few to judge {', '.join(weights)} by, so the start's weight stays."
        found = [DataWarning.of("untested_rule", fact)] if weights else []
    start = replace(start, given=replace(start.given, prior=weights))
    return replace(plan, start=start, warnings=[*plan.warnings, *found])


def _usable_part(rule_set: RuleSet, given: Given, columns: Columns) -> RuleSet:
    """Returns the rule set with only the given rules, as the table spells them, and the overrides that it can test."""
    spelled = {rule.id: rule.conditions for rule in given.rules}
    rules = [rule.model_copy(update={"conditions": spelled[rule.id]}) for rule in rule_set.rules if rule.id in spelled]
    at_hand = {
        spec.name for spec in rule_set.columns if spec.name in columns and columns[spec.name].spec.type == spec.type
    }
    overrides = [
        override
        for override in rule_set.overrides
        if all(at_hand.issuperset(rule_set.inputs_of(each.column)) for each in override.conditions)
    ]
    return rule_set.model_copy(update={"rules": tuple(rules), "overrides": tuple(overrides)})


def _selection(parent: Parent, decisions: Decisions, examples: Examples) -> Selection | None:
    """Returns the sign that these rows were selected by the start's answers, if there is one.

    Without the counts of the start's own training, only an answer that no row gets is taken for a sign.
    """
    shares = np.bincount(decisions.labels, examples.weights, 2)
    answers = dict(zip(parent.rule_set.labels, np.rint(shares * len(examples) / shares.sum()).tolist(), strict=True))
    if parent.usual_answers:
        return selection(parent.usual_answers, answers)
    return next((Selection(answer, 0.0, None) for answer, rows in answers.items() if not rows), None)


def _with_cutoff_of(parent: Parent, plan: Plan) -> Plan:
    """Returns the plan with the start's costs, where its cut-off would be solved again on rows unlike those to come."""
    spec, costs = plan.spec, parent.rule_set.costs or dict.fromkeys(parent.rule_set.labels, 1.0)
    if spec.params.get("costs") == "balanced" == parent.spec.params.get("costs"):
        spec = spec.model_copy(update={"params": spec.params | {"costs": dict(costs)}})
        return replace(plan, spec=spec, params=plan.params.model_copy(update={"costs": dict(costs)}))
    if spec.cutoff and spec.cutoff.is_solved and spec.cutoff == parent.spec.cutoff:
        spec = spec.model_copy(update={"cutoff": CutoffRequest(costs=dict(costs))})
        return replace(plan, spec=spec, policy=replace(plan.policy, decision=spec.decision))
    return plan
