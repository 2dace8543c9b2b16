"""What a condition must gain to be kept, and how strongly weights are held back, in units of deviance.

The best of many candidates gains something by chance alone, so a condition costs more, the more others it was
chosen from.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, xlogy

from evorules.arrays import Codes, Floats
from evorules.methods.binning import BinnedTable, ColumnBins, NumberBins, label_totals
from evorules.methods.weighted.logistic import Penalty
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.tuning import Tuning


@dataclass(frozen=True)
class Regularisation:
    """What holds a scorecard back from large weights, long rules and near copies."""

    penalty: Penalty
    length_price: float  # for each of a rule's conditions after its first
    rule_price: float
    near_copy: tuple[float, float]  # the most that two plain rules may correlate, and two of which one has steps

    def price_of(self, price: float, further_conditions: int) -> float:
        return price + self.rule_price + self.length_price * further_conditions


@dataclass(frozen=True, eq=False)
class Prices:
    """The prices for one table, as it is before any feature is evolved."""

    table: BinnedTable
    params: WeightedParams
    tuning: Tuning
    deviance: float
    """That of the model without rules, on the rows that are searched."""
    discount: float = 1.0
    """What a voter's `price` was scaled by. Lucky categories stay in a list that the vote keeps, so lists get none."""

    @property
    def floor(self) -> float:
        """What each condition costs the reader, however many rows there are."""
        return self.params.price * self.tuning.least_share * self._deviance_per_label

    @property
    def labels_share(self) -> float:
        """How far the weights follow the labels themselves, and not the vote. A large table's labels can be trusted."""
        return self.deviance / (self.deviance + self.tuning.trusted_deviance)

    def of_size(self, gain: float) -> float:
        """Returns what each condition of the default must save of the deviance, of which the vote saves `gain`."""
        return float(self.params.price * self.tuning.size_price * max(gain, 1e-9) ** self.tuning.size_power)

    @property
    def unproven_size(self) -> float:
        """The conditions that a model may have though they gain no more than luck would."""
        return self.tuning.unproven_conditions / math.sqrt(self.deviance) / self.params.price

    @property
    def of_missing(self) -> float:
        return self.params.price * self.tuning.missing_price + self.floor

    @cached_property
    def for_chance(self) -> float:
        """Scales the prices that stand for chance. On a small table, real effects gain as little as lucky ones."""
        return self.params.price * self.smallness(self.tuning.small_table_power)

    @cached_property
    def evidence(self) -> Floats:
        """For each column on its own, -2 ln p of a test against the labels."""
        table = self.table
        return np.array([_evidence(column, label_totals(table, at)) for at, column in enumerate(table.columns)])

    @cached_property
    def for_reader(self) -> float:
        """Scales the tolls that keep luck out of sight. A small table cannot tell luck from a weak effect."""
        return self.params.price * self.smallness(1.5)

    @cached_property
    def of_silence(self) -> Floats:
        """By column, what a rule on it costs the front if the column says nothing of the label on its own.

        The voters share many rows, and so much of their luck. Where no column says much, silence tells little.
        """
        tuning, log_columns = self.tuning, math.log(len(self.evidence))
        silence = (1 + log_columns) * np.clip(1 - (self.evidence - log_columns) / tuning.silence_span, 0, 1)
        silence *= self.for_reader * tuning.silence_toll * min(self.evidence.max() / tuning.strong_evidence, 1)
        return np.asarray(silence - silence.min())

    @property
    def of_label(self) -> float:
        """What a condition costs for the choice of its label."""
        return self.for_chance * math.log(len(self.table.labels) - 1)

    def of_column(self, column: ColumnBins) -> Floats:
        """Returns the prices of a condition on a column. Entry k is that of listing k categories, or of a threshold."""
        filled = max(int(np.count_nonzero(column.counts)), 2)
        if isinstance(column, NumberBins):
            choice = self.tuning.price_per_log_thresholds * math.log(max(len(column.edges), 1))
            return np.full(len(column.counts), self.of_label + self.for_chance * choice)
        listed = np.arange(1, len(column.counts))
        log_subsets = np.append(0, np.log(np.maximum(filled + 1 - listed, 1) / listed).cumsum())
        choices = self.tuning.price_per_log_subsets * np.maximum(log_subsets - math.log(2), 0)
        prices: Floats = self.of_label + self.params.price / self.discount * choices
        return prices

    def of_feature(self, pairs: int) -> float:
        """Returns what a condition costs extra if it tests a feature that was chosen from so many pairs."""
        chance = self.tuning.feature_price_per_log_pairs * math.log(pairs + 1)
        return self.params.price * (chance + self.tuning.feature_share * self._deviance_per_label)

    def regularisation(self, unexplained: float) -> Regularisation:
        """Returns the penalties that suit rules which leave this share of the deviance, from 0 to 1.

        Noisy tables predict best with short, shrunken rules; clean ones with long rules at full weight.
        """
        tuning, noise = self.tuning, unexplained**2
        l2 = tuning.l2_per_noise * noise * self.params.shrinkage
        length_price = self.params.price * (tuning.least_length_price + tuning.length_price_per_noise * noise)
        penalty = Penalty(tuning.least_l2 + l2, tuning.least_l2, tuning.release_price)
        rule_price = self.params.price * tuning.clean_rule_price * (1 - unexplained) ** 2
        return Regularisation(penalty, length_price, rule_price, (tuning.near_copy, tuning.near_copy_with_steps))

    def luck(self, rules: int, further_conditions: int) -> float:
        """Returns a gain that the best rules of this size seldom reach on random labels. Long rules reach more."""
        tuning, bins = self.tuning, sum(int(np.count_nonzero(column.counts)) for column in self.table.columns)
        parts = tuning.luck_per_rule * rules + tuning.luck_per_further_condition * further_conditions
        return self.params.price * math.log(max(bins, 2)) * (tuning.luck_at_first + parts)

    @property
    def _deviance_per_label(self) -> float:
        return self.deviance / math.sqrt(max(len(self.table.labels) - 1, 1))

    def smallness(self, power: float) -> float:
        """Returns 1 for an ample table, and less the smaller it is."""
        return math.pow(min(max(self.deviance, 0) / self.tuning.ample_deviance, 1), power)


def null_deviance(y: Codes, weights: Floats) -> float:
    """Returns the deviance of the model without rules."""
    return float(-2 * _log_likelihood(np.bincount(y, weights).astype(np.float64)))


def _evidence(column: ColumnBins, totals: Floats) -> float:
    """Returns -2 ln p of a G-test against the labels: of all categories, or of a number's best threshold."""
    whole, freedom, tries = totals.sum(axis=0), totals.shape[1] - 1, 1.0
    if isinstance(column, NumberBins):
        below = totals[:-1].cumsum(axis=0)
        split = (_log_likelihood(below) + _log_likelihood(np.maximum(whole - below, 0))).max()
        tries = len(below) ** 0.7  # neighbouring thresholds are nearly the same try
    else:
        split = _log_likelihood(totals).sum()
        freedom *= max(int(np.count_nonzero(column.counts)) - 1, 1)
    chance = tries * chdtrc(freedom, max(2 * (split - _log_likelihood(whole)), 0))
    return -2 * math.log(min(max(chance, 1e-100), 1))


def _log_likelihood(totals: Floats) -> Floats:
    weight = totals.sum(axis=-1)
    result: Floats = xlogy(totals, totals).sum(axis=-1) - xlogy(weight, weight)
    return result
