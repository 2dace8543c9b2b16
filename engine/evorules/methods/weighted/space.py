"""The conditions that the search may use, and how a rule is encoded."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.weighted.penalties import Prices
from evorules.tables.values.columns import NumberColumn

Offsets = NDArray[np.uint64]


class Space(NamedTuple):
    """Bins of all columns lie end to end, and column c has those from `offsets[c]` to `offsets[c + 1]`."""

    offsets: Offsets
    is_number: Flags
    filled: Flags  # the bins that hold a training row
    allowed: Flags  # by column and label (0, or any other), whether a rule may say `<=`, and whether `>`
    prices: Floats  # as `Prices.of_column` gives them
    step_prices: Floats  # by column, for a stepped condition, whose thresholds are not chosen
    missing_prices: Floats  # by column, for letting a missing value pass; infinite where that is not to be tested
    floor: float
    smoothing: float


class Genes(NamedTuple):
    """A rule, or with a leading axis a population. A gene is one condition: a column and its accepted bins.

    A column of -1 is an empty slot. A number gene has one threshold at most, so an interval takes two.
    `steps` is as `Ladders` describes it, and starts with -1 in a plain rule.
    """

    columns: Indices
    accepted: Flags
    steps: Indices

    def copy(self) -> "Genes":
        return Genes(self.columns.copy(), self.accepted.copy(), self.steps.copy())

    @property
    def key(self) -> Hashable:
        """Equal for the genes of two rules that have the same conditions, in any order."""
        if self.steps[0] >= 0:
            return tuple(self.steps.tolist())
        pairs = zip(self.columns.tolist(), self.accepted, strict=True)
        return frozenset((column, accepted.tobytes()) for column, accepted in pairs if column >= 0)

    def at(self, position: int) -> "Genes":
        return Genes(self.columns[position].copy(), self.accepted[position].copy(), self.steps[position].copy())


def search_space(table: BinnedTable, prices: Prices, surcharges: Mapping[str, float]) -> Space:
    """Returns the table's conditions with their prices. `surcharges` are added to those of the columns they name."""
    columns, places = table.columns, range(len(table.columns))
    monotone = prices.params.monotone or {}
    rising = {name: 2 * table.labels.index(label) - 1 for name, label in monotone.items() if label in table.labels}
    extras = [surcharges.get(columns[at].spec.name, 0) + prices.floor * bool(table.feature_at(at)) for at in places]
    return Space(
        offsets=np.cumsum([0, *(len(column.counts) for column in columns)]).astype(np.uint64),
        is_number=np.array([isinstance(column, NumberBins) for column in columns]),
        filled=np.concatenate([column.counts > 0 for column in columns]),
        allowed=np.array([_allowed(table, at, rising) for at in places]),
        prices=np.concatenate([prices.of_column(columns[at]) + extras[at] for at in places]),
        step_prices=prices.of_label + np.array(extras),
        missing_prices=np.array(
            [prices.of_missing if _tests_missing(table, at, rising) else math.inf for at in places]
        ),
        floor=prices.floor,
        smoothing=prices.tuning.category_smoothing,
    )


def empty_genes(bins: int, *shape: int) -> Genes:
    """Returns rules without conditions, for columns of at most so many bins. `shape` ends with the number of slots."""
    return Genes(np.full(shape, -1), np.zeros((*shape, bins), np.bool_), np.full((*shape[:-1], 3), -1))


def _tests_missing(table: BinnedTable, position: int, rising: Mapping[str, int]) -> bool:
    """Whether a rule may test the column for missing values.

    A date is often known only after the outcome, so a feature that nobody asked for is never tested for gaps.
    """
    feature = table.feature_at(position)
    if feature and (table.examples.features == "auto" or (feature.op == "ratio" and feature.of[1] in rising)):
        return False
    return table.columns[position].spec.had_missing


def _allowed(table: BinnedTable, position: int, rising: Mapping[str, int]) -> Sequence[Sequence[bool]]:
    """Returns, for label 0 and for the others, whether a rule on the column may say `<=`, and whether `>`.

    `rising` is +1 for a column whose rise may only speak for label 1, and -1 for label 0.
    """
    feature = table.feature_at(position)
    inputs = zip(feature.of, (1, -1), strict=False) if feature else [(table.columns[position].spec.name, 1)]
    directions = {sign * rising[name] for name, sign in inputs if name in rising}
    up, down = -1 not in directions, 1 not in directions
    if feature and feature.op == "ratio" and feature.of[1] in rising:
        # A divisor that falls to 0 makes the ratio missing, which keeps the order only for `<=`. And a ratio below 0
        # rises with its divisor.
        dividend = table.examples.by_name[feature.of[0]]
        assert isinstance(dividend, NumberColumn)
        ordered = not (dividend.values < 0).any()
        return [(up and ordered, False), (down and ordered, False)]
    return [(up, down), (down, up)]
