"""Which of two models is better, by what their errors cost and by how well they rank. Both are paired by row."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from evorules.arrays import Codes, Floats, Indices
from evorules.evaluation.estimates import Estimate, ReportPart
from evorules.evaluation.influence import effective_count, variance_by_unit
from evorules.evaluation.intervals import Z, student
from evorules.evaluation.measures import Measures
from evorules.rules.rule_set import RuleSet

Verdict = Literal["better", "worse", "mixed", "unclear"]
Whose = Literal["both", "model", "against", "equal", "balanced"]

_OPENINGS: dict[Verdict, str] = {
    "better": "{Subject} is better.",
    "worse": "{Subject} is worse.",
    "mixed": "Neither model is better in every way.",
    "unclear": "These rows do not show that either model is better.",
}
_COSTS: dict[Whose, str] = {
    "both": "At the costs of both models",
    "model": "At {subject}'s costs",
    "against": "At the other model's costs",
    "equal": "With all errors counted alike",
    "balanced": "With an error on a rare label counted higher",
}


class Units(NamedTuple):
    """What was sampled independently: groups of rows, or else the `repeats` like rows that each row stands for."""

    groups: Indices
    repeats: Indices | None = None

    @classmethod
    def counted(cls, repeats: Indices) -> Self:
        return cls(np.arange(len(repeats)), repeats)

    @property
    def rows(self) -> int:
        return len(self.groups) if self.repeats is None else int(self.repeats.sum())

    @property
    def effective(self) -> float:
        """How many independent rows say as much."""
        return effective_count(np.bincount(self.groups)) if self.repeats is None else self.rows

    def variance(self, pulls: Floats) -> float:
        """Returns the variance of a metric. `pulls` are what each row adds to its error."""
        if self.repeats is None:
            return variance_by_unit([pulls], [self.groups])
        return float((pulls**2 / self.repeats).sum() * self.rows / max(self.rows - 1, 1))


class CostComparison(ReportPart):
    """The mean cost of a row's error. Where neither model has costs, they are `equal`, and then `balanced`: each
    label's is in inverse proportion to its rows, so that never giving a rare label wins nothing."""

    whose: Whose
    costs: dict[str, float] = Field(description="Of an error on a row of each label.")
    cost: float
    against_cost: float
    difference: Estimate = Field(description="Below 0, the model is the cheaper.")


def cost_comparisons(
    rule_sets: Sequence[RuleSet],
    predictions: Sequence[Indices],
    y: Codes,
    labels: Sequence[str],
    units: Units,
    weights: Floats | None = None,
) -> list[CostComparison]:
    """Compares what two models' errors cost on labelled rows. Each pair has the model's part, then the other's."""
    ours, theirs = (np.array([each.decision_costs.get(label, 1.0) for label in labels]) for each in rule_sets)
    stated: dict[Whose, Floats] = {"model": ours, "against": theirs}
    stated = {whose: costs for whose, costs in stated.items() if np.ptp(costs)}
    if len(stated) == 2 and np.allclose(ours / ours[0], theirs / theirs[0]):
        stated = {"both": ours}
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    shares_of_one = shares if units.repeats is None else shares / units.repeats
    if not stated:
        rows = np.bincount(y, shares * len(y), len(labels))
        stated = {
            "equal": np.ones(len(labels)),
            "balanced": len(y) / np.count_nonzero(rows) / rows.clip(1e-300) * (rows > 0),
        }
    found = []
    for whose, costs in stated.items():
        cost, against_cost = (costs[y] * (predicted != y) for predicted in predictions)
        gaps = cost - against_cost
        gap = float(np.average(gaps, weights=weights))
        # One more row of the dearest kind might have gone either way, which few changed rows would not show.
        unseen = (costs[y] * shares_of_one).max() ** 2 if gaps.any() else 0.0
        found.append(
            CostComparison(
                whose=whose,
                costs=dict(zip(labels, costs.tolist(), strict=True)),
                cost=(cost * shares).sum(),
                against_cost=(against_cost * shares).sum(),
                difference=_difference(gap, (gaps - gap) * shares, units, unseen),
            )
        )
    return found


def auc_difference(ours: Measures, theirs: Measures, units: Units) -> Estimate | None:
    """DeLong's, from one set of rows. None unless both have an AUC over the same labels."""
    one, other = (side.influence.pulls("auc") for side in (ours, theirs))
    if one is None or other is None or (np.isnan(ours.values["auc"]) != np.isnan(theirs.values["auc"])).any():
        return None
    gain = round(float(np.nanmean(ours.values["auc"] - theirs.values["auc"])), 12)
    # A few rows of a label can all fall one way by chance, and then show no spread at all.
    rarest = ours.rows[ours.rows > 0].min() * units.effective / units.rows
    return _difference(gain, one - other, units, unseen=gain**2 / max(rarest, 1))


def verdict(costs: Sequence[CostComparison], auc: Estimate | None, subject: str = "this model") -> tuple[Verdict, str]:
    """Returns the verdict and its words. A model is better when some interval says so, and none says the opposite."""
    gains = [-_sign(each.difference) for each in costs] + ([_sign(auc)] if auc else [])
    found: Verdict = ("mixed" if -1 in gains else "better") if 1 in gains else "worse" if -1 in gains else "unclear"
    sentences = [_OPENINGS[found], *map(_cost_text, costs)]
    if auc and auc.low == auc.high == 0:
        sentences.append("Both have the same AUC.")
    elif auc:
        doubt = "" if _sign(auc) else ", which chance could explain"
        sentences.append(f"Its AUC differs by {auc.value:+.3f} ({auc.low:+.3f} to {auc.high:+.3f}){doubt}.")
    return found, " ".join(sentences).format(subject=subject, Subject=subject.capitalize())


def _difference(value: float, pulls: Floats, units: Units, unseen: float = 0.0) -> Estimate:
    variance = (units.variance(pulls) + unseen) * student(units.effective)
    reach = round(Z * math.sqrt(variance), 12)
    return Estimate(value=value, low=value - reach, high=value + reach)


def _sign(difference: Estimate) -> int:
    return (difference.low > 0) - (difference.high < 0)


def _cost_text(compared: CostComparison) -> str:
    ours, theirs = (f"{100 * cost:,.{1 if cost >= 0.01 else 3}f}" for cost in (compared.cost, compared.against_cost))
    doubt = "" if _sign(compared.difference) or ours == theirs else ", which chance could explain"
    return f"{_COSTS[compared.whose]}, its errors cost {ours} in 100 rows and the other's {theirs}{doubt}."
