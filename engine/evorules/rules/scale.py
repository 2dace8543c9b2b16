"""Two labels with weights are one scale."""

import math
from dataclasses import dataclass, replace

from evorules.rules.definition import Band, Definition, Rule, thousandths

# What is this near to a whole number of units is one, so that a score's own probability selects that score.
_NEAR = 1e-6
_MOST_LISTED_TOTALS = 200
# Costs are rounded to thousandths of the log-odds, so a cut-off this near to a band's start is meant to be there.
_SAME_CUT = 0.0011


@dataclass(frozen=True)
class Scale:
    """A record's *lead* is the whole number of units by which `positive` is ahead of the other label.

    A unit is a point, or else a thousandth of the log-odds. Labels are positions.
    """

    positive: int
    has_points: bool
    sign: int
    """1 where the score rises towards `positive`, and -1 on a lender's scale."""
    start: int
    """The lead where no rule matches."""
    intercept: float
    units: float
    """How many of them raise the log-odds by 1."""
    cost_log_odds: float
    """What the cut-off adds to the log-odds, for the decision alone."""
    band_log_odds: tuple[float, ...] = ()
    """The log-odds at which each band but the first starts."""
    cut_at_band: bool = False
    """Whether the cut-off is where a band starts, so that the label changes at just the same score."""

    def score(self, lead: int) -> float:
        return self.sign * lead if self.has_points else lead / 1000

    def log_odds(self, lead: float) -> float:
        return self.intercept + lead / self.units

    def probability(self, lead: float) -> float:
        return probability_of(self.log_odds(lead))

    def least_lead(self, log_odds: float) -> int:
        """The least lead that gives these log-odds or more."""
        return math.ceil((log_odds - self.intercept) * self.units - _NEAR)

    @property
    def band_leads(self) -> tuple[int, ...]:
        """The least lead of each band but the first."""
        return tuple(map(self.least_lead, self.band_log_odds))

    @property
    def cut_inside(self) -> int | None:
        """0 if the cut-off is strictly inside the first band, -1 if it is inside the last, and otherwise None."""
        if self.band_log_odds and -self.cost_log_odds < self.band_log_odds[0] - _SAME_CUT:
            return 0
        return -1 if self.band_log_odds and -self.cost_log_odds > self.band_log_odds[-1] + _SAME_CUT else None

    @property
    def cut(self) -> float:
        """Above this lead the label is `positive`. It is whole only where that lead is a tie."""
        if self.cut_at_band:
            return self.least_lead(-self.cost_log_odds) - 0.5
        even = (-self.cost_log_odds - self.intercept) * self.units
        return round(even) if abs(even - round(even)) < _NEAR else math.floor(even) + 0.5

    @property
    def least_flagged(self) -> int:
        """The least lead that gives `positive`. The first label wins a tie."""
        return math.floor(self.cut) + 1 if self.positive else math.ceil(self.cut)


def odds_of(log_odds: float) -> float:
    """Returns the odds, kept finite and above 0 however far out the log-odds are."""
    return math.exp(max(min(log_odds, 700), -700))


def probability_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(min(-log_odds, 700)))


def scale_of(rule_set: Definition) -> Scale | None:
    """Returns the scale of a rule set with weights and two labels, or else None.

    With bands and no costs, the cut-off is the last band's start.
    """
    if not rule_set.weighted or len(rule_set.labels) != 2:
        return None
    scale = _without_bands(rule_set)
    if not (starts := tuple(_start_of(band, scale) for band in rule_set.bands[1:])):
        return scale
    near = [start for start in starts if abs(start + scale.cost_log_odds) <= _SAME_CUT] if rule_set.costs else starts
    if rule_set.labels_ignore_bands or not near:
        return replace(scale, band_log_odds=starts)
    return replace(scale, band_log_odds=starts, cost_log_odds=-near[-1], cut_at_band=True)


def _start_of(band: Band, scale: Scale) -> float:
    """Returns the log-odds at which a band starts."""
    if band.score is None:
        return math.log(band.start / (1 - band.start))
    return scale.log_odds(scale.sign * band.score if scale.has_points else band.score * 1000)


def _without_bands(rule_set: Definition) -> Scale:
    at = rule_set.labels.index(str(rule_set.label_of_interest))
    if (calibration := rule_set.calibration) is None:
        base, costs = rule_set.base_thousandths(), rule_set.cost_thousandths()
        return Scale(at, False, 1, base[at] - base[1 - at], 0.0, 1000, (costs[at] - costs[1 - at]) / 1000)
    sign = 1 if calibration.per_point > 0 else -1
    logs = [math.log((rule_set.costs or {}).get(label, 1.0)) for label in rule_set.labels]
    start, units = sign * (rule_set.base_points or 0), 1 / abs(calibration.per_point)
    return Scale(at, True, sign, start, calibration.intercept, units, logs[at] - logs[1 - at])


def worth(rule: Rule) -> int:
    """What a rule adds to its label each time that it counts: points, thousandths of its weight, or one vote."""
    return abs(rule.points or thousandths(rule.weight or 0) or 1)


def signed_worth(rule: Rule, rule_set: Definition) -> float:
    """What a rule adds to the score that is shown. On a scale, the two labels' rules have opposite signs."""
    if rule.points is not None:
        return rule.points
    against = len(rule_set.labels) == 2 and rule.label != rule_set.label_of_interest
    return (-1 if against else 1) * worth(rule) / 1000 if rule_set.weighted else 1


def risks(rule_set: Definition) -> dict[int, float]:
    """Returns a checklist's probability of `positive` at each total, from the lowest up. Other models get none."""
    scale = scale_of(rule_set)
    if scale is None or not scale.has_points or scale.sign < 0 or scale.start:
        return {}
    most = [(rule.points or 0) * rule.steps for rule in rule_set.rules]
    totals = range(sum(min(each, 0) for each in most), sum(max(each, 0) for each in most) + 1)
    return {total: scale.probability(total) for total in totals} if len(totals) <= _MOST_LISTED_TOTALS else {}
