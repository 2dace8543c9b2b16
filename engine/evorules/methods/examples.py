"""Labelled rows: what a method learns from, and what it is measured on."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from evorules.arrays import Codes, Floats, Indices
from evorules.rules.features import Feature
from evorules.rules.given import Given
from evorules.tables.values.columns import Column, DateColumn


@dataclass(frozen=True, eq=False)
class Examples:
    """`y` indexes `labels`, and every row has one. `weights` are finite and not negative; None means equal.

    `features` are what a method may work out from `columns` and `dates`. A date is used in no other way.
    `given` has the rules that it starts from.
    """

    columns: tuple[Column, ...]
    target: str
    labels: tuple[str, ...]
    y: Codes
    weights: Floats | None = None
    dates: tuple[DateColumn, ...] = ()
    features: tuple[Feature, ...] | Literal["auto"] = ()
    positive: str | None = None
    given: Given = field(default_factory=Given)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def by_name(self) -> dict[str, Column | DateColumn]:
        columns: tuple[Column | DateColumn, ...] = (*self.columns, *self.dates)
        return {column.spec.name: column for column in columns}

    @property
    def label_weights(self) -> dict[str, float]:
        """The weight of each label's rows."""
        return dict(zip(self.labels, np.bincount(self.y, self.weights, len(self.labels)).tolist(), strict=True))

    def take(self, rows: Indices) -> "Examples":
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            dates=tuple(date.take(rows) for date in self.dates),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def by_frequency(self) -> "Examples":
        """The same rows, with only the labels that occur, commonest first and ties in text order."""
        totals = np.bincount(self.y, self.weights, minlength=len(self.labels))
        order = sorted(np.flatnonzero(totals), key=lambda label: (-totals[label], self.labels[label]))
        rank = np.zeros(len(self.labels), np.int32)
        rank[order] = np.arange(len(order))
        return replace(self, labels=tuple(self.labels[label] for label in order), y=rank[self.y])
