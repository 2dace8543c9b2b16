"""Gives a model that lacks them its fills and means, from the counts of its reference."""

from collections.abc import Sequence
from itertools import accumulate

from evorules.errors import InputError
from evorules.monitoring.counts import thresholds
from evorules.monitoring.histograms import Histogram
from evorules.monitoring.reference import Reference
from evorules.rules.checks import ValueTest
from evorules.rules.gaps import fillable
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.scoring.typical import with_fills_and_means
from evorules.tables.specs import enough_rows


def with_fills_from(rule_set: RuleSet, references: Sequence[Reference]) -> RuleSet:
    """Returns the rule set with the fills and means that it lacks, from the first reference that is fine enough.

    A reference counts rows without their weights. Raises InputError if none will do.
    """
    plain = rule_set.model_copy(update={"overrides": ()})
    edges, read = thresholds(lower(plain), {}), [each.name for each in (*plain.used_columns, *plain.used_features)]
    needed = {*edges, *fillable(rule_set)}.intersection(read)
    for reference in references:
        counts = reference.columns
        if all(name in counts and set(counts[name].edges).issuperset(edges.get(name, ())) for name in needed):
            break
    else:
        fact = (
            "This model has no counts of rows to take them from. Run an `evaluate` job on its training data with"
            " `keep_reference`, and ask again."
        )
        raise InputError(fact, field="fills")

    def share(tests: Sequence[ValueTest]) -> float:
        return counts[tests[0].column].passing(tests) / counts[tests[0].column].rows

    lacking = (name for name in fillable(rule_set) if name not in rule_set.fills)
    fills = {name: fill for name in lacking if (fill := _fill(counts[name])) is not None}
    return with_fills_and_means(rule_set, fills, share)


def _fill(histogram: Histogram) -> float | str | None:
    """The commonest category, or the upper end of the median's bin. That end is within one value of the median."""
    if histogram.missing >= min(enough_rows(histogram.rows), histogram.rows):
        return None
    if not histogram.numbers:
        return max(sorted(histogram.categories), key=histogram.categories.__getitem__, default=None)
    below = zip(histogram.edges, accumulate(histogram.numbers), strict=False)
    return next((edge for edge, rows in below if 2 * rows >= sum(histogram.numbers)), None)
