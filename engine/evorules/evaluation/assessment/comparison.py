"""Sets one rule set against another: the rules that differ, and the rows whose prediction changes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import numpy as np

from evorules.arrays import Codes, Indices
from evorules.evaluation.assessment.result import ChangedRow, Comparison, RuleChange, Transition
from evorules.evaluation.report import Performance
from evorules.rules.conditions import Membership
from evorules.rules.definition import Rule, thousandths
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text

MOST_LISTED_ROWS = 1000


def compare(
    rule_sets: tuple[RuleSet, RuleSet],
    predictions: tuple[Indices, Indices],
    y: Codes,
    labels: Sequence[str],
    row_numbers: Indices,
    their_figures: Performance | None,
) -> Comparison:
    """Each pair is the model's, then the other one's. `y` is negative where a row has no label."""
    ours, theirs = predictions
    changed = np.flatnonzero(ours != theirs)
    better, worse = (int(np.count_nonzero(side[changed] == y[changed])) for side in predictions)
    moves, counts = np.unique(theirs[changed] * len(labels) + ours[changed], return_counts=True)
    labelled = their_figures is not None
    return Comparison(
        evaluation=their_figures,
        rules=rule_changes(*rule_sets),
        other_changes=_other_changes(*rule_sets),
        changed=len(changed),
        better=better if labelled else None,
        worse=worse if labelled else None,
        p_value=_mcnemar(better, worse) if labelled else None,
        transitions=[
            Transition(against_prediction=labels[move // len(labels)], prediction=labels[move % len(labels)], rows=rows)
            for move, rows in sorted(zip(moves, counts, strict=True), key=lambda pair: -pair[1])
        ],
        rows=[
            ChangedRow(
                row=row_numbers[at],
                prediction=labels[ours[at]],
                against_prediction=labels[theirs[at]],
                actual=labels[y[at]] if y[at] >= 0 else None,
                outcome=_outcome(ours[at], theirs[at], y[at]),
            )
            for at in changed[:MOST_LISTED_ROWS]
        ],
    )


def rule_changes(rule_set: RuleSet, against: RuleSet) -> list[RuleChange]:
    """Rules are paired by what they say, since ids are only positions and change when a model is trained again."""
    ours, theirs = list(rule_set.rules), list(against.rules)
    _take_pairs(ours, theirs, _meaning)
    pairs = [
        *_take_pairs(ours, theirs, _test),
        *_take_pairs(ours, theirs, lambda rule: (rule.label, _columns(rule))),
        *_take_pairs(ours, theirs, lambda rule: rule.id, lambda one, other: bool(_columns(one) & _columns(other))),
    ]
    return [
        RuleChange(
            change="changed" if one and other else "added" if one else "removed",
            id=one.id if one else None,
            text=rule_text(one, rule_set) if one else None,
            against_id=other.id if other else None,
            against_text=rule_text(other, against) if other else None,
        )
        for one, other in (*pairs, *((rule, None) for rule in ours), *((None, rule) for rule in theirs))
    ]


def _take_pairs(
    ours: list[Rule],
    theirs: list[Rule],
    key: Callable[[Rule], Hashable],
    related: Callable[[Rule, Rule], bool] = lambda one, other: True,
) -> list[tuple[Rule, Rule]]:
    """Takes out of both lists the rules that pair off by `key`, those of one id first."""
    waiting: dict[Hashable, list[Rule]] = {}
    for rule in theirs:
        waiting.setdefault(key(rule), []).append(rule)
    pairs = []
    for same_id in (True, False):
        for rule in list(ours):
            candidates = waiting.get(key(rule), [])
            fitting = (other for other in candidates if (other.id == rule.id or not same_id) and related(rule, other))
            if other := next(fitting, None):
                pairs.append((rule, other))
                ours.remove(rule)
                theirs.remove(other)
                candidates.remove(other)
    return pairs


def _test(rule: Rule) -> Hashable:
    """The rule's conditions, whatever their order and that of their values."""
    return frozenset(
        condition.model_copy(update={"value": tuple(sorted(set(condition.value)))})
        if isinstance(condition, Membership)
        else condition
        for condition in rule.conditions
    )


def _meaning(rule: Rule) -> Hashable:
    return _test(rule), rule.label, thousandths(rule.weight or 0)


def _columns(rule: Rule) -> frozenset[str]:
    return frozenset(condition.column for condition in rule.conditions)


def _other_changes(rule_set: RuleSet, against: RuleSet) -> list[str]:
    fields = ("policy", "labels", "base", "costs", "default")
    changes = [field for field in fields if getattr(rule_set, field) != getattr(against, field)]
    specs = {spec.name: spec for spec in against.columns}
    if any(specs.get(spec.name, spec) != spec for spec in rule_set.columns):
        changes.append("columns")
    ours, theirs = ([_meaning(rule) for rule in side.rules] for side in (rule_set, against))
    shared = set(ours) & set(theirs)
    reordered = [rule for rule in ours if rule in shared] != [rule for rule in theirs if rule in shared]
    return [*changes, "order"] if reordered and rule_set.ordered else changes


def _outcome(ours: int, theirs: int, actual: int) -> Literal["better", "worse", "still_wrong", "unknown"]:
    if actual < 0:
        return "unknown"
    return "better" if ours == actual else "worse" if theirs == actual else "still_wrong"


def _mcnemar(better: int, worse: int) -> float:
    """The exact, two-sided test."""
    from scipy.special import bdtr  # the service imports this package for its checks, and does without SciPy

    return min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))
