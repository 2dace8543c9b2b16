"""What a model keeps of its held-out rows, so that any decision can be solved and measured later."""

from itertools import accumulate
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from evorules.evaluation.patterns import PatternTable
from evorules.evaluation.report import Evaluation
from evorules.evaluation.score_table import ScoreTable, has_scores, threshold_of
from evorules.evaluation.tradeoffs import COSTS, band_thresholds, thresholds_at
from evorules.rules.conditions import Condition
from evorules.rules.rule_set import RuleSet

_MOST_CELLS = 20_000
"""Of all rows, and again of all groups. More are merged."""
_NEAR_SHARE = 0.2
_ROUND_PROBABILITIES = [*(part / 1000 for part in range(1, 100)), *(part / 100 for part in range(10, 100))]
_ROUND_COSTS = [*(cost for cost in COSTS if 0.01 <= cost <= 10_000), *(1 / p - 1 for p in _ROUND_PROBABILITIES)]


class Evidence(BaseModel):
    """The tables of scores from a model's training. Derived models share it unchanged."""

    model_config = ConfigDict(frozen=True)

    rule_set: RuleSet
    """The model as it was when the rows were scored. The tables name its overrides."""
    evaluation: Evaluation | None = None
    """The evaluation as it was measured then, before any cut-off was solved. Its labels are those of the tables."""
    held_out: ScoreTable | None = None
    """The held-out rows, as each fold's own rules scored them. Its groups are those of the evaluation's `fairness`."""
    folds_training: ScoreTable | None = None
    """The quantiles of the scores that each fold's rules gave their own training rows."""
    baselines: dict[str, ScoreTable] = {}
    """The held-out rows as each baseline scored them."""
    caveats: list[str] = []
    """What is to be said of any metric that is worked out from these tables."""
    training: tuple[RuleSet, PatternTable] | None = Field(default=None, exclude=True)
    """The training rows' patterns, and the rule set that they are of. They are stored with the drift reference."""

    def to_dict(self) -> dict[str, Any]:
        return {**self.model_dump(mode="json", exclude={"rule_set"}), "rule_set": self.rule_set.to_dict()}

    def with_training(self, rule_set: RuleSet, patterns: PatternTable | None) -> Self:
        """Returns it with the patterns of the training rows, if there are any, and the rule set that they are of."""
        return self.model_copy(update={"training": patterns and (rule_set, patterns)})

    def bounded(self, rule_set: RuleSet) -> Self:
        """Returns it small enough to store. It stays exact at this decision, and at cut-offs of two digits."""

        def within(table: ScoreTable, most: int, *, exact: bool = False) -> ScoreTable:
            if np.bincount(table.group > 0).max() <= most or not has_scores(rule_set):
                return table
            own = [threshold_of(rule_set, exact=exact), *band_thresholds(rule_set)]
            kept = [*own, *thresholds_at(rule_set, _ROUND_COSTS, exact=exact)]
            return table.merged(lambda fold: np.unique([*kept, *(() if exact else fold.share_thresholds())]))

        baselines = {name: within(own, _MOST_CELLS // 4, exact=True) for name, own in self.baselines.items()}
        held_out = self.held_out and within(self.held_out, _MOST_CELLS)
        return self.model_copy(update={"held_out": held_out, "baselines": baselines})

    def under(self, rule_set: RuleSet, table: ScoreTable) -> ScoreTable:
        """Returns one of its tables in terms of another decision's overrides. It knows those that were counted."""
        now = _positions(rule_set)
        moved = [now.get(each.tested_conditions, -1) for each in self.rule_set.overrides]
        return table.model_copy(update={"override": np.array([*moved, -1])[table.override]})

    def tested(self, rule_set: RuleSet) -> ScoreTable | None:
        """Returns the scores of all held-out rows, each once. None if there are none, or the model gives no scores."""
        if self.held_out is None or not has_scores(rule_set):
            return None
        return self.under(rule_set, self.held_out.take(self.held_out.group == 0))

    def in_training(self, rule_set: RuleSet) -> ScoreTable | None:
        """Returns the training rows as the rule set scores them or, without their patterns, as the folds' did."""
        if has_scores(rule_set) and (patterns := self._patterns(rule_set)):
            return patterns.scores(rule_set)
        return self.folds_training and self.under(rule_set, self.folds_training)

    def at_the_same_share(self, rule_set: RuleSet) -> Self:
        """Returns it with each fold's scores moved, so that the cut-off flags the share that it does in training.

        Where nearly all the rows are of one label, as at the very top, two fits can rank them alike and yet give them
        very different odds. A fold that flags about the same share of its own training rows stays where it is.
        """
        if not (self.held_out and self.folds_training and (training := self.in_training(rule_set))):
            return self
        share, shifts = _flagged_share(training, rule_set), np.zeros(self.held_out.fold.max() + 1)
        for fold in self.under(rule_set, self.folds_training).by_fold():
            if abs(_flagged_share(fold, rule_set) - share) > _NEAR_SHARE * share:
                own = fold.thresholds_near(np.array([share]), fold.ruled(rule_set))[0]
                shifts[fold.fold[0]] = threshold_of(rule_set) - own
        by_cell = np.append(shifts, shifts.mean())[self.held_out.fold]
        return self.model_copy(update={"held_out": self.held_out.shifted(by_cell)})

    def uncounted_overrides(self, rule_set: RuleSet) -> list[str]:
        """Returns the ids of the overrides that are new, or that more rows reach as an earlier one went or moved."""
        then, now, uncounted = _positions(self.rule_set), _positions(rule_set), []
        # For each that was counted, the latest place that one of those before it has now.
        places = (now.get(each.tested_conditions, len(rule_set.overrides)) for each in self.rule_set.overrides)
        latest = list(accumulate(places, max, initial=-1))
        for at, each in enumerate(rule_set.overrides):
            if (was := then.get(each.tested_conditions)) is None or latest[was] >= at:
                uncounted.append(each.id)
        return uncounted

    def _patterns(self, rule_set: RuleSet) -> PatternTable | None:
        return self.training and self.training[1].under(self.training[0], rule_set)


def _positions(rule_set: RuleSet) -> dict[tuple[Condition, ...], int]:
    """Returns the position of the first override with each set of conditions."""
    return {each.tested_conditions: at for at, each in reversed(list(enumerate(rule_set.overrides)))}


def _flagged_share(table: ScoreTable, rule_set: RuleSet) -> float:
    return float(np.average(table.flagged(rule_set), weights=table.weight))
