"""Rows counted by their odds and their label, from which the outcome of any cut-off follows."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from evorules.arrays import Flags, Floats, Indices
from evorules.rules.definition import thousandths
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import worth
from evorules.scoring.scorer import Decisions

NEVER = 1e6
"""The log-odds of a label that the rules never saw are minus this."""
TIE = 1e-7
"""Log-odds this near to a bar are on it."""
_ROUNDING = 0.0006  # how far a cost's bar moves when its rule set gets points
_DIGITS = 9
_MOST_PATTERNS = 20_000
_SHARES = np.array([digits * 10.0**power for power in range(-5, -1) for digits in range(10, 100)])

_Array = Annotated[NDArray[Any], PlainValidator(np.asarray), PlainSerializer(np.ndarray.tolist, return_type=list)]


class Tally(BaseModel):
    """Each array has an entry for each cell, which is a set of rows that every decision treats alike."""

    model_config = ConfigDict(frozen=True)

    odds: _Array
    """The log-odds of `positive`. With more than two labels, its margin over the best of the others."""
    positive: _Array
    """1 where that is the true label, and else 0."""
    override: _Array
    """The position of the override that decided, or -1."""
    rows: _Array
    weights: _Array | None = None
    highest: _Array | None = None
    """Where cells were merged, each one's log-odds run from `odds` up to this."""
    patterns: _Array | None = None
    """How often each rule counted, as the digits of one number."""
    fold: int | None = None
    """Its position, where a list has tallies of only some folds."""

    @classmethod
    def of(
        cls,
        odds: Floats,
        positive: Flags,
        weights: Floats | None = None,
        override: Indices | None = None,
        patterns: Indices | None = None,
    ) -> Self:
        """From an entry for each row. Too many patterns are not kept."""
        odds, override = odds.round(_DIGITS), np.full(len(odds), -1) if override is None else override
        first, cell = _cells(odds if patterns is None else patterns, positive, override)
        if patterns is not None and len(first) > _MOST_PATTERNS:
            return cls.of(odds, positive, weights, override)
        return cls(
            odds=odds[first],
            positive=positive[first].astype(np.int64),
            override=override[first],
            rows=np.bincount(cell),
            weights=None if weights is None else np.bincount(cell, weights),
            patterns=None if patterns is None else patterns[first],
        )

    @classmethod
    def pooled(cls, tallies: Sequence[Self]) -> Self:
        names = ("odds", "positive", "override", "rows")
        return cls(
            **{name: np.concatenate([getattr(each, name) for each in tallies]) for name in names},
            weights=np.concatenate([each.weight for each in tallies]),
            highest=np.concatenate([each.top for each in tallies]),
        )

    @property
    def weight(self) -> Floats:
        return np.asarray(self.rows if self.weights is None else self.weights, np.float64)

    @property
    def top(self) -> Floats:
        return self.odds if self.highest is None else self.highest

    @property
    def middle(self) -> Floats:
        """A merged cell that a bar runs through goes to the side that most of its range is on."""
        return (self.odds + self.top) / 2

    def merged(self, bars: Floats) -> Self:
        """With one cell for each kind of row between two of the rising `bars`, at which it is still exact."""
        first, cell = _cells(np.searchsorted(bars, self.odds), self.positive, self.override)
        lowest, highest = self.odds[first], self.top[first]
        np.minimum.at(lowest, cell, self.odds)
        np.maximum.at(highest, cell, self.top)
        return type(self)(
            fold=self.fold,
            odds=lowest,
            highest=highest,
            positive=self.positive[first],
            override=self.override[first],
            rows=np.bincount(cell, self.rows).astype(np.int64),
            weights=None if self.weights is None else np.bincount(cell, self.weights),
        )

    def straddles(self, bars: Floats | Sequence[float]) -> Flags:
        """For each bar, whether some cell has rows on both sides of it, so that the counts there are not exact."""
        wide = self.top - self.odds > 2 * _ROUNDING
        begun, ended = np.sort(self.odds[wide] + _ROUNDING), np.sort(self.top[wide] - _ROUNDING)
        return np.searchsorted(begun, bars) > np.searchsorted(ended, bars)

    def ruled(self, rule_set: RuleSet) -> Indices:
        """1 where an override gives `positive`, 0 where one gives another label, and -1 where none decides."""
        given = [int(each.label == rule_set.label_of_interest) for each in rule_set.overrides]
        return np.array([*given, -1])[self.override]

    def flagged(self, rule_set: RuleSet) -> Flags:
        """The cells that are given `positive`. `override` must be in terms of this rule set's overrides."""
        ruled = self.ruled(rule_set)
        return np.where(ruled < 0, self.middle > bar_of(rule_set), ruled > 0)

    def above(self, bars: Floats, ruled: Indices | None = None) -> Floats:
        """Two rows: the weight that each bar flags, and the part of it that is positive."""
        odds = self.middle if ruled is None else np.select([ruled > 0, ruled == 0], [np.inf, -np.inf], self.middle)
        order = np.argsort(-odds, kind="stable")
        reached = np.searchsorted(-odds[order], -bars)
        parts = (self.weight, self.weight * self.positive)
        return np.array([np.append(0.0, part[order].cumsum())[reached] for part in parts])

    def bars_near(self, shares: Floats, ruled: Indices | None = None) -> Floats:
        """For each share of the weight, the bar between two cells that comes nearest to flagging it."""
        levels = np.unique(self.middle)[::-1]
        bars = (np.append(levels[0] + 1, levels) + np.append(levels, levels[-1] - 1)) / 2
        flagged = self.above(bars, ruled)[0] / self.weight.sum()
        return np.asarray(bars[np.searchsorted((flagged[1:] + flagged[:-1]) / 2, shares)])

    def outline(self) -> Self:
        """Only what tells the bar for a share, in a few hundred cells."""
        return self.model_copy(update={"positive": np.zeros_like(self.positive)}).merged(self.share_bars())

    def share_bars(self) -> Floats:
        """Rising, and near every share of two digits."""
        return np.unique(self.bars_near(_SHARES))

    def shifted(self, by: float) -> Self:
        return self.model_copy(update={"odds": self.odds + by, "highest": self.top + by})

    def rescored(self, rule_set: RuleSet) -> Self:
        """As the same rules with other weights or points score these rows. Without patterns, as it is."""
        if self.patterns is None or (scale := rule_set.scale) is None:
            return self
        leads, rest = np.full(len(self.odds), scale.start), self.patterns
        for rule in rule_set.rules:
            rest, counted = np.divmod(rest, rule.steps + 1)
            leads += counted * worth(rule) * (1 if rule.label == rule_set.label_of_interest else -1)
        return self.model_copy(update={"odds": (scale.intercept + leads / scale.units).round(_DIGITS)})


def odds_of(rule_set: RuleSet, decisions: Decisions, positive: str) -> Floats:
    """For `Tally.odds`, from a rule set with weights. With more than two labels, winning a tie is worth 0.001."""
    if positive not in rule_set.labels or len(rule_set.labels) == 1:
        return np.full(len(decisions.labels), NEVER if positive in rule_set.labels else -NEVER)
    at = rule_set.labels.index(positive)
    if scale := rule_set.scale:
        return (scale.intercept + decisions.leads / scale.units) * (1 if at == scale.positive else -1)
    points = np.rint(decisions.scores * 1000)
    earlier = points[:, :at].max(axis=1, initial=-np.inf)
    later = points[:, at + 1 :].max(axis=1, initial=-np.inf)
    return np.asarray((points[:, at] - np.maximum(earlier, later - 1)) / 1000)


def odds_of_shares(own: Floats, other: Floats) -> Floats:
    """For `Tally.odds`, from the probabilities of `positive` and of the other label."""
    return np.asarray(np.log(own.clip(1e-30) / other.clip(1e-30)))


def patterns_of(rule_set: RuleSet, decisions: Decisions) -> Indices | None:
    """For `Tally.patterns`. None where the rules are too many for a number that JSON holds exactly."""
    if not rule_set.scale or not rule_set.rules or math.prod(rule.steps + 1 for rule in rule_set.rules) > 2**53:
        return None
    patterns = np.zeros(len(decisions.labels), np.int64)
    for rule, counted in zip(rule_set.rules[::-1], decisions.steps[::-1], strict=True):
        patterns = patterns * (rule.steps + 1) + counted
    return patterns


def bar_of(rule_set: RuleSet, costs: Mapping[str, float] | None = None, *, exact: bool = False) -> float:
    """The log-odds above which `positive` is given, at these costs or else the rule set's own.

    A rule set without points rounds the logarithms of its costs, which a baseline (`exact`) does not.
    """
    if costs is None and (scale := rule_set.scale) and scale.cut_at_band:
        return -scale.cost_odds - TIE
    costs, positive = (rule_set.costs or {}) if costs is None else costs, rule_set.label_of_interest
    logs = [math.log(costs.get(label, 1.0)) for label in rule_set.labels]
    if not exact and rule_set.calibration is None:
        logs = [thousandths(log) / 1000 for log in logs]
    own = logs.pop(rule_set.labels.index(str(positive)))
    wins_ties = len(rule_set.labels) == 2 and positive == rule_set.labels[0]
    return logs[0] - own + (-TIE if wins_ties else TIE)


def _cells(levels: NDArray[Any], positive: NDArray[Any], override: Indices) -> tuple[Indices, Indices]:
    """A row of each cell, and each row's cell."""
    kinds = 2 * (override.max(initial=-1) + 2)
    keys = np.unique(levels, return_inverse=True)[1] * kinds + 2 * (override + 1) + positive
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    return first, cell
