"""The table of scores: rows counted by fold, group, score, override and label, which tells any cut-off's outcome."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.rules.definition import thousandths
from evorules.rules.rule_set import RuleSet
from evorules.scoring.scorer import Decisions

NEVER = 1e6
"""The log-odds of a label that the rules never saw are minus this."""
TIE = 1e-7
"""Log-odds this near to a threshold are on it."""
_ROUNDING = 0.0006  # how far a cost's threshold moves when its rule set gets points
_DIGITS = 9
_SHARES = np.array([digits * 10.0**power for power in range(-5, -1) for digits in range(10, 100)])

Array = Annotated[NDArray[Any], PlainValidator(np.asarray), PlainSerializer(np.ndarray.tolist, return_type=list)]
"""A NumPy array that is stored as a list."""


class ScoreTable(BaseModel):
    """Each array has an entry for each cell, which is a set of rows that every decision treats alike.

    Labels are positions, and `positive` is that of the label of interest, or -1 if there is none.
    """

    model_config = ConfigDict(frozen=True)

    positive: int
    fold: Array
    """The fold whose rules scored the rows, or -1 where that is not known."""
    group: Array
    """0 for the cells of all rows. The rows come again for each protected column, in its groups, numbered from 1."""
    low: Array
    high: Array
    """The range of the log-odds of `positive`, which is one value unless cells were merged. With more than two labels
    it is the margin over the best of the others, and without weights 0."""
    override: Array
    """The position of the override that decided, or -1."""
    label: Array
    """The true label, or -1 for none."""
    predicted: Array
    """The label that the rows were given when they were scored."""
    rows: Array
    weight: Array

    @classmethod
    def of_rows(
        cls,
        log_odds: Floats,
        label: Codes | Indices,
        positive: int | None,
        weights: Floats | None = None,
        override: Indices | None = None,
        predicted: Indices | None = None,
        fold: int = 0,
    ) -> Self:
        """Returns a table with a cell for each row, in their order. `counted` makes it small."""
        zeros, log_odds = np.zeros(len(label), np.int64), log_odds.round(_DIGITS)
        return cls(
            positive=-1 if positive is None else positive,
            fold=zeros + fold,
            group=zeros,
            low=log_odds,
            high=log_odds,
            override=zeros - 1 if override is None else override,
            label=zeros + label,
            predicted=zeros if predicted is None else predicted,
            rows=zeros + 1,
            weight=zeros + (1.0 if weights is None else weights),
        )

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        """Returns the cells of all the tables, one after another."""
        columns = {name: np.concatenate([getattr(each, name) for each in tables]) for name in _COLUMNS}
        return cls(positive=tables[0].positive, **columns)

    def take(self, cells: Indices | Flags) -> Self:
        return self.model_copy(update={name: getattr(self, name)[cells] for name in _COLUMNS})

    def by_fold(self) -> list[Self]:
        return [self.take(self.fold == fold) for fold in np.unique(self.fold)]

    def with_groups(self, groups: Sequence[Indices]) -> Self:
        """Returns the table with some of its cells again, for each of the groups that they are listed in."""
        own = (
            self.take(cells).model_copy(update={"group": np.full(len(cells), at)}) for at, cells in enumerate(groups, 1)
        )
        return self.joined([self, *own])

    def counted(self) -> Self:
        """Returns the table with one cell for all those that are alike."""
        return self._merged(self.low)

    def merged(self, thresholds: Callable[[Self], Floats]) -> Self:
        """Returns the table with one cell for each kind of row between two thresholds, at which it stays exact.

        `thresholds` gives the rising ones for a fold, from its cells of all rows.
        """
        parts = ((own, thresholds(own.take(own.group == 0))) for own in self.by_fold())
        return self.joined([own._merged(np.searchsorted(edges, own.low)) for own, edges in parts])

    def quantiles(self) -> Self:
        """Returns only what tells the threshold for a share of the rows, in a few hundred cells."""
        unlabelled = dict.fromkeys(("label", "predicted"), np.full(len(self.low), -1))
        return self.model_copy(update=unlabelled).counted().merged(ScoreTable.share_thresholds)

    def shifted(self, by: Floats) -> Self:
        """Returns the table with each cell's log-odds moved by its own amount."""
        return self.model_copy(update={"low": self.low + by, "high": self.high + by})

    @property
    def is_positive(self) -> Flags:
        return np.equal(self.label, self.positive)

    @property
    def middle(self) -> Floats:
        """The log-odds that a cell is decided by. A merged one goes to the side that most of its range is on."""
        return np.asarray((self.low + self.high) / 2)

    def straddles(self, thresholds: Floats | Sequence[float]) -> Flags:
        """Tells for each threshold whether some cell has rows on both sides of it, so that its counts are not exact."""
        wide = self.high - self.low > 2 * _ROUNDING
        begun, ended = np.sort(self.low[wide] + _ROUNDING), np.sort(self.high[wide] - _ROUNDING)
        return np.searchsorted(begun, thresholds) > np.searchsorted(ended, thresholds)

    def ruled(self, rule_set: RuleSet) -> Indices:
        """Returns for each cell 1 where an override gives `positive`, 0 where one gives another label, and else -1."""
        given = [int(each.label == rule_set.label_of_interest) for each in rule_set.overrides]
        return np.array([*given, -1])[self.override]

    def flagged(self, rule_set: RuleSet) -> Flags:
        """Tells which cells the rule set gives `positive`. `override` must be in terms of its overrides."""
        ruled = self.ruled(rule_set)
        return np.where(ruled < 0, self.middle > threshold_of(rule_set), ruled > 0)

    def answers(self, rule_set: RuleSet) -> Indices:
        """Returns each cell's answer: by the rule set's cut-off if it has one, and otherwise as it was given."""
        return np.where(self.flagged(rule_set), self.positive, 1 - self.positive) if rule_set.scale else self.predicted

    def above(self, thresholds: Floats, ruled: Indices | None = None) -> Floats:
        """Returns two rows: the weight that each threshold flags, and the part of it that is positive."""
        levels = self.middle if ruled is None else np.select([ruled > 0, ruled == 0], [np.inf, -np.inf], self.middle)
        order = np.argsort(-levels, kind="stable")
        reached = np.searchsorted(-levels[order], -thresholds)
        parts = (self.weight, self.weight * self.is_positive)
        return np.array([np.append(0.0, part[order].cumsum())[reached] for part in parts])

    def thresholds_near(self, shares: Floats, ruled: Indices | None = None) -> Floats:
        """Returns for each share of the weight the threshold between two cells that comes nearest to flagging it."""
        levels = np.unique(self.middle)[::-1]
        between = (np.append(levels[0] + 1, levels) + np.append(levels, levels[-1] - 1)) / 2
        flagged = self.above(between, ruled)[0] / self.weight.sum()
        return np.asarray(between[np.searchsorted((flagged[1:] + flagged[:-1]) / 2, shares)])

    def share_thresholds(self) -> Floats:
        """Returns rising thresholds, of which one is near every share of two digits."""
        return np.unique(self.thresholds_near(_SHARES))

    def _merged(self, levels: NDArray[Any]) -> Self:
        """Returns the table with the cells of each level of score merged.

        Every group's cells take the range of all rows', so that any threshold puts them on the same side.
        """
        ranges = _numbered(self.fold, levels, self.override, self.label)
        low, high = np.full(ranges.max() + 1, np.inf), np.full(ranges.max() + 1, -np.inf)
        np.minimum.at(low, ranges, self.low)
        np.maximum.at(high, ranges, self.high)
        cell = _numbered(self.group, ranges, self.predicted)
        first = np.unique(cell, return_index=True)[1]
        sums = {"rows": np.bincount(cell, self.rows).astype(np.int64), "weight": np.bincount(cell, self.weight)}
        return self.take(first).model_copy(update={"low": low[ranges[first]], "high": high[ranges[first]], **sums})


_COLUMNS = [name for name in ScoreTable.model_fields if name != "positive"]


def has_scores(rule_set: RuleSet) -> bool:
    """Whether its rows can be ranked for a label of interest, which a table of cut-offs needs."""
    return rule_set.weighted and rule_set.label_of_interest is not None


def log_odds_of(rule_set: RuleSet, decisions: Decisions, positive: str | None) -> Floats:
    """Returns each row's log-odds for a ScoreTable. With more than two labels, winning a tie is worth 0.001."""
    if positive is None or not rule_set.weighted:
        return np.zeros(len(decisions.labels))
    if positive not in rule_set.labels or len(rule_set.labels) == 1:
        return np.full(len(decisions.labels), NEVER if positive in rule_set.labels else -NEVER)
    at = rule_set.labels.index(positive)
    if scale := rule_set.scale:
        return (scale.intercept + decisions.leads / scale.units) * (1 if at == scale.positive else -1)
    points = np.rint(decisions.scores * 1000)
    earlier = points[:, :at].max(axis=1, initial=-np.inf)
    later = points[:, at + 1 :].max(axis=1, initial=-np.inf)
    return np.asarray((points[:, at] - np.maximum(earlier, later - 1)) / 1000)


def log_odds_of_shares(own: Floats, other: Floats) -> Floats:
    """Returns the log-odds for a ScoreTable, from the probabilities of `positive` and of the other label."""
    return np.asarray(np.log(own.clip(1e-30) / other.clip(1e-30)))


def threshold_of(rule_set: RuleSet, costs: Mapping[str, float] | None = None, *, exact: bool = False) -> float:
    """The log-odds above which `positive` is given, at these costs or else the rule set's own.

    A rule set without points rounds the logarithms of its costs, which a baseline (`exact`) does not.
    """
    if costs is None and (scale := rule_set.scale) and scale.cut_at_band:
        return -scale.cost_log_odds - TIE
    costs, positive = (rule_set.costs or {}) if costs is None else costs, rule_set.label_of_interest
    logs = [math.log(costs.get(label, 1.0)) for label in rule_set.labels]
    if not exact and rule_set.calibration is None:
        logs = [thousandths(log) / 1000 for log in logs]
    own = logs.pop(rule_set.labels.index(str(positive)))
    wins_ties = len(rule_set.labels) == 2 and positive == rule_set.labels[0]
    return logs[0] - own + (-TIE if wins_ties else TIE)


def _numbered(*keys: NDArray[Any]) -> Indices:
    """Numbers the distinct combinations of the keys from 0, in their order."""
    joint = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = np.unique(key, return_inverse=True)[1] if key.dtype.kind == "f" else key - key.min()
        joint = joint * (codes.max() + 1) + codes
    return np.unique(joint, return_inverse=True)[1]
