"""Runs one method once: labelled rows in, a rule set out."""

from dataclasses import dataclass

import numpy as np

from evorules.methods.binning import bin_table
from evorules.methods.examples import Examples
from evorules.methods.features import with_gaps_filled
from evorules.methods.method import Front, Params
from evorules.methods.registry import load_method
from evorules.progress import Progress, Step, silent
from evorules.rules.rule_set import RuleSet
from evorules.scoring.typical import with_typical_values


@dataclass(frozen=True)
class Fit:
    """The rules with their fills and means, and each step's `generation` and fitness in `history`."""

    rule_set: RuleSet
    history: list[dict[str, float]]
    front: Front | None = None
    """The rule sets that it was chosen from, without fills and means, if the method has them."""


def fit(
    examples: Examples,
    method: str,
    params: Params,
    rng: np.random.Generator,
    progress: Progress = silent,
    threads: int = 1,
) -> Fit:
    """Learns a rule set from the examples by the named method.

    Bins are learned here too, so a fold's test rows shape nothing. Labels without rows are left out. `threads` share
    the binning of the columns. Their number does not change the result.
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

    learned = learner.learn(table, params, rng, record)
    front, rule_set = (learned, learned.rule_sets[learned.chosen]) if isinstance(learned, Front) else (None, learned)
    return Fit(with_fills(rule_set, examples, params), history, front)


def with_fills(rule_set: RuleSet, examples: Examples, params: Params) -> RuleSet:
    """Returns a learned rule set with the fills, ranges and means of the rows that it was learned from."""
    return with_typical_values(rule_set, examples.by_name, examples.weights, _unfilled(rule_set, params))


def _unfilled(rule_set: RuleSet, params: Params) -> set[str]:
    """The ratios whose divisor must keep a direction. Below 0 it makes them missing, and a fill would break that."""
    monotone = params.constraints.monotone
    return {feature.name for feature in rule_set.features if feature.op == "ratio" and feature.of[1] in monotone}
