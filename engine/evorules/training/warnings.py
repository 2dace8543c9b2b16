"""Warnings about how far a model and its evaluation can be trusted."""

import math
from collections.abc import Container, Mapping, Sequence

import numpy as np

from evorules.arrays import Indices
from evorules.evaluation.report import Evaluation
from evorules.methods.examples import Examples
from evorules.remedies import Remedy
from evorules.rules.rule_set import RuleSet
from evorules.tables.labels import listed
from evorules.tables.profile.roles import may_number_rows
from evorules.tables.values.columns import Column, NumberColumn
from evorules.training.schemes import CrossValidation, Scheme, TimeSplit
from evorules.training.splits import Split
from evorules.warnings import DataWarning

# More than the usual two, as the folds share training rows and so their errors do not average out in full.
_STANDARD_ERRORS = 2.5


def split_warnings(scheme: Scheme, splits: Sequence[Split], examples: Examples) -> list[DataWarning]:
    """Warns of the rows and the labels that the splits cannot test."""
    if not splits:
        cause = "no earlier rows of other groups are left" if isinstance(scheme, TimeSplit) else "they form one group"
        message = f"The model has no figures: no rows could be held out for testing, as {cause}."
        return [DataWarning(code="not_evaluated", message=message)]
    warnings = []
    if isinstance(scheme, CrossValidation) and len(splits) < scheme.folds:
        message = f"There are only {len(splits)} rows or groups, so there are {len(splits)} folds, not {scheme.folds}."
        warnings.append(DataWarning.of("fewer_folds", message, folds=len(splits)))
    if isinstance(scheme, TimeSplit) and (unused := len(examples) - len(splits[0].train) - len(splits[0].test)):
        message = (
            f"The evaluation leaves out {unused:,} of the rows: those without a time, and the earlier rows of a group"
            " that is tested. The stored rules are learned from them too."
        )
        warnings.append(DataWarning.of("rows_not_evaluated", message, column=scheme.column, rows=unused))
    if unmeasured := _unmeasured_labels(splits, examples):
        message = (
            f"No split has rows of {listed(unmeasured)} in both training and test, so this cannot be evaluated."
            " Balanced accuracy, AUC and log loss cover the other labels."
        )
        warnings.append(DataWarning(code="label_not_evaluated", column=examples.target, message=message))
    return warnings


def chance_warnings(
    evaluation: Evaluation, splits: Sequence[Split], examples: Examples, units: Indices
) -> list[DataWarning]:
    """Warns where the AUC on held-out rows is not surely above 0.5. Rows that share one of the `units` are alike."""
    if evaluation.auc is None:
        return []
    tested = np.zeros(len(examples), np.bool_)
    for split in splits:
        tested[split.test] = True
    # Rows of one group are no independent evidence, and that shows in the spread between folds.
    is_grouped = units.max() + 1 < len(units)
    between_folds = evaluation.auc.std / math.sqrt(len(splits)) if is_grouped else 0.0
    if is_grouped and not evaluation.group:  # a row's copies tell nothing more
        tested[np.delete(np.arange(len(units)), np.unique(units, return_index=True)[1])] = False
    error = max(_auc_error(examples, np.flatnonzero(tested)), between_folds)
    if evaluation.auc.mean - 0.5 > _STANDARD_ERRORS * error:
        return []
    message = (
        f"On unseen rows the AUC is {evaluation.auc.mean:.2f}, which for this many rows is no better than chance (0.5)."
        " Do not rely on these rules: the columns say little about the target, or there are too few rows."
    )
    return [DataWarning.of("no_better_than_chance", message, column=examples.target, auc=evaluation.auc.mean)]


def _unmeasured_labels(splits: Sequence[Split], examples: Examples) -> list[str]:
    """Returns the labels that no split has on both sides. One with a single row has a warning of its own."""
    y, count = examples.y, len(examples.labels)
    unmeasured = np.bincount(y, minlength=count) > 1
    for split in splits:
        unmeasured[np.intersect1d(np.unique(y[split.train]), np.unique(y[split.test]))] = False
    return [examples.labels[label] for label in np.flatnonzero(unmeasured)]


def _auc_error(examples: Examples, rows: Indices) -> float:
    """The standard error of the mean AUC of random scores (Mann-Whitney), with Kish's effective rows for weights."""
    y = examples.y[rows]
    weights = np.ones(len(y)) if examples.weights is None else examples.weights[rows]
    weights = (weights / weights.max()).clip(1e-4)  # or the differences below could round to 0
    present = np.bincount(y) > 1
    if present.sum() < 2:
        return math.inf
    sums, squares = np.bincount(y, weights)[present], np.bincount(y, weights**2)[present]
    inside, outside = sums**2 / squares, (sums.sum() - sums) ** 2 / (squares.sum() - squares)
    variances = (inside + outside + 1) / (12 * inside * outside)
    return math.sqrt(variances.mean() / (len(variances) - 1))


def identifier_warnings(rule_set: RuleSet, columns: Mapping[str, Column], include: Container[str]) -> list[DataWarning]:
    """Warns of each column in the rules whose numbers may only name the rows, unless it was included on purpose."""
    tested = (name for rule in rule_set.rules for each in rule.conditions for name in rule_set.inputs_of(each.column))
    return [
        DataWarning.of(
            "possible_identifier",
            f"The rules use {name!r}, whose whole numbers look like those that customers are given. If it is no"
            " amount, they have learned when a number was given out, which will not hold.",
            Remedy("To leave it out", "exclude", column=name),
            column=name,
        )
        for name in dict.fromkeys(tested)
        if name not in include
        and isinstance(own := columns.get(name), NumberColumn)
        and may_number_rows(name, own.values)
    ]
