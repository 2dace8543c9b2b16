"""A dataset's rows against a reference, or as one."""

from typing import TYPE_CHECKING

import numpy as np

from evorules.assessment.checks import NO_ROLES, Roles
from evorules.assessment.reading import Readable, read_for
from evorules.monitoring.alarms import drift_warnings, reference_warnings
from evorules.monitoring.counts import count, thresholds
from evorules.monitoring.drift import measure_drift, selection_in
from evorules.monitoring.reference import Reference, as_population, reference_of
from evorules.monitoring.report import Drift
from evorules.progress import Progress, silent
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset

_REMEDY = Remedy("To compare with another dataset", "reference")
_ONLY_THESE = "The figures describe just those rows, and understate how well the model ranks all of them."


def reference_from(
    rule_set: RuleSet,
    dataset: "Dataset",
    own: Reference | None = None,
    progress: Progress = silent,
    roles: Roles = NO_ROLES,
) -> Reference:
    """Returns a reference made of a dataset's rows.

    Its bins divide those of the model's `own` reference, in which its calls have been counted so far.
    """
    table = read_for([rule_set], dataset, progress, roles)
    positive = own.positive if own else rule_set.label_of_interest
    return reference_of(
        rule_set, table.columns[0], table.y, table.labels, positive, own.edges if own else None, None, table.weights
    )


def drift_in(
    rule_set: RuleSet, table: Readable, reference: Reference | None
) -> tuple[Drift | None, float | None, list[DataWarning]]:
    """Returns the drift, the expected error, and the warnings."""
    program = lower(rule_set)
    bins = thresholds(program, reference.edges if reference else {})
    columns, y = as_population(table.columns[0], table.y, table.weights)
    # The labels that the model lacks count too.
    actual = dict(zip(table.labels, np.bincount(y[y >= 0], minlength=len(table.labels)).tolist(), strict=True))
    now = count(program, columns, len(y), bins, y).model_copy(update={"actual": actual})
    drift = measure_drift(program, reference, now) if reference else None
    found = drift_warnings(program, drift) if drift else []
    if selected := selection_in(reference, now):
        found.insert(0, selected.warning("model", _ONLY_THESE))
    return drift, now.expected_error, [*found, *reference_warnings(program, reference, _REMEDY)]
