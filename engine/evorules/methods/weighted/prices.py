"""What a condition must gain to be kept, in units of deviance.

The best of many candidates gains something by chance alone, so a condition costs more, the more others it was
chosen from. The constants were set on shuffles of the benchmark tables that are not reported on.
"""

import math

import numpy as np
from scipy.special import chdtrc, xlogy

from evorules.arrays import Bins, Floats
from evorules.methods.binning import BinnedTable, ColumnBins, NumberBins

_LEAST = 1.0
_PER_LOG_THRESHOLDS = 0.25
_PER_LOG_SUBSETS = 1.6
# Evidence, as -2 ln p, over which a column goes from wholly doubted to trusted.
_DOUBT_SPAN = 8.0
# Where no column reaches this, all effects are faint, and a column's silence says little.
_STRONG_EVIDENCE = 50.0


def condition_prices(table: BinnedTable, weights: Floats) -> Floats:
    """The columns' bins end to end. A column's entry k is the price of listing k categories, or of a threshold."""
    log_columns = math.log(len(table.columns))
    pairs = zip(table.columns, table.bins, strict=True)
    evidence = np.array([_evidence(column, _label_totals(table, column, bins, weights)) for column, bins in pairs])
    # A column that says nothing of the label on its own is likelier to be noise than one that does.
    doubts = (1 + log_columns) * np.clip(1 - (evidence - log_columns) / _DOUBT_SPAN, 0, 1)
    doubts *= min(evidence.max() / _STRONG_EVIDENCE, 1)
    common = _LEAST + math.log(len(table.labels) - 1) - doubts.min()
    return np.concatenate([common + doubt + _choices(c) for c, doubt in zip(table.columns, doubts, strict=True)])


def chance_gain(table: BinnedTable, rules: int, conditions: int) -> float:
    """What the best rules of this size seldom pass when the labels are random. Long ones have more choice."""
    bins = sum(int(np.count_nonzero(column.counts)) for column in table.columns)
    return math.log(max(bins, 2)) * (1.2 + 1.1 * rules + 2.0 * (conditions - rules))


def _choices(column: ColumnBins) -> Floats:
    filled = max(int(np.count_nonzero(column.counts)), 2)
    if isinstance(column, NumberBins):
        return np.full(len(column.counts), _PER_LOG_THRESHOLDS * math.log(filled - 1))
    listed = np.arange(1, len(column.counts))
    log_subsets = np.append(0, np.log(np.maximum(filled + 1 - listed, 1) / listed).cumsum())
    prices: Floats = _PER_LOG_SUBSETS * np.maximum(log_subsets - math.log(2), 0)
    return prices


def _label_totals(table: BinnedTable, column: ColumnBins, bins: Bins, weights: Floats) -> Floats:
    labels = len(table.labels)
    totals = np.bincount(bins * np.intp(labels) + table.y, weights, len(column.counts) * labels)
    return totals.reshape(-1, labels).astype(np.float64)


def _evidence(column: ColumnBins, totals: Floats) -> float:
    """-2 ln p of a G-test: of all categories against the labels, or of a number's best threshold."""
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
