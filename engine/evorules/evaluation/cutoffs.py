"""The table of cut-offs: which `costs` flag how many rows, and how well."""

import math

import numpy as np

from evorules.arrays import Flags, Floats, Indices
from evorules.evaluation.report import Cutoff
from evorules.rules.definition import thousandths
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions

_SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# Every cost of two digits within a wide range. The roundest come first, as the first of equals is chosen.
_COSTS = [
    float(f"{digits}e{power}")
    for digits in sorted(range(10, 100), key=lambda digits: (digits != 10, digits % 10 > 0, digits % 5 > 0))
    for power in sorted(range(-7, 6), key=lambda power: abs(power + 1))
]
_POINTS = np.array([thousandths(math.log(cost)) for cost in _COSTS])
_NEVER = 10**12


def margins(rule_set: RuleSet, decisions: Decisions, positive: str) -> Indices:
    """A row is given `positive` exactly when its margin plus the logarithm of that label's cost is above 0.

    Both are in thousandths, and the other labels cost 1. Winning a tie is worth one thousandth.
    """
    if positive not in rule_set.labels:
        return np.full(len(decisions.labels), -_NEVER)
    at = rule_set.labels.index(positive)
    points = np.rint(decisions.scores * 1000).astype(np.int64)
    earlier = points[:, :at].max(axis=1, initial=-_NEVER)
    later = points[:, at + 1 :].max(axis=1, initial=-_NEVER)
    found: Indices = points[:, at] - np.maximum(earlier, later - 1)
    return found


def flagged_weights(row_margins: Indices, wanted: Flags, weights: Floats | None) -> Floats:
    """The weight of all rows and of the wanted ones that each candidate cost flags, and last their totals.

    The tables of several folds add up.
    """
    weights = np.ones(len(wanted)) if weights is None else weights
    levels, level = np.unique(-row_margins, return_inverse=True)
    reached = np.append(np.searchsorted(levels, _POINTS), len(levels))
    return np.array(
        [np.append(0.0, np.bincount(level, part).cumsum())[reached] for part in (weights, weights * wanted)]
    )


def cutoffs(held_out: Floats, training: Floats, labels: tuple[str, ...], positive: str) -> list[Cutoff]:
    """From the `flagged_weights` of the folds and of the stored rules. Fewest flagged first.

    A few rules give few distinct scores, and a large block of rows with one score is flagged whole or not at all.
    The folds each score that block a little differently, so a cost inside their spread would promise a share that
    the stored rules cannot give. So there is one candidate for each step of the stored rules: the cost at which the
    folds come nearest to flagging the same share. Labels play no part in the choice.
    """
    flagged, stored = held_out[0, :-1] / held_out[0, -1], training[0, :-1] / training[0, -1]
    best_first = np.argsort(np.abs(flagged - stored), kind="stable")
    steps = best_first[np.unique(stored[best_first], return_index=True)[1]]
    steps = steps[(flagged[steps] > 0) & (stored[steps] > 0) & (stored[steps] < 1)]
    smaller_side = np.minimum(stored[steps], 1 - stored[steps])
    steps = steps[np.abs(flagged[steps] - stored[steps]) <= np.clip(smaller_side / 3, 0.002, 0.05)]
    if not held_out[1, -1]:
        return []
    chosen = [0] if flagged[0] else []  # equal costs, which is what the rules do unless told otherwise
    for wanted in _SHARES if len(steps) else ():
        at = steps[np.abs(np.log(stored[steps] / wanted)).argmin()]
        if not any(np.isclose(side[at], side[chosen], rtol=0.08, atol=0).any() for side in (flagged, stored)):
            chosen.append(at)
    base_rate = held_out[1, -1] / held_out[0, -1]
    return [
        Cutoff(
            costs={label: _COSTS[at] if label == positive else 1.0 for label in labels},
            probability=1 / (1 + _COSTS[at]) if len(labels) == 2 else None,
            flagged=flagged[at],
            precision=held_out[1, at] / held_out[0, at],
            recall=held_out[1, at] / held_out[1, -1],
            lift=held_out[1, at] / held_out[0, at] / base_rate,
            flagged_in_training=stored[at],
        )
        for at in sorted(chosen, key=lambda at: _COSTS[at])
    ]
