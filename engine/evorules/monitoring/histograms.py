"""How the values of one column fall into bins."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeVar

import numpy as np
from pydantic import BaseModel

from evorules.arrays import Floats
from evorules.methods.thresholds import shortest_between
from evorules.rules.card.counts import ColumnSplit
from evorules.rules.checks import ValueTest
from evorules.scoring.formulas import ABOVE_ALL
from evorules.tables.values.columns import (
    UNLISTED,
    CategoryColumn,
    Column,
)

Key = TypeVar("Key")

_QUANTILES = np.arange(1, 10) / 10
_COMMON_SHARE, _COMMON_ROWS = 0.05, 10


class Histogram(BaseModel, frozen=True):
    """`numbers[i]` counts the values above `edges[i - 1]` and at most `edges[i]`, and the last those above all.

    `categories` has only values that the model lists. Any other is `unseen`, and its text is not kept.
    """

    edges: tuple[float, ...] = ()
    numbers: tuple[int, ...] = ()
    categories: dict[str, int] = {}
    unseen: int = 0
    missing: int = 0

    @classmethod
    def of(cls, column: Column, edges: Sequence[float] = ()) -> Self:
        if isinstance(column, CategoryColumn):
            counts = np.bincount(column.codes - UNLISTED, minlength=2)
            found = {column.spec.values[code]: int(counts[code + 2]) for code in np.flatnonzero(counts[2:]).tolist()}
            return cls(categories=found, unseen=int(counts[0]), missing=int(counts[1]))
        ordered = np.sort(column.values)  # NaN goes last
        ends = np.searchsorted(ordered, [*edges, np.inf], side="right")
        return cls(edges=tuple(edges), numbers=np.diff(ends, prepend=0).tolist(), missing=len(ordered) - int(ends[-1]))

    @property
    def rows(self) -> int:
        return sum(self.numbers) + sum(self.categories.values()) + self.unseen + self.missing

    def within(self, other: "Histogram") -> "Histogram":
        """Returns the histogram with only the edges that the other has too."""
        if self.edges == other.edges:
            return self
        kept = np.flatnonzero(np.isin(self.edges, other.edges))
        numbers = np.add.reduceat(self.numbers, [0, *(kept + 1)]).tolist()
        return self.model_copy(update={"edges": tuple(self.edges[at] for at in kept), "numbers": tuple(numbers)})

    def listing(self, values: Iterable[str]) -> "Histogram":
        """A training column has its rare categories too, which the model does not list, and so reads as unseen."""
        listed = {value: self.categories[value] for value in values if value in self.categories}
        rare = sum(self.categories.values()) - sum(listed.values())
        return self.model_copy(update={"categories": listed, "unseen": self.unseen + rare})

    def passing(self, tests: Sequence[ValueTest]) -> int:
        """The rows that pass all these tests, whose edges are among the edges."""
        split = self.as_split()
        return int(np.dot(split.rows, np.logical_and.reduce([test.passes(split.one_of_each()) for test in tests])))

    def as_split(self) -> ColumnSplit:
        if self.numbers:
            return ColumnSplit(edges=self.edges, rows=(*self.numbers, self.missing))
        return ColumnSplit(values=tuple(self.categories), rows=(*self.categories.values(), self.unseen, self.missing))

    def __add__(self, other: "Histogram") -> "Histogram":
        ours, theirs = self.within(other), other.within(self)
        return Histogram(
            edges=ours.edges,
            numbers=tuple(map(sum, zip(ours.numbers, theirs.numbers, strict=True))),
            categories=added([self.categories, other.categories]),
            unseen=self.unseen + other.unseen,
            missing=self.missing + other.missing,
        )


def added(counts: Iterable[Mapping[Key, int]]) -> dict[Key, int]:
    """Returns the sum of the counts by key. Unlike a sum of Counters, it keeps the zeros."""
    total: Counter[Key] = Counter()
    for each in counts:
        total.update(each)
    return dict(total)


def edges_for(values: Floats) -> list[float]:
    """Returns short decimals between the deciles. A common value gets a bin to itself, so any shift of it shows.

    Where one value has most of the rows, the others are also cut into fifths.
    """
    distinct, counts = np.unique(values[values < ABOVE_ALL], return_counts=True)
    cuts = set(np.searchsorted(counts.cumsum(), _QUANTILES * counts.sum()).tolist())
    if (others := counts * (2 * counts <= counts.sum())).sum() < counts.sum():
        cuts.update(np.searchsorted(others.cumsum(), _QUANTILES[1::2] * others.sum()).tolist())
    common = np.flatnonzero(counts >= max(_COMMON_SHARE * counts.sum(), _COMMON_ROWS))
    between = (at for at in cuts.difference(common.tolist()) if at + 1 < len(distinct))
    edges = {shortest_between(*distinct[at : at + 2].tolist()) for at in between}
    with np.errstate(over="ignore"):
        edges.update(distinct[common].tolist(), np.nextafter(distinct[common], -np.inf).tolist())
    return sorted(edges - {-np.inf})
