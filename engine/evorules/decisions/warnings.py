"""Warnings that depend on a model's decision, and so are worked out again whenever that changes."""

import numpy as np

from evorules.evaluation.fairness import DISPARATE_IMPACT, disparate_impact_warnings
from evorules.evaluation.patterns import PatternTable
from evorules.evaluation.report import Evaluation
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.tables.labels import listed
from evorules.warnings import DataWarning

LEFT_OUT, NEVER_GIVEN = "figures_leave_out", "label_never_given"


def at_decision(
    warnings: list[DataWarning], rule_set: RuleSet, evaluation: Evaluation | None, patterns: PatternTable | None
) -> list[DataWarning]:
    """Returns a model's warnings, with those that depend on the decision as they are for this rule set."""
    kept = [warning for warning in warnings if warning.code not in (LEFT_OUT, NEVER_GIVEN, DISPARATE_IMPACT)]
    # No cut-off mends scores that say nothing.
    is_chance = rule_set.weighted and any(warning.code == "no_better_than_chance" for warning in kept)
    if patterns and not patterns.uncounted and not is_chance:
        kept += _never_given(rule_set, patterns)
    if evaluation:
        kept += disparate_impact_warnings(evaluation.fairness)
        kept += (DataWarning.of(LEFT_OUT, fact) for fact in evaluation.leaves_out)
    return kept


def _never_given(rule_set: RuleSet, patterns: PatternTable) -> list[DataWarning]:
    """Warns of labels that the stored rules give to no training row. The folds' rules, which are evaluated, may."""
    given = np.bincount(patterns.decisions(rule_set).labels, minlength=len(rule_set.labels))
    if not (never := [label for label, rows in zip(rule_set.labels, given, strict=True) if not rows]):
        return []
    fact = f"The stored rules give {listed(never)} to no training row"
    if rule_set.weighted:
        fact, remedy = f"{fact}, as another label is always likelier.", Remedy("To flag the likeliest rows", "cutoff")
    else:
        fact, remedy = f"{fact}, whatever the folds' rules did.", Remedy("To rank the rows", "method", "weighted")
    return [DataWarning.of(NEVER_GIVEN, fact, remedy, column=rule_set.target)]
