"""What a start means for the metrics, and which locked rules the rows do not bear out."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from evorules.evaluation.patterns import PatternTable
from evorules.methods.examples import Examples
from evorules.methods.fitting import fit
from evorules.methods.method import Params
from evorules.methods.registry import DEFAULT_METHOD
from evorules.methods.weighted.logistic import LEAST_WEIGHT
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.training.starting import Start
from evorules.warnings import DataWarning


def evaluation_note(start: Start) -> str | None:
    """Returns what the evaluation must say about the start, or None where the warning `flattered` says all."""
    if not start.trained:
        return "Each test began with the given rules. If those were chosen by these rows, the figures flatter them."
    if not start.afresh:
        return None
    around = " around the locked rules" if start.given.locked else ""
    return f"These figures describe a fresh fit{around}, since the start's rules may have seen the test rows."


def optimism_warnings(start: Start) -> list[DataWarning]:
    """Warns that the metrics may be optimistic if the folds were given rules that had seen their test rows."""
    if not (start.trained and start.given.locked):
        return []
    fact = (
        "The figures may be flattered: the locked rules come from a trained model, which may have seen the test rows."
        " Measure the new model on rows that neither was trained on."
    )
    return [DataWarning.of("flattered", fact)]


def unsupported_warnings(fitted: RuleSet, examples: Examples, params: Params) -> list[DataWarning]:
    """Warns of each locked rule that adds nothing. `fitted` is as the method gave it, with its coverage."""
    locked = [rule for rule in fitted.rules if rule.id in examples.given.locked]
    if not locked:
        return []
    coverage, shares = fitted.coverage or {}, np.bincount(examples.y, minlength=len(examples.labels)) / len(examples)
    weights = _free_weights(fitted, examples, params) if fitted.weighted else {}
    warnings = []
    for rule in locked:
        matched, correct = coverage[rule.id].matched, coverage[rule.id].correct
        commoner = correct > matched * shares[examples.labels.index(rule.label)]
        adds = not fitted.weighted or weights[rule.id] > LEAST_WEIGHT
        if commoner and adds:
            continue
        why = "it adds nothing to the other rules" if commoner else f"{rule.label!r} is no commoner in its rows"
        least = ", with the least weight" if not adds else ", and only offsets other rules" if fitted.weighted else ""
        fact = f"The data does not support the locked rule {rule.id}: {why if matched else 'no row meets it'}."
        warnings.append(DataWarning.of("unsupported_rule", f"{fact} It stays{least}."))
    return warnings


def outvoted_warnings(rule_set: RuleSet, patterns: PatternTable, locked: Container[str]) -> list[DataWarning]:
    """Warns of each locked rule for the label of interest whose rows mostly do not get that label, at this cut-off."""
    positive, warnings = rule_set.label_of_interest, []
    if not any(rule.id in locked for rule in rule_set.rules):
        return []
    decisions, weights = patterns.decisions(rule_set), np.array(patterns.weights)
    flagged = decisions.labels == rule_set.labels.index(str(positive))
    for rule, matched in zip(rule_set.rules, decisions.matches, strict=True):
        if rule.id not in locked or rule.label != positive or not matched.any():
            continue
        if (share := float(np.average(flagged[matched], weights=weights[matched]))) < 0.5:
            fact = (
                f"The locked rule {rule.id} stays, but at this cut-off only {share:.0%} of its rows get {positive!r}."
            )
            remedy = Remedy("For all of them to get it", "overrides")
            warnings.append(DataWarning.of("locked_rule_outvoted", fact, remedy, share=share))
    return warnings


def _free_weights(fitted: RuleSet, examples: Examples, params: Params) -> dict[str, float]:
    """A checklist's one point may stand for a fair weight or for none, so its rules are fitted again without points."""
    if fitted.calibration:
        rules = tuple(rule.model_copy(update={"points": None}) for rule in fitted.rules)
        given = replace(examples.given, rules=rules, locked=frozenset(r.id for r in rules), features=fitted.features)
        free = params.model_copy(update={"max_points": None, "max_rules": len(rules), "max_size": None})
        fitted = fit(replace(examples, given=given), DEFAULT_METHOD, free, np.random.default_rng(0)).rule_set
    return {rule.id: (rule.weight or 0) for rule in fitted.rules}
