"""Sets one rule set against another: the rules that differ, and the rows whose prediction changes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from evorules.arrays import Codes, Indices
from evorules.assessment.result import ChangedRow, Comparison, Transition
from evorules.evaluation.changes import other_changes, rule_changes
from evorules.evaluation.report import Performance
from evorules.rules.rule_set import RuleSet

MOST_LISTED_ROWS = 1000


def compare(
    rule_sets: tuple[RuleSet, RuleSet],
    predictions: tuple[Indices, Indices],
    y: Codes,
    labels: Sequence[str],
    row_numbers: Indices,
    their_figures: Performance | None,
) -> Comparison:
    """Compares two models on the same rows. Each pair has the model's part and then the other one's.

    `y` is negative where a row has no label.
    """
    ours, theirs = predictions
    changed = np.flatnonzero(ours != theirs)
    better, worse = (int(np.count_nonzero(side[changed] == y[changed])) for side in predictions)
    moves, counts = np.unique(theirs[changed] * len(labels) + ours[changed], return_counts=True)
    labelled = their_figures is not None
    return Comparison(
        evaluation=their_figures,
        rules=rule_changes(*rule_sets),
        other_changes=other_changes(*rule_sets),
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


def _outcome(ours: int, theirs: int, actual: int) -> Literal["better", "worse", "still_wrong", "unknown"]:
    if actual < 0:
        return "unknown"
    return "better" if ours == actual else "worse" if theirs == actual else "still_wrong"


def _mcnemar(better: int, worse: int) -> float:
    """The exact, two-sided test."""
    from scipy.special import bdtr  # the service imports this package for its checks, and does without SciPy

    return min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5)))
