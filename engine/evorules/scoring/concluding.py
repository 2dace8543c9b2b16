"""Takes one record from its totals to its answer. Only the standard library is used: the Python export embeds this."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Policy(NamedTuple):
    """What follows from the labels' totals. Labels and bands are positions, and the first of tied labels wins."""

    labels: tuple[str, ...]
    costs: tuple[float, ...]
    """Added to the totals for the decision alone."""
    per_score: float
    offsets: tuple[float, ...]
    """A label's score is its total over `per_score`, plus this."""
    calibrated: bool
    default: int | None
    """The label where no rule matches, unless the totals decide there too."""
    positive: int | None
    score_unit: int | None
    """With one score: it is the lead of `positive` over the other label, divided by this, which may be -1."""
    bands: tuple[str, ...]
    band_leads: tuple[int, ...]
    """The least lead of each band but the first."""


def conclude(
    policy: Policy,
    totals: Sequence[int],
    rules: list[str],
    overrides: Sequence[tuple[int, int]],
    exp: Callable[[float], float] = math.exp,
) -> tuple[int, int, dict[str, Any]]:
    """Returns the label, the band, and the prediction without its factors.

    `rules` are the ids of those that match, and `overrides` the label and the band of each that does.
    """
    labels, costs, per_score, offsets, calibrated, default, positive, unit, bands, band_leads = policy
    standing = [total + cost for total, cost in zip(totals, costs, strict=True)]
    best, band, score = max(standing), 0, None
    label = standing.index(best) if rules or default is None else default
    decided_by = "default" if not rules else "tie" if standing.count(best) > 1 else "rules"
    if unit and positive is not None:
        lead = totals[positive] - totals[1 - positive]
        band, score = bisect_right(band_leads, lead), lead * unit if abs(unit) == 1 else lead / unit
    if overrides:
        first = overrides[0][0]
        further = max if first == positive else min
        reach = further(reach for each, reach in overrides if each == first)
        if first != label or further(band, reach) == reach:
            decided_by = "override"
        label, band = first, further(band, reach)
    scores, probabilities = [total / per_score + offset for total, offset in zip(totals, offsets, strict=True)], None
    if calibrated:
        highest, whole = max(scores), 0.0
        odds = [float(exp(each - highest)) for each in scores]
        for each in odds:  # `sum` rounds otherwise from Python 3.12 on
            whole += each
        probabilities = {name: each / whole for name, each in zip(labels, odds, strict=True)}
    prediction = {
        "label": labels[label],
        "score": score,
        "band": bands[band] if bands else None,
        "scores": {name: round(each * 1e9) / 1e9 for name, each in zip(labels, scores, strict=True)},
        "probabilities": probabilities,
        "rules": rules,
        "factors": [],
        "reasons": [],
        "decided_by": decided_by,
    }
    return label, band, prediction
