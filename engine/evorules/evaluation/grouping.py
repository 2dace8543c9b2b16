"""The groups of people that a protected column tells apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.rules.phrases import number_text
from evorules.tables.values.columns import CategoryColumn, NumberColumn

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset

_MOST_CODES = 10  # a number column with no more values holds codes, as 0 and 1 for the sexes
_MOST_GROUPS = 50
_LEAST_ROWS = 5  # a value of fewer may name a person, and a model outlives its dataset
POOLED = "(other values)"


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column: each row's position in `values`, whose last is None, for a missing value."""

    column: str
    values: tuple[str | None, ...]
    codes: Indices

    def take(self, rows: Indices) -> "Grouping":
        return Grouping(self.column, self.values, self.codes[rows])

    def __iter__(self) -> Iterator[tuple[str | None, Indices]]:
        """Yields each group that has rows, with their positions."""
        for code in np.flatnonzero(np.bincount(self.codes)):
            yield self.values[code], np.flatnonzero(self.codes == code)


def grouping(dataset: "Dataset", name: str) -> Grouping:
    """Numbers and dates by quartile, rising. Categories from the commonest down, with the rarest pooled."""
    if dates := dataset.dates(name):
        return _by_quartile(name, dates.seconds // 86_400, lambda day: str(np.datetime64(int(day), "D")))
    if dataset.profile.column(name).distinct > _MOST_CODES and isinstance(own := dataset.column(name), NumberColumn):
        return _by_quartile(name, own.values, number_text)
    return _by_value(dataset.labels(name))


def _by_quartile(name: str, numbers: Floats, text: Callable[[float], str]) -> Grouping:
    known = numbers[~np.isnan(numbers)]
    lower = known[known < known.max(initial=-np.inf)]
    cuts = lower
    if len(lower):  # a cut at the highest value would part nothing
        cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower").clip(max=lower.max()))
    edges = [text(float(cut)) for cut in cuts]
    between = (f"over {low} to {high}" for low, high in pairwise(edges))
    values = (f"up to {edges[0]}", *between, f"over {edges[-1]}") if edges else ("any",)
    return Grouping(name, (*values, None), np.where(np.isnan(numbers), len(values), np.searchsorted(cuts, numbers)))


def _by_value(column: CategoryColumn) -> Grouping:
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.spec.values))
    kept = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= _LEAST_ROWS), _MOST_GROUPS)]
    places = np.append(np.full(len(counts), len(kept)), len(kept) + 1)
    places[kept] = np.arange(len(kept))
    values = (*(column.spec.values[code] for code in kept), POOLED, None)
    return Grouping(column.spec.name, values, places[column.codes.clip(min=-1)])
