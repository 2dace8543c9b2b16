"""Cuts a number column where that gains the most information about the label."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.methods.entropy.params import MAX_INTERVALS


@dataclass(frozen=True)
class _Split:
    """The best cut of the values from `start` up to `stop`: the right part begins at `middle`."""

    start: int
    middle: int
    stop: int
    gain: float


def information(counts: Floats) -> Floats:
    """The bits needed to name every row's label: rows times entropy. Labels run along the last axis."""
    totals = counts @ np.ones(counts.shape[-1])
    bits: Floats = _x_log_x(totals) - _x_log_x(counts) @ np.ones(counts.shape[-1])
    return bits


def information_cuts(by_value: Floats, intervals: int | Literal["mdl"]) -> Indices:
    """A Cutter. It splits the interval that gains most, until there are enough or each holds one label."""
    below = np.zeros((len(by_value) + 1, by_value.shape[1]))
    np.cumsum(by_value, axis=0, out=below[1:])
    # The MDL test counts rows, and there is at least one in each filled cell, however small the weights are.
    below *= max(1.0, np.count_nonzero(by_value) / below[-1].sum())
    most = MAX_INTERVALS if intervals == "mdl" else intervals
    cuts: list[int] = []
    splits: list[_Split] = []
    parts = [(0, len(by_value))]
    while len(cuts) + 1 < most:
        found = (_best_split(below, start, stop) for start, stop in parts if stop - start > 1)
        splits += [split for split in found if _pays(below, split, mdl=intervals == "mdl")]
        if not splits:
            break
        best = max(splits, key=lambda split: split.gain)
        splits.remove(best)
        cuts.append(best.middle - 1)
        parts = [(best.start, best.middle), (best.middle, best.stop)]
    return np.array(sorted(cuts), np.int64)


def _best_split(below: Floats, start: int, stop: int) -> _Split:
    # Fayyad and Irani showed that the best cut is always a class boundary, so no other needs ruling out.
    inside = below[start + 1 : stop]
    left_over = information(inside - below[start]) + information(below[stop] - inside)
    best = int(left_over.argmin())
    return _Split(start, start + 1 + best, stop, float(information(below[stop] - below[start]) - left_over[best]))


def _pays(below: Floats, split: _Split, *, mdl: bool) -> bool:
    parts = below[[split.stop, split.middle, split.stop]] - below[[split.start, split.start, split.middle]]
    rows = parts.sum(axis=1)
    labels = np.count_nonzero(parts, axis=1)
    if labels[0] < 2 or not rows.all():
        return False
    if not mdl:
        return True  # even with no gain: the column may tell in combination with another
    whole, left, right = labels * information(parts) / rows
    price = math.log2(max(rows[0] - 1, 1)) + math.log2(3 ** int(labels[0]) - 2) - whole + left + right
    return bool(split.gain > price)


def _x_log_x(values: Floats) -> Floats:
    return values * np.log2(np.maximum(values, np.finfo(np.float64).tiny))
