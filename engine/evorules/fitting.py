"""One fit: labelled rows in, a rule set out. The service and the estimator both come here."""

from dataclasses import dataclass

import numpy as np

from evorules.methods.binning import bin_table
from evorules.methods.features import with_gaps_filled
from evorules.methods.method import Params
from evorules.methods.registry import load_method
from evorules.progress import Progress, Step, silent
from evorules.rules.definition import Coverage
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import predict
from evorules.scoring.typical import with_typical_values
from evorules.tables.examples import Examples


@dataclass(frozen=True)
class Fit:
    """`rule_set.coverage` has the training counts. `history` has each step's `generation` and figures."""

    rule_set: RuleSet
    history: list[dict[str, float]]


def fit(
    examples: Examples,
    method: str,
    params: Params,
    rng: np.random.Generator,
    progress: Progress = silent,
    threads: int = 1,
) -> Fit:
    """Bins are learned here too, so a fold's test rows shape nothing. Labels without rows are left out.

    `threads` share the binning of the columns. Their number does not change the result.
    """
    learner = load_method(method)
    if examples.weights is not None and not examples.weights.all():
        examples = examples.take(np.flatnonzero(examples.weights))
    table = bin_table(with_gaps_filled(examples), learner.binning(params), threads)
    history: list[dict[str, float]] = []

    def record(step: Step) -> None:
        if step.figures:
            history.append({"generation": step.generation, **step.figures})
        progress(step)

    rule_set = learner.learn(table, params, rng, record)
    rule_set = with_typical_values(rule_set, examples.by_name, examples.weights, _unfilled(rule_set, params))
    return Fit(rule_set.with_coverage(_coverage(rule_set, examples)), history)


def _unfilled(rule_set: RuleSet, params: Params) -> set[str]:
    """The ratios whose divisor must keep a direction. Below 0 it makes them missing, and a fill would break that."""
    monotone = getattr(params, "monotone", None) or ()
    return {feature.name for feature in rule_set.features if feature.op == "ratio" and feature.of[1] in monotone}


def _coverage(rule_set: RuleSet, examples: Examples) -> dict[str, Coverage]:
    """In a `first_match` list a rule is counted on the rows that it decides, as those are all it speaks for."""
    coverage, decisions = {}, predict(rule_set, examples.by_name, len(examples))
    for rule, matched in zip(rule_set.rules, decisions.counted, strict=True):
        correct = matched & (examples.y == examples.labels.index(rule.label))
        coverage[rule.id] = Coverage(matched=np.count_nonzero(matched), correct=np.count_nonzero(correct))
    return coverage
