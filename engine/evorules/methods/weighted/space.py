"""The conditions that the search may use, and what each one costs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evorules.arrays import Flags, Floats, Indices
from evorules.methods.weighted.knobs import K
from evorules.methods.weighted.params import WeightedParams
from evorules.tables.binning import BinnedTable, NumberBins


class Space(NamedTuple):
    """Bins of all columns lie end to end, and column c has those from `offsets[c]` to `offsets[c + 1]`.

    Prices are in units of deviance. `prices[offsets[c] + k]` is that of a condition that lists k categories;
    a number column has one price, at k = 0.
    """

    offsets: NDArray[np.uint64]
    is_number: Flags
    filled: Flags  # the bins that hold a training row
    direction: Indices  # +1 where a rise may only speak for label 1, -1 for label 0, and 0 where it is free
    prices: Floats
    length_price: float  # for each condition after a rule's first
    floor: float  # for each condition, however sure its gain is


class Genes(NamedTuple):
    """A rule, or with a leading axis a population. A gene is one condition: a column and its accepted bins.

    A column of -1 is an empty slot. A number gene has one threshold at most, so an interval takes two.
    """

    columns: Indices
    accepted: Flags


def search_space(table: BinnedTable, params: WeightedParams, deviance: float) -> Space:
    """A condition costs more, the more others it was chosen from: the best of many gains more by chance."""
    of_column = K["a"] + K["b"] * math.log(max(len(table.columns), 1))
    prices = []
    for column in table.columns:
        choices = max(int(np.count_nonzero(column.counts)), 2)
        if isinstance(column, NumberBins):
            prices.append(np.full(len(column.counts), K["cnum"] * math.log(choices - 1)))
        else:
            listed = np.arange(1, len(column.counts))
            log_subsets = np.log(np.maximum(choices + 1 - listed, 1) / listed).cumsum()
            prices.append(K["ccat"] * np.maximum(np.r_[0, log_subsets] - math.log(2), 0))
    rising = params.monotone or {}
    sign = dict(zip(table.labels, (-1, 1), strict=False))
    return Space(
        offsets=np.cumsum([0, *(len(column.counts) for column in table.columns)]).astype(np.uint64),
        is_number=np.array([isinstance(column, NumberBins) for column in table.columns]),
        filled=np.concatenate([column.counts > 0 for column in table.columns]),
        direction=np.array([sign.get(rising.get(column.spec.name), 0) for column in table.columns], np.int64),
        prices=params.price * (of_column + np.concatenate(prices)),
        length_price=params.price * K["length"],
        floor=params.price * K["floor"] * deviance,
    )


def empty_genes(space: Space, *shape: int) -> Genes:
    widest = int(np.diff(space.offsets).max())
    return Genes(np.full(shape, -1, np.int64), np.zeros((*shape, widest), np.bool_))
