"""With two labels, a rule of one condition says the same as its negation for the other label. One reads better."""

from dataclasses import replace

import numpy as np

from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.weighted.candidates import Candidate, Found
from evorules.methods.weighted.search import Search

_RARE_SHARE = 0.25
_WIDEST_FOR_RARE = 0.85
"""A rule speaks for a rare label unless it would then count for more than this share of the rows."""
_WIDEST_RISING = 0.65
"""Steps rise unless they would then count for more than this share of the rows."""


def as_it_reads_best(search: Search, rule: Candidate) -> Candidate:
    """Returns the rule or its negation. The search must be focused on all rows."""
    table, found, position = search.table, rule.source, rule.sole_column
    if len(table.labels) != 2 or not isinstance(found, Found) or position is None:
        return rule
    column, genes, slot = table.columns[position], found.genes.copy(), int(found.genes.columns.argmax())
    last, tests_values = len(column.counts) - 1, _tests_values(table, found)
    if found.steps:
        above, missing = not found.steps.above, (rule.most_times - found.steps.missing) * bool(column.counts[last])
        genes.steps[1:] = above, missing
    else:
        np.logical_not(genes.accepted[slot], out=genes.accepted[slot])
        genes.accepted[slot, last] &= bool(column.counts[last])
        above, missing = not genes.accepted[slot, 0], genes.accepted[slot, last]
    breaks_order = isinstance(column, NumberBins) and not search.space.allowed[position, 1 - rule.label, int(above)]
    if (tests_values and breaks_order) or (missing and search.space.missing_prices[position] == np.inf):
        return rule
    if not (_reads_better_negated(table, rule, found) if tests_values else missing):
        return rule
    source = Found(genes, found.thresholds, search.ladders.steps(genes.steps) if found.steps else None)
    negation = replace(rule, label=1 - rule.label, source=source, times=rule.most_times - rule.times)
    return negation if negation.speaks_for_its_label(table.y, table.weights) else rule


def _tests_values(table: BinnedTable, found: Found) -> bool:
    """Whether the one condition tells values apart, and does not only ask whether there is one."""
    if found.steps:
        return True
    slot = found.genes.columns.argmax()
    counts = table.columns[found.genes.columns[slot]].counts[:-1]
    of_values = found.genes.accepted[slot, : len(counts)][counts > 0]
    return bool(of_values.any() and not of_values.all())


def _reads_better_negated(table: BinnedTable, rule: Candidate, found: Found) -> bool:
    """Whether the negation is the one that names what marks a rare label, or else names the exception.

    Steps read better rising, so they fall only where rising ones would count for most rows.
    """
    share = float(rule.times.mean()) / rule.most_times
    if np.average(table.y, weights=table.weights) < _RARE_SHARE:
        return share > (_WIDEST_FOR_RARE if rule.label else 1 - _WIDEST_FOR_RARE)
    if found.steps:
        return share > (_WIDEST_RISING if found.steps.above else 1 - _WIDEST_RISING)
    return share > 0.5
