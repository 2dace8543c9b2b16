"""What training looked like, kept with a model so that drift can be measured after the dataset is gone."""

from collections.abc import Sequence

import numpy as np

from evorules.arrays import Codes
from evorules.evaluation.patterns import PatternTable
from evorules.monitoring.counts import Counts, Edges, count, thresholds, watched
from evorules.monitoring.histograms import edges_for
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns
from evorules.scoring.lowering import lower
from evorules.tables.values.columns import NumberColumn


class Reference(Counts, frozen=True):
    """The counts of the training rows. An edited or an old model may lack some of them, or the `patterns`."""

    positive: str | None = None
    patterns: PatternTable | None = None

    @property
    def edges(self) -> Edges:
        return {name: column.edges for name, column in self.columns.items()}


def reference_of(
    rule_set: RuleSet,
    columns: Columns,
    y: Codes,
    labels: Sequence[str],
    positive: str | None,
    bins: Edges | None = None,
    patterns: PatternTable | None = None,
) -> Reference:
    """Counts some rows as a rule set sees them. `y` has positions in `labels`, or is negative.

    A number column keeps its `bins`, if they are given. The rows' `patterns` are counted, unless they are given.
    """
    program = lower(rule_set)
    read = watched(program, columns)
    further = {
        name: bins[name] if bins and name in bins else edges_for(column.values)
        for name, column in read.items()
        if isinstance(column, NumberColumn)
    }
    own = positions_among(rule_set, y, labels)
    counts = count(program, read, len(y), thresholds(program, further), own)
    return Reference(**dict(counts), positive=positive, patterns=patterns or PatternTable.of(rule_set, read, own)[0])


def positions_among(rule_set: RuleSet, y: Codes, labels: Sequence[str]) -> Codes:
    """Returns each row's label as its position among the rule set's: past them for another label, and -1 for none."""
    position = {label: at for at, label in enumerate(rule_set.labels)}
    return np.array([*(position.get(label, len(position)) for label in labels), -1], np.int32).take(y.clip(min=-1))
