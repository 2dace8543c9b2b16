"""Chooses the rows to hold out of a training, keeping each group and each row's copies on one side."""

from dataclasses import dataclass

import numpy as np

from evorules.arrays import Indices
from evorules.evaluation.influence import units_of
from evorules.tables.dataset import Dataset
from evorules.training.copies import copies_warning, find_copies, joined_with
from evorules.training.fitting import TrainingRows
from evorules.training.schemes import CrossValidation, Holdout, NoEvaluation, TimeSplit
from evorules.training.splits import Split, fold_splits, holdout_splits, time_splits
from evorules.training.warnings import split_warnings
from evorules.warnings import DataWarning


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`units` has a number for each row, which is the same for rows that are no independent evidence."""

    splits: list[Split]
    units: Indices
    warnings: list[DataWarning]


def hold_out(dataset: Dataset, rows: TrainingRows, rng: np.random.Generator) -> HeldOut:
    scheme, examples, warnings = rows.plan.spec.evaluation, rows.examples, []
    groups, units = None, np.arange(len(rows))
    if isinstance(scheme, NoEvaluation):
        return HeldOut([], units, [])
    if rows.plan.group is not None:
        groups = units = units_of(dataset.labels(rows.plan.group).codes[rows.positions])
    # A model in use meets later copies of its rows too, so a test by time does not look for them.
    if not isinstance(scheme, TimeSplit) and (original := find_copies(examples)) is not None:
        joined = joined_with(original, units)
        if joined.max() < units.max():  # or the groups keep the copies together already
            groups = units = joined
            warnings.append(copies_warning(original))
    if isinstance(scheme, CrossValidation):
        splits = fold_splits(examples.y, scheme.folds, rng, groups)
    elif isinstance(scheme, Holdout):
        splits = holdout_splits(examples.y, scheme.test_share, scheme.repeats, rng, groups)
    else:
        splits = time_splits(dataset.times(scheme.column)[rows.positions], scheme.test_share, groups)
    return HeldOut(splits, units, warnings + split_warnings(scheme, splits, examples))
