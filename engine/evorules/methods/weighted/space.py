"""The conditions that the search may use, and how a rule is encoded."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.weighted.params import WeightedParams
from evorules.methods.weighted.prices import condition_prices

Offsets = NDArray[np.uint64]

# On a large table nearly any condition is significant. To be worth reading it must also explain this share.
_LEAST_SHARE = 0.0004


class Space(NamedTuple):
    """Bins of all columns lie end to end, and column c has those from `offsets[c]` to `offsets[c + 1]`."""

    offsets: Offsets
    is_number: Flags
    filled: Flags  # the bins that hold a training row
    direction: Indices  # +1 where a rise may only speak for label 1, -1 for label 0, and 0 where it is free
    prices: Floats  # as `condition_prices` gives them
    floor: float  # added to each condition's price, however many rows there are


class Genes(NamedTuple):
    """A rule, or with a leading axis a population. A gene is one condition: a column and its accepted bins.

    A column of -1 is an empty slot. A number gene has one threshold at most, so an interval takes two.
    """

    columns: Indices
    accepted: Flags


def search_space(table: BinnedTable, params: WeightedParams, weights: Floats, deviance: float) -> Space:
    """`deviance` is that of the model without rules."""
    sign = dict(zip(table.labels, (-1, 1), strict=False))
    rising = {name: sign.get(label, 0) for name, label in (params.monotone or {}).items()}
    return Space(
        offsets=np.cumsum([0, *(len(column.counts) for column in table.columns)]).astype(np.uint64),
        is_number=np.array([isinstance(column, NumberBins) for column in table.columns]),
        filled=np.concatenate([column.counts > 0 for column in table.columns]),
        direction=np.array([rising.get(column.spec.name, 0) for column in table.columns], np.int64),
        prices=params.price * condition_prices(table, weights),
        floor=params.price * _LEAST_SHARE * deviance / (len(table.labels) - 1) ** 0.5,
    )


def empty_genes(space: Space, *shape: int) -> Genes:
    widest = int(np.diff(space.offsets).max())
    return Genes(np.full(shape, -1, np.int64), np.zeros((*shape, widest), np.bool_))
