"""Reads a dataset as the rule sets expect it, whatever types the dataset guessed for itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from evorules.arrays import Codes, Floats, Indices
from evorules.assessment.checks import NO_ROLES, Roles
from evorules.errors import InputError
from evorules.evaluation.population import expanded
from evorules.progress import Progress, Step
from evorules.rules.rule_set import RuleSet
from evorules.scoring.findings import REFUSING, FileReader
from evorules.scoring.lowering import lower
from evorules.tables.values.columns import MISSING, CategoryColumn, CategorySpec, Column, NumberColumn
from evorules.tables.values.readers import category_reader
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service imports this package for its checks, and does without polars
    from evorules.tables.dataset import Dataset

_MOST_NEW_LABELS = 20
_POOLED_LABEL = "(other unknown labels)"


@dataclass(frozen=True, eq=False)
class Readable:
    """The rows that every rule set can predict. `columns` has each one's, and `y` is MISSING without a label."""

    rows: Indices
    columns: list[dict[str, Column]]
    labels: list[str]  # the first rule set's, then those that only the others or the dataset have
    known: list[Indices]  # for each rule set, where its labels are in `labels`
    y: Codes
    weights: Floats | None
    warnings: list[DataWarning]

    @property
    def weight(self) -> Floats:
        """Each row's weight, which is 1 if there are none."""
        return np.ones(len(self.y)) if self.weights is None else self.weights


def read_for(rule_sets: Sequence[RuleSet], dataset: "Dataset", progress: Progress, roles: Roles = NO_ROLES) -> Readable:
    """A line with a count comes that often, and one with a weight of 0, or none, does not come."""
    readers = [FileReader(lower(rule_set)) for rule_set in rule_sets]
    readable, columns = np.ones(dataset.profile.rows, np.bool_), []
    for at, reader in enumerate(readers):
        progress(Step(at / len(readers)))
        own, errors = reader.read(dataset)
        readable[list(errors)] = False
        columns.append(own)
    # Of the other rule sets, only what leaves rows out is told.
    faults = {
        (code, name): finding.warning().model_copy(update={} if code == "refused_rows" else {"code": "unreadable_rows"})
        for reader in readers
        for (code, name), finding in reader.findings.items()
        if code in REFUSING
    }
    surprises = [each.warning() for each in readers[0].findings.values() if each.code not in REFUSING]
    if not readable.any():
        raise InputError(f"No row can be predicted. {next(iter(faults.values())).message}")
    weights, counts = (_numbers(dataset, name) for name in (roles.weight, roles.count))
    rows = np.flatnonzero(readable if weights is None else readable & (weights > 0))
    rows = rows if counts is None else expanded(rows, counts, str(roles.count), len(columns[0]))
    if not len(rows):
        raise InputError(f"No row that can be predicted has {roles.count or roles.weight!r} above 0.")
    if counts is not None or len(rows) < len(readable):
        columns = [{name: column.take(rows) for name, column in own.items()} for own in columns]
    labels, known = _joint_labels(rule_sets)
    y, new_labels = _true_labels(dataset, rule_sets[0].target, labels)
    labels, y = labels + new_labels, y[rows]
    warnings = [*faults.values(), *surprises, *_label_warnings(rule_sets[0], labels, y)]
    return Readable(rows, columns, labels, known, y, None if weights is None else weights[rows], warnings)


def _numbers(dataset: "Dataset", name: str | None) -> Floats | None:
    if name is None or not any(column.name == name and column.type == "number" for column in dataset.profile.columns):
        return None
    return cast(NumberColumn, dataset.column(name)).values


def _joint_labels(rule_sets: Sequence[RuleSet]) -> tuple[list[str], list[Indices]]:
    labels = list(rule_sets[0].labels)
    read = category_reader(CategorySpec(name="label", values=rule_sets[0].labels))
    known = []
    for rule_set in rule_sets:
        codes = [read(label) for label in rule_set.labels]
        own = []
        for label, code in zip(rule_set.labels, codes, strict=True):
            # `Aa` may stand for another model's `aa`, but not in a model that tells the two apart.
            name = labels[code] if code >= 0 and codes.count(code) == 1 else label
            if name not in labels:
                labels.append(name)
            own.append(labels.index(name))
        known.append(np.array(own))
    return labels, known


def _true_labels(dataset: "Dataset", target: str, labels: list[str]) -> tuple[Codes, list[str]]:
    """Returns each row's label, and the labels that no rule set has, whose codes follow those of `labels`."""
    if all(column.name != target for column in dataset.profile.columns):
        return np.full(dataset.profile.rows, MISSING, np.int32), []
    own = dataset.labels(target)
    spec = CategorySpec(name=target, values=tuple(labels), case_sensitive=own.spec.case_sensitive)
    matched = dataset.read_as(spec)[0]
    assert isinstance(matched, CategoryColumn)
    y = matched.codes.clip(min=MISSING)
    unknown = (y < 0) & (own.codes >= 0)
    codes, position, counts = np.unique(own.codes[unknown], return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    y[unknown] = len(labels) + np.argsort(order).clip(max=_MOST_NEW_LABELS)[position]
    new_labels = [own.spec.values[code] for code in codes[order[:_MOST_NEW_LABELS]]]
    return y, new_labels + [_POOLED_LABEL] * (len(codes) > _MOST_NEW_LABELS)


def _label_warnings(rule_set: RuleSet, labels: list[str], y: Codes) -> list[DataWarning]:
    messages = {}
    unlabelled, unknown = np.count_nonzero(y < 0), y[y >= len(rule_set.labels)]
    if unlabelled == len(y):
        messages["no_labels"] = f"The dataset has no labels in a column {rule_set.target!r}, so there is no accuracy."
    elif unlabelled:
        messages["unlabelled_rows"] = (
            f"{rule_set.target!r} is missing in {unlabelled:,} of the rows. They count in coverage and drift only."
        )
    if len(unknown):
        names = ", ".join(repr(labels[label][:100]) for label in np.unique(unknown)[:5])
        messages["unknown_label"] = (
            f"In {len(unknown):,} of the rows the label is one that the model never gives, such as {names}. They count"
            " as errors in accuracy, and not in balanced accuracy or log loss."
        )
    return [DataWarning(code=code, column=rule_set.target, message=message) for code, message in messages.items()]
