"""A dataset's rows against a reference, or as one."""

from typing import TYPE_CHECKING

from evorules.assessment.reading import Readable, read_for
from evorules.monitoring.alarms import drift_warnings, reference_warnings
from evorules.monitoring.counts import count, thresholds
from evorules.monitoring.drift import measure_drift
from evorules.monitoring.reference import Reference, reference_of
from evorules.monitoring.report import Drift
from evorules.progress import Progress, silent
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset

_REMEDY = Remedy("To compare with another dataset", "reference")


def reference_from(
    rule_set: RuleSet, dataset: "Dataset", own: Reference | None = None, progress: Progress = silent
) -> Reference:
    """It has the bins of the model's `own` reference, in which its calls have been counted so far."""
    table = read_for([rule_set], dataset, progress)
    positive = own.positive if own else rule_set.label_of_interest
    return reference_of(rule_set, table.columns[0], table.y, table.labels, positive, own.edges if own else None)


def drift_in(
    rule_set: RuleSet, table: Readable, reference: Reference | None, actual: dict[str, int]
) -> tuple[Drift | None, float | None, list[DataWarning]]:
    """The drift, the expected error, and the warnings. `actual` counts the labels that the model lacks too."""
    program = lower(rule_set)
    bins = thresholds(program, reference.edges if reference else {})
    now = count(program, table.columns[0], len(table.rows), bins, table.y).model_copy(update={"actual": actual})
    drift = measure_drift(program, reference, now) if reference else None
    found = drift_warnings(program, drift) if drift else []
    return drift, now.expected_error, [*found, *reference_warnings(program, reference, _REMEDY)]
