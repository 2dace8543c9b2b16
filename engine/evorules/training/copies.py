"""Finds rows that are copies of one another, as after oversampling or a join.

A learner that is trained on one copy and tested on another only shows its memory, so copies must stay in one fold.
Rows that are equal by chance are another matter. In a table of a few flags, new rows will equal old ones too.
"""

import numpy as np
import polars as pl

from evorules.arrays import Indices
from evorules.methods.examples import Examples
from evorules.tables.values.columns import CategoryColumn
from evorules.warnings import DataWarning

_LEAST_SHARES = {2: 0.2, 5: 0.05}
"""By how often a row comes, the share of some label's rows that such copies must be to matter.

A few rules cannot learn many pairs by heart, but one rule can learn a row that comes five times.
"""
_LARGEST_SHARE = 0.05
"""A row that makes up more of the table is a common case, such as an account without activity."""
_MOST_CHANCE = 0.001
"""Of a row having a twin anywhere in the table, if the columns were independent."""
_LEAST_DISTINCT_ROWS, _MOST_ROWS_EACH = 50, 20
"""A table with fewer distinct rows, or with more of each, describes a few kinds of case that do recur."""


def find_copies(examples: Examples) -> Indices | None:
    """Returns for each row the position of the first of its copies, or None if there are too few to matter."""
    cells = [each.codes if isinstance(each, CategoryColumn) else each.values for each in examples.columns]
    cells += [each.seconds for each in examples.dates]
    hashes = pl.DataFrame([examples.y, *cells]).hash_rows().to_numpy()
    _, firsts, kind, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    rows = np.arange(len(examples))
    if len(firsts) < max(_LEAST_DISTINCT_ROWS, len(rows) / _MOST_ROWS_EACH) or not _matter(firsts[kind], examples):
        return None
    log_chance = np.full(len(firsts), np.log(len(rows)))
    for column in cells:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        # A row's own copies do not make its values common.
        log_chance += np.log((counts[value[firsts]] - sizes + 1).clip(min=1) / len(rows))
    is_copied = (log_chance < np.log(_MOST_CHANCE)) & (sizes <= _LARGEST_SHARE * len(rows))
    original = np.where(is_copied[kind], firsts[kind], rows)
    return original if _matter(original, examples) else None


def joined_with(original: Indices, groups: Indices) -> Indices:
    """Returns a number for each row, which is the same for rows that a group or a copy links, however indirectly."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = groups.max() + 1
    links = coo_array((np.ones(len(groups), np.bool_), (groups, groups[original])), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1][groups], np.int64)


def copies_warning(original: Indices) -> DataWarning:
    copies = int(np.count_nonzero(original != np.arange(len(original))))
    message = (
        f"{copies:,} rows are copies of others, in the target and in every column that the rules may use. A row and its"
        " copies were tested together, so that they do not flatter the figures. The rules still take each copy for"
        " another case: if it is none, remove it."
    )
    return DataWarning.of("copied_rows", message, rows=copies)


def _matter(original: Indices, examples: Examples) -> bool:
    is_copy, times = original != np.arange(len(original)), np.bincount(original)[original]
    copies = {least: np.bincount(examples.y, is_copy & (times >= least)) for least in _LEAST_SHARES}
    return any((copies[least] >= share * np.bincount(examples.y)).any() for least, share in _LEAST_SHARES.items())
