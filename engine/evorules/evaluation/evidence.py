"""What a model keeps of its training and held-out rows, so that any decision can be solved and measured later."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from evorules.arrays import Floats
from evorules.evaluation.report import Evaluation
from evorules.evaluation.tallies import Tally, bar_of
from evorules.evaluation.tradeoffs import COSTS, band_bars, bars_at
from evorules.rules.conditions import Condition
from evorules.rules.rule_set import RuleSet

_MOST_CELLS = 20_000
"""Of the training rows, and of all the folds together. More are merged, as a baseline's always are."""
_NEAR_SHARE = 0.2
_FAR = 100.0
"""Log-odds beyond any cut-off."""
_ROUND_PROBABILITIES = [*(part / 1000 for part in range(1, 100)), *(part / 100 for part in range(10, 100))]
_ROUND_COSTS = [*(cost for cost in COSTS if 0.01 <= cost <= 10_000), *(1 / p - 1 for p in _ROUND_PROBABILITIES)]


class Evidence(BaseModel):
    """Derived models share it unchanged. Only rules with weights and a label of interest have tallies."""

    model_config = ConfigDict(frozen=True)

    rule_set: RuleSet
    """As it was when the rows were counted. The tallies name its overrides."""
    evaluation: Evaluation | None = None
    """As measured then. `figures` works out the one for a decision."""
    training: Tally | None = None
    """The training rows, as the stored rules score them."""
    folds: list[Tally] = []
    """The held-out rows, as each fold's own rules score them."""
    folds_training: list[Tally] = []
    """An outline of each fold's training rows, likewise."""
    baselines: dict[str, list[Tally]] = {}
    """By name, and then by fold."""
    groups: list[list[Tally]] = []
    """The held-out rows of each group, in the order of the evaluation's `fairness`."""
    from_table: bool = False
    """Whether the tallies are only what a table of cut-offs tells, with the folds pooled."""

    @classmethod
    def of_report(cls, rule_set: RuleSet, evaluation: Evaluation | None) -> Self:
        """For a model that was stored with its figures alone."""
        if evaluation is None or not evaluation.cutoffs or not rule_set.scale:
            return cls(rule_set=rule_set, evaluation=evaluation)
        table, matrix = evaluation.cutoffs, np.array(evaluation.confusion_matrix, np.float64)
        at = evaluation.labels.index(str(rule_set.label_of_interest))
        bars = np.array([bar_of(rule_set, row.costs) for row in table])
        hits = np.array([row.recall for row in table]) * matrix[at].sum()
        misses = np.array([row.flagged for row in table]) * matrix.sum() - hits
        held_out = _between(bars, np.append(misses, matrix[1 - at].sum()), np.append(hits, matrix[at].sum()))
        stored = np.array([*(row.flagged_in_training or 0.0 for row in table), 1.0]) * evaluation.rows
        training = _between(bars, stored, np.zeros_like(stored))
        return cls(rule_set=rule_set, evaluation=evaluation, training=training, folds=[held_out], from_table=True)

    def to_dict(self) -> dict[str, Any]:
        return {**self.model_dump(mode="json", exclude={"rule_set"}), "rule_set": self.rule_set.to_dict()}

    def bounded(self, rule_set: RuleSet) -> Self:
        """Small enough to store. It stays exact at this decision, and at costs and probabilities of two digits."""

        def within(tallies: Sequence[Tally], most: int, *, exact: bool = False) -> list[Tally]:
            if sum(len(tally.odds) for tally in tallies) <= most:
                return list(tallies)
            own = [bar_of(rule_set, exact=exact), *band_bars(rule_set)]
            bars = [*own, *bars_at(rule_set, _ROUND_COSTS, exact=exact)]
            return [tally.merged(np.unique([*bars, *(() if exact else tally.share_bars())])) for tally in tallies]

        tallies: Mapping[str, Any] = {
            "training": self.training and within([self.training], _MOST_CELLS)[0],
            "folds": within(self.folds, _MOST_CELLS),
            "groups": [within(own, _MOST_CELLS // len(self.groups)) for own in self.groups],
            "baselines": {name: within(own, _MOST_CELLS // 4, exact=True) for name, own in self.baselines.items()},
        }
        return self.model_copy(update=tallies)

    def under(self, rule_set: RuleSet, tally: Tally) -> Tally:
        """One of its tallies in terms of another decision's overrides, of which it knows those that were counted."""
        now = _positions(rule_set)
        moved = [now.get(each.tested_conditions, -1) for each in self.rule_set.overrides]
        return tally.model_copy(update={"override": np.array([*moved, -1])[tally.override]})

    def held_out(self, rule_set: RuleSet) -> Tally | None:
        return self.under(rule_set, Tally.pooled(self.folds)) if self.folds else None

    def in_training(self, rule_set: RuleSet) -> Tally | None:
        return self.training and self.under(rule_set, self.training.rescored(rule_set))

    def at_the_same_share(self, rule_set: RuleSet) -> Self:
        """With each fold's odds moved so that the rule set's cut-off flags as many of its training rows as of all.

        Where nearly all the rows are of one label, as at the very top, two fits can rank them alike and yet give them
        very different odds. A fold that flags about the same share as it is stays where it is.
        """
        if (training := self.in_training(rule_set)) is None or not self.folds_training:
            return self
        share, shifts = _flagged_share(training, rule_set), []
        for tally in (self.under(rule_set, each) for each in self.folds_training):
            is_near = abs(_flagged_share(tally, rule_set) - share) <= _NEAR_SHARE * share
            own = tally.bars_near(np.array([share]), tally.ruled(rule_set))[0]
            shifts.append(0.0 if is_near else bar_of(rule_set) - own)
        folds = [tally.shifted(by) for tally, by in zip(self.folds, shifts, strict=True)]
        groups = [[tally.shifted(shifts[tally.fold or 0]) for tally in own] for own in self.groups]
        return self.model_copy(update={"folds": folds, "groups": groups})

    def uncounted_overrides(self, rule_set: RuleSet) -> list[str]:
        """The ids of those that are new, or that a row may now reach because an earlier one went or moved."""
        then, now, uncounted = _positions(self.rule_set), _positions(rule_set), []
        # For each that was counted, the latest place that one of those before it has now.
        places = (now.get(each.tested_conditions, len(rule_set.overrides)) for each in self.rule_set.overrides)
        latest = list(accumulate(places, max, initial=-1))
        for at, each in enumerate(rule_set.overrides):
            if (was := then.get(each.tested_conditions)) is None or latest[was] >= at:
                uncounted.append(each.id)
        return uncounted


def _positions(rule_set: RuleSet) -> dict[tuple[Condition, ...], int]:
    """The position of the first override with each set of conditions."""
    return {each.tested_conditions: at for at, each in reversed(list(enumerate(rule_set.overrides)))}


def _flagged_share(tally: Tally, rule_set: RuleSet) -> float:
    return float(np.average(tally.flagged(rule_set), weights=tally.weight))


def _between(bars: Floats, others: Floats, hits: Floats) -> Tally:
    """From the weight above each of the falling bars, and then of all rows. Scores were whole thousandths."""
    lowest = np.append(np.ceil(bars * 1000) / 1000, -_FAR)
    highest = np.append(_FAR, np.floor(bars * 1000) / 1000)
    weights = np.concatenate([np.diff(part.round(6), prepend=0) for part in (others, hits)]).round(6)
    kept = weights > 0
    return Tally(
        odds=np.tile(lowest, 2)[kept],
        highest=np.tile(highest, 2)[kept],
        positive=np.repeat([0, 1], len(lowest))[kept],
        override=np.full(kept.sum(), -1),
        rows=np.rint(weights[kept]).astype(np.int64),
        weights=weights[kept],
    )
