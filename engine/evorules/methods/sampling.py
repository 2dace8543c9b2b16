"""The rows that a search on bitsets sees. A bit cannot carry a weight, so a heavy row is drawn more often."""

import numpy as np

from evorules.arrays import Indices
from evorules.methods.binning import BinnedTable

# With this many draws for the mean row, rounding to whole draws blurs a weight by a few per cent.
DRAWS_PER_ROW = 16


def draw_rows(table: BinnedTable, most: int, rng: np.random.Generator) -> Indices:
    """Returns at most `most` rows, ordered by label. Each is drawn in proportion to its weight, to within one draw.

    Where they fit, rows whose weights are small multiples of the lightest are drawn just that many times.
    """
    order = np.argsort(table.y.astype(np.uint16), kind="stable")  # 16 bits get a radix sort
    weights = table.examples.weights
    weights = np.ones(len(order)) if weights is None else weights / weights.min()
    draws = min(most, DRAWS_PER_ROW * len(order))
    if weights.max() <= draws and weights.sum() <= draws and np.allclose(weights, np.rint(weights), rtol=1e-9):
        return np.repeat(order, np.rint(weights[order]).astype(np.int64))
    # Evenly spaced draws keep each label's share. Shuffling keeps them from falling in step with the file's order.
    shuffled = rng.permutation(len(order))
    order = shuffled[np.argsort(table.y[shuffled].astype(np.uint16), kind="stable")]
    ends = np.cumsum(weights[order] / weights.max())
    marks = (np.arange(draws) + rng.random()) * ends[-1] / draws
    rows: Indices = order[np.searchsorted(ends[:-1], marks, side="right")]
    return rows
