"""The tables of cut-offs, gains and bands: how many rows a decision flags, and how well."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.evaluation.measures import share
from evorules.evaluation.report import Cutoff, Gain
from evorules.evaluation.score_table import TIE, ScoreTable, threshold_of
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import Scale, probability_of

_RARE = 0.1
_TENTHS = tuple(tenth / 10 for tenth in range(1, 10))
_SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.15, 0.25, *_TENTHS)
_GAINS_SHARES = (0.01, 0.02, 0.05, *_TENTHS)
# Every cost of two digits within a wide range. The roundest come first, as the first of equals is chosen.
COSTS = [
    float(f"{digits}e{power}")
    for digits in sorted(range(10, 100), key=lambda digits: (digits != 10, digits % 10 > 0, digits % 5 > 0))
    for power in sorted(range(-7, 6), key=lambda power: abs(power + 1))
]


def decision_tables(rule_set: RuleSet, tested: ScoreTable, training: ScoreTable | None = None) -> dict[str, Any]:
    """Returns the cut-offs, the gains and the bands, as fields of a report.

    Give the stored rules' scores of the `training` rows if the `tested` rows were scored by the folds' rules.
    """
    if not tested.is_positive.any() or len(rule_set.labels) < 2:
        return {}
    thresholds, scale = thresholds_at(rule_set, COSTS), rule_set.scale
    return {
        "cutoffs": _cutoffs(rule_set, thresholds, tested, training),
        "gains": _gains(scale, thresholds, tested, training or tested) if scale else [],
        "bands": _bands(rule_set, scale, tested) if scale and rule_set.bands else [],
        "rare": bool(tested.weight @ tested.is_positive < _RARE * tested.weight.sum()),
    }


def thresholds_at(rule_set: RuleSet, costs: Sequence[float], *, exact: bool = False) -> Floats:
    """Returns, for each cost of missing `positive`, the log-odds above which a row is flagged."""
    return np.array([threshold_of(rule_set, {str(rule_set.label_of_interest): cost}, exact=exact) for cost in costs])


def band_thresholds(rule_set: RuleSet) -> Floats:
    """The log-odds above which each band but the first begins."""
    return np.array([start - TIE for start in (rule_set.scale.band_log_odds if rule_set.scale else ())])


def _cutoffs(rule_set: RuleSet, thresholds: Floats, tested: ScoreTable, training: ScoreTable | None) -> list[Cutoff]:
    """Returns the rows of the table of cut-offs, with the one that flags fewest first."""
    own = training or tested
    weight, hits = tested.above(thresholds, tested.ruled(rule_set))
    hits[tested.straddles(thresholds)] = 0  # which rules a candidate out
    flagged, stored = weight / tested.weight.sum(), own.above(thresholds, own.ruled(rule_set))[0] / own.weight.sum()
    equal_costs = [0] if hits[0] and stored[0] else []  # which is what the rules do unless told otherwise
    return [
        cutoff_at(rule_set, COSTS[at], tested, stored[at] if training else None)
        for at in sorted(_spread(_SHARES, flagged, stored, hits, equal_costs), key=COSTS.__getitem__)
    ]


def cutoff_at(rule_set: RuleSet, cost: float, tested: ScoreTable, in_training: float | None) -> Cutoff:
    thresholds, scale = thresholds_at(rule_set, [cost]), rule_set.scale
    weight, hits = tested.above(thresholds, tested.ruled(rule_set))[:, 0]
    flagged, recall = weight / tested.weight.sum(), min(hits / (tested.weight @ tested.is_positive), 1)
    return Cutoff(
        costs={label: cost if label == rule_set.label_of_interest else 1.0 for label in rule_set.labels},
        probability=1 / (1 + cost) if scale else None,
        score=_score_above(scale, thresholds[0]) if scale else None,
        flagged=flagged,
        precision=share(hits, weight) or 0,
        recall=recall,
        lift=share(recall, flagged) or 0,
        net_benefit=(hits - (weight - hits) / cost) / tested.weight.sum(),
        flagged_in_training=in_training,
    )


def _spread(shares: Sequence[float], flagged: Floats, stored: Floats, hits: Floats, chosen: list[int]) -> list[int]:
    """Returns `chosen`, and for each share the candidate that flags the most within it, or else the fewest.

    A few rules give few distinct scores, and a large block of rows with one score is flagged whole or not at all.
    The folds each score that block a little differently, so a cost inside their spread would promise a share that
    the stored rules cannot give. So there is one candidate for each step of the stored rules: the cost at which the
    folds come nearest to flagging the same share. One that catches nothing is none.
    """
    best_first = np.argsort(np.abs(flagged - stored), kind="stable")
    best_first = best_first[hits[best_first] > 0]
    steps = best_first[np.unique(stored[best_first], return_index=True)[1]]
    steps = steps[(stored[steps] > 0) & (stored[steps] < 1 - TIE)]
    smaller_side = np.minimum(stored[steps], 1 - stored[steps])
    steps = steps[np.abs(flagged[steps] - stored[steps]) <= np.clip(smaller_side / 3, 0.002, 0.05)]
    for wanted in sorted(shares) if len(steps) else ():
        within = steps[stored[steps] <= wanted]
        at = int(within[-1] if len(within) else steps[0])
        if not any(np.isclose(side[at], side[chosen], rtol=0.08, atol=0).any() for side in (flagged, stored)):
            chosen = [*chosen, at]
    return chosen


def _gains(scale: Scale, thresholds: Floats, tested: ScoreTable, stored: ScoreTable) -> list[Gain]:
    """Returns the rows of the table of gains. They go by the score alone, which overrides do not move."""
    weight, hits = tested.above(thresholds)
    hits[tested.straddles(thresholds)] = 0
    shares = weight / tested.weight.sum(), stored.above(thresholds)[0] / stored.weight.sum()
    edges = np.sort(thresholds[_spread(_GAINS_SHARES, *shares, hits, [])])
    return _ranges(scale, edges, np.searchsorted(edges, tested.middle), tested, [None] * (len(edges) + 1))


def _bands(rule_set: RuleSet, scale: Scale, tested: ScoreTable) -> list[Gain]:
    names, edges = [band.name for band in rule_set.bands], band_thresholds(rule_set)
    reach = np.array([*(names.index(str(rule_set.band_of(each))) for each in rule_set.overrides), 0])[tested.override]
    own, lowered = np.searchsorted(edges, tested.middle), tested.ruled(rule_set) == 0
    return _ranges(scale, edges, np.where(lowered, np.minimum(own, reach), np.maximum(own, reach)), tested, names)


def _ranges(scale: Scale, edges: Floats, places: Indices, table: ScoreTable, names: Sequence[str | None]) -> list[Gain]:
    """The likeliest first. `places` has each cell's range, counted from below the first of the rising `edges`."""
    rows, weight, hits = (
        np.bincount(places, part, len(names)) for part in (table.rows, table.weight, table.weight * table.is_positive)
    )
    probabilities = [0.0, *(float(f"{probability_of(edge):.5g}") for edge in edges), 1.0]
    scores, found = [None, *(_score_above(scale, edge) for edge in edges), None], []
    for at in reversed(range(len(names))):
        beyond = scores[at + 1]
        ends = [scores[at], None if beyond is None else beyond - scale.sign][:: scale.sign]
        found.append(
            Gain(
                band=names[at],
                probability_from=probabilities[at],
                probability_to=probabilities[at + 1],
                score_from=ends[0],
                score_to=ends[1],
                rows=rows[at],
                share=weight[at] / weight.sum(),
                rate=share(hits[at], weight[at]),
                lift=share(hits[at] / hits.sum(), weight[at] / weight.sum()),
                flagged=min(weight[at:].sum() / weight.sum(), 1),
                recall=min(hits[at:].sum() / hits.sum(), 1),
            )
        )
    return found


def _score_above(scale: Scale, threshold: float) -> int | None:
    """The points that come first on the side of `positive`."""
    return scale.sign * (int(np.floor((threshold - scale.intercept) * scale.units)) + 1) if scale.has_points else None
