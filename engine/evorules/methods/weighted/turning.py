"""With two labels, a rule of one condition says the same as its opposite for the other label. One reads better."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evorules.methods.binning import BinnedTable, NumberBins
from evorules.methods.weighted.candidates import Candidate, Found
from evorules.methods.weighted.patterns import Times
from evorules.methods.weighted.search import Search
from evorules.methods.weighted.space import Genes
from evorules.methods.weighted.tuning import Tuning


def turned(search: Search, rule: Candidate, tuning: Tuning) -> Iterator[Candidate]:
    """The opposites of a rule, if it reads better turned: one that missing values fail, and one that they pass."""
    table, found = search.table, rule.source
    if not isinstance(found, Found) or rule.further_conditions or not _reads_better_turned(table, rule, found, tuning):
        return
    slot = int(found.genes.columns.argmax())
    position = found.steps.column if found.steps else int(found.genes.columns[slot])
    column, label = table.columns[position], 1 - rule.label
    last, most = len(column.counts) - 1, len(found.steps.thresholds) if found.steps else 1
    above = not found.steps.above if found.steps else bool(found.genes.accepted[slot, 0])
    if (
        isinstance(column, NumberBins)
        and not search.space.allowed[position, label, int(above)]
        and _has_values(table, found)
    ):
        return
    of_missing = most - (found.steps.missing if found.steps else int(found.genes.accepted[slot, last]))
    may_pass = bool(search.space.missing_prices[position] < np.inf)
    for missing in sorted({0, of_missing * may_pass}) if _has_values(table, found) else [1]:
        genes = found.genes.copy()
        if found.steps:
            genes.steps[1:] = above, missing
        else:
            np.logical_not(genes.accepted[slot], out=genes.accepted[slot])
            genes.accepted[slot, last] = missing
        times = np.where(table.bins[position] == last, missing, most - rule.times).astype(np.uint8)
        yield _opposite(search, rule, found, genes, times)


def _opposite(search: Search, rule: Candidate, found: Found, genes: Genes, times: Times) -> Candidate:
    """It keeps the refined thresholds, and the scale, so that its weight stays."""
    priced = search.candidate(1 - rule.label, genes)
    assert isinstance(priced.source, Found)
    source = replace(priced.source, thresholds=found.thresholds)
    return replace(priced, source=source, times=times, scale=rule.scale)


def _has_values(table: BinnedTable, found: Found) -> bool:
    """Whether the one condition tells values apart, and does not only ask whether there is one."""
    if found.steps:
        return True
    slot = found.genes.columns.argmax()
    counts = table.columns[found.genes.columns[slot]].counts[:-1]
    of_values = found.genes.accepted[slot, : len(counts)][counts > 0]
    return bool(of_values.any() and not of_values.all())


def _reads_better_turned(table: BinnedTable, rule: Candidate, found: Found, tuning: Tuning) -> bool:
    """A rule names missing values, or else what marks a rare label, or else the exception. Steps mostly rise."""
    if not _has_values(table, found):
        slot = found.genes.columns.argmax()
        return not found.genes.accepted[slot, len(table.columns[found.genes.columns[slot]].counts) - 1]
    share = float(rule.times.mean()) / max(rule.most_times, 1)
    if np.average(table.y, weights=table.weights) < tuning.rare_share:
        return share > (tuning.widest_for_rare if rule.label else 1 - tuning.widest_for_rare)
    if found.steps:
        return share > (tuning.widest_rising if found.steps.above else 1 - tuning.widest_rising)
    return share > 0.5
