"""From a cut-off, however it is asked for, to the `costs` that give it."""

import math
from dataclasses import dataclass

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.decisions.request import CutoffRequest
from evorules.errors import InputError
from evorules.evaluation.evidence import Evidence
from evorules.evaluation.score_table import NEVER, TIE, ScoreTable, threshold_of
from evorules.evaluation.tradeoffs import band_thresholds
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import odds_of

_SLACK = 1e-12  # for sums of weights
_NEAR = 0.05  # shares of the rows that differ by less than this part of one are the same
_BEYOND = 2.0  # how far, in log-odds, the gaps above the highest score and below the lowest reach


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Each place between two scores at which the rows can be cut, from the one that flags fewest."""

    below: Floats
    above: Floats
    flagged: Floats
    precision: Floats
    recall: Floats


def solve(
    cutoff: CutoffRequest, rule_set: RuleSet, evidence: Evidence | None, before: dict[str, float] | None = None
) -> dict[str, float]:
    """Returns the costs by label that put the cut-off where it is asked for.

    `rule_set` has a scale, and its bands and overrides. The costs of `before` are kept if they will do. Raises
    InputError, with the nearest cut-off that can be met.
    """
    if cutoff.costs is not None:
        return cutoff.costs
    if cutoff.probability is not None:
        return {str(rule_set.label_of_interest): float(f"{1 / cutoff.probability - 1:.12g}")}
    training = evidence.in_training(rule_set) if evidence else None
    table = evidence.tested(rule_set) if evidence and cutoff.needs_held_out_rows else training
    if evidence is None or table is None or training is None:
        rows = "held-out rows" if cutoff.needs_held_out_rows else "the scores of the training rows"
        fact = f"A {cutoff.kind} is solved on {rows}, and this model has none. Give a probability or costs."
        raise InputError(fact, field=f"cutoff.{cutoff.kind}")
    gaps = _gaps(table, rule_set)
    if cutoff.share is not None:
        at = _within_share(gaps, cutoff.share)
    else:
        # The folds' rules may reach odds that the stored ones never give.
        stored = training.above(gaps.above - TIE, training.ruled(rule_set))[0] > 0
        at = _meeting(gaps, cutoff.kind, getattr(cutoff, cutoff.kind), np.flatnonzero(stored & (gaps.recall > 0)))
        at = _as_stored(gaps, at, cutoff, rule_set, evidence, training)
    highest = gaps.above[at] if cutoff.share is not None else _highest_within(training, gaps.below[at], gaps.above[at])
    return _costs_between(rule_set, before, gaps.below[at], highest)


def _gaps(table: ScoreTable, rule_set: RuleSet) -> _Gaps:
    ruled = table.ruled(rule_set)
    free = (ruled < 0) & (np.abs(table.low) < NEVER)
    order = np.argsort(-table.high[free], kind="stable")
    tops, lows = table.high[free][order], np.minimum.accumulate(table.low[free][order])
    start, end = (tops[0], lows[-1]) if len(tops) else (0.0, 0.0)
    below, above = np.append(tops, end - _BEYOND), np.append(start + _BEYOND, lows)
    below, above = below[above - below > 4 * TIE], above[above - below > 4 * TIE]
    weight, hits = table.above((below + above) / 2, ruled)
    positives = max(table.weight @ table.is_positive, _SLACK)
    return _Gaps(below, above, weight / table.weight.sum(), hits / weight.clip(_SLACK), hits / positives)


def _within_share(gaps: _Gaps, share: float) -> int:
    possible = np.flatnonzero(gaps.flagged > 0)
    if len(within := possible[gaps.flagged[possible] <= share + _SLACK]):
        return int(within[-1])
    if not len(possible):
        raise InputError("The overrides decide every training row, and flag none.", field="cutoff.share")
    cause = "the overrides flag that many" if gaps.flagged[0] else "rows with the same score are flagged together"
    fact = f"The least share that this model can flag is {_rounded(gaps.flagged[possible[0]], up=True)}, as {cause}."
    raise InputError(f"{fact} Ask for that or more.", field="cutoff.share")


def _meeting(gaps: _Gaps, kind: str, wanted: float, possible: Indices) -> int:
    """Picks the cut that catches most among those that meet a precision, or the first that meets a recall."""
    reached = getattr(gaps, kind)[possible]
    if len(meeting := possible[reached >= wanted - _SLACK]):
        return int(meeting[gaps.recall[meeting].argmax() if kind == "precision" else 0])
    best = _rounded(reached.max(initial=0.0), up=False)
    fact = f"The highest {kind} that this model reaches on held-out rows is {best}. Ask for that or less."
    raise InputError(fact, field=f"cutoff.{kind}")


def _as_stored(
    gaps: _Gaps, at: int, cutoff: CutoffRequest, rule_set: RuleSet, evidence: Evidence, training: ScoreTable
) -> int:
    """Returns `at`, or the nearest gap that keeps the promise if the stored rules flag another share than folds do.

    They flag a block of rows with one score whole or not at all, while each fold scores it a little differently.
    """
    if not evidence.folds_training:
        return at
    of_folds, thresholds = evidence.under(rule_set, evidence.folds_training), (gaps.below + gaps.above) / 2
    by_folds, stored = (
        own.above(thresholds, own.ruled(rule_set))[0] / own.weight.sum() for own in (of_folds, training)
    )
    excess = stored / max(by_folds[at], _SLACK) - 1
    meets = getattr(gaps, cutoff.kind) >= getattr(cutoff, cutoff.kind) - _SLACK
    safe = np.flatnonzero(meets & (stored > 0) & (excess > -_NEAR if cutoff.kind == "recall" else excess < _NEAR))
    if abs(excess[at]) < _NEAR or not len(safe):
        return at
    step = safe[stored[safe] == stored[safe[np.abs(excess[safe]).argmin()]]]
    return int(step[np.abs(by_folds[step] - stored[step]).argmin()])


def _rounded(share: float, *, up: bool) -> str:
    """Rounds a limit to three digits, towards the side on which asking for it succeeds."""
    unit = 10 ** (math.floor(math.log10(share)) - 2) if share else 1
    nearest = (math.ceil(share / unit - 1e-10) if up else math.floor(share / unit + 1e-10)) * unit
    return f"{np.format_float_positional(float(f'{nearest:.3g}'), trim='-')} ({100 * nearest:.3g}%)"


def _highest_within(training: ScoreTable, below: float, above: float) -> float:
    """Returns the gap's upper end, lowered if need be so that a cut-off leaves the stored rules something to flag."""
    return min(above, top) if (top := float(training.high.max())) > below + 4 * TIE else above


def _costs_between(rule_set: RuleSet, before: dict[str, float] | None, below: float, above: float) -> dict[str, float]:
    """A band's start if one is in the gap, or else the costs of `before` if they will do.

    Failing those, a round cost near the middle, where a new score is least likely to lie.
    """
    positive, middle = str(rule_set.label_of_interest), (below + above) / 2
    if starts := [threshold + TIE for threshold in band_thresholds(rule_set).tolist() if below < threshold < above]:
        return {positive: float(f"{math.exp(-starts[-1]):.12g}")}
    if before and below < threshold_of(rule_set, before) < above:
        return before
    if rule_set.calibration is None:  # its thresholds are whole thousandths, just to one side of a score
        middle = (math.floor if threshold_of(rule_set, {}) > 0 else math.ceil)(round(middle * 1000, 6)) / 1000
    for digits in range(1, 13):
        costs = {positive: float(f"{odds_of(-middle):.{digits}g}")}
        threshold = threshold_of(rule_set, costs)
        if below < threshold < above and abs(threshold - middle) <= (above - below) / 4:
            break
    return costs
