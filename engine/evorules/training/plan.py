"""Checks a request against a dataset's profile, so that what can be refused is refused before a job exists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from evorules.errors import InputError
from evorules.evaluation.schemes import TimeSplit
from evorules.methods.method import Params
from evorules.methods.registry import parse_params
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.training.request import TrainingRequest
from evorules.training.target import label_warnings, listed, positive_label, target_labels
from evorules.warnings import DataWarning

_LARGEST_WEIGHT = 1e15
_LEFT_OUT_CODES = ("identifier", "repeated_identifier", "date", "free_text", "empty_column")
_PERSON = re.compile("applicant|borrower|client|cust|employee|member|patient|person|student|subject|user", re.I)


@dataclass(frozen=True)
class Plan:
    """What a request means for one table. `warnings` are the dataset's that still apply, and then the job's."""

    params: Params
    columns: tuple[str, ...]  # those that the rules may use, in the table's order
    positive: str | None
    group: str | None
    warnings: list[DataWarning]


def plan_training(request: TrainingRequest, profile: Profile, max_labels: int = 100) -> Plan:
    """Raises an InputError that names the field at fault."""
    params = parse_params(request.method, request.params)
    labels = target_labels(request.target, profile, max_labels)
    roles = _roles(request, profile)
    _check_weight(request, profile)
    _check_evaluation(request, profile)
    columns = _training_columns(request, profile, roles)
    params.check(list(labels), {column.name: "number" if column.type == "number" else "category" for column in columns})
    group = _group(request, profile)
    texts = [column for column in columns if column.left_out and column.type != "number"]
    return Plan(
        params=params,
        columns=tuple(column.name for column in columns),
        positive=positive_label(request.positive, labels),
        group=group,
        warnings=[
            *_dataset_warnings(profile, {*roles, *request.include, *(set(request.exclude) - {group})}, group),
            *label_warnings(profile.column(request.target), labels),
            *(_unusable(column) for column in texts if _never_repeats(column, profile)),
        ],
    )


def _roles(request: TrainingRequest, profile: Profile) -> dict[str, str]:
    """By column, the field that gives it a job other than being trained on."""
    time = request.evaluation.column if isinstance(request.evaluation, TimeSplit) else None
    named = {"target": request.target, "weight": request.weight, "group": request.group, "evaluation.column": time}
    roles: dict[str, str] = {}
    for field, name in named.items():
        if name is None:
            continue
        _check_exist(field, [name], profile)
        if name in roles and (roles[name], field) != ("group", "evaluation.column"):
            raise InputError(f"{name!r} is both {roles[name]} and {field}. Choose another column for {field}.")
        roles[name] = field
    return roles


def _check_exist(field: str, names: list[str], profile: Profile) -> None:
    known = {column.name for column in profile.columns}
    for name in names:
        if name not in known:
            try:
                profile.column(name)
            except InputError as error:
                raise InputError(f"{field}: {error}") from None


def _check_weight(request: TrainingRequest, profile: Profile) -> None:
    if request.weight is None:
        return
    column = profile.column(request.weight)
    if column.type != "number" or column.min is None or column.max is None:
        raise InputError(f"weight: {column.name!r} does not hold numbers. Choose a number column.")
    if column.min < 0 or not 0 < column.max <= _LARGEST_WEIGHT:
        raise InputError(
            f"weight: {column.name!r} runs from {column.min:g} to {column.max:g}. Weights must not be negative or above"
            f" {_LARGEST_WEIGHT:g}, and not all 0."
        )
    if column.missing > profile.column(request.target).missing:
        raise InputError(
            f"weight: {column.name!r} is missing in {column.missing:,} of the rows. Give every row a weight, and 0 to"
            " leave one out."
        )


def _check_evaluation(request: TrainingRequest, profile: Profile) -> None:
    if request.baselines and request.evaluation.kind == "none":
        raise InputError("baselines are measured on the job's folds, and the evaluation 'none' has none. Drop one.")
    if request.group is not None and profile.column(request.group).distinct < 2:
        raise InputError(f"group: {request.group!r} has fewer than two values, so no group could be held out.")
    if isinstance(request.evaluation, TimeSplit):
        column = profile.column(request.evaluation.column)
        if column.time_fault:
            raise InputError(f"evaluation.column: {column.time_fault}")
        if column.distinct < 2:
            raise InputError(f"evaluation.column: {column.name!r} has fewer than two values, so no row is the latest.")


def _training_columns(request: TrainingRequest, profile: Profile, roles: dict[str, str]) -> list[ColumnProfile]:
    _check_exist("exclude", request.exclude, profile)
    _check_exist("include", request.include, profile)
    exclude, include = set(request.exclude), set(request.include)
    if both := sorted(exclude & include):
        raise InputError(f"include and exclude both name {listed(both)}. Keep each column in one of them.")
    if request.target in include:
        raise InputError(f"include names the target {request.target!r}, which cannot predict itself. Remove it.")
    columns = [
        column
        for column in profile.columns
        if column.name in include or not (column.left_out or column.name in exclude or column.name in roles)
    ]
    if not columns:
        left_out = [column.name for column in profile.columns if column.left_out and column.name not in roles]
        remedy = f"Left out by default, unless named in include: {listed(left_out)}" if left_out else "Add one"
        raise InputError(f"No column is left to learn {request.target!r} from. {remedy}.")
    return columns


def _group(request: TrainingRequest, profile: Profile) -> str | None:
    """Unless one is named, an identifier that repeats. Of several, a person's, as it is people who come back.

    A time split takes none by itself, since a model in use meets its old customers again too.
    """
    if request.group is not None or request.evaluation.kind in ("time", "none"):
        return request.group

    def fitness(column: ColumnProfile) -> tuple[bool, bool, int]:
        return not _never_repeats(column, profile), bool(_PERSON.search(column.name)), column.distinct

    taken = {request.target, request.weight, *request.include}
    repeating = [column for column in profile.columns if column.left_out == "group" and column.name not in taken]
    return max(repeating, key=fitness).name if repeating else None


def _dataset_warnings(profile: Profile, named: set[str], group: str | None) -> Iterator[DataWarning]:
    """What a dataset says of a column that is left out by default need not hold for this job."""
    for warning in profile.warnings:
        if warning.code in _LEFT_OUT_CODES and warning.column in named:
            continue
        if warning.code == "repeated_identifier" and warning.column != group:
            message = (
                f"{warning.column!r} looks like an identifier whose values repeat, and is left out of training. It is"
                " not this job's `group`, so rows that share a value may be on both sides of a split."
            )
            warning = warning.model_copy(update={"message": message})
        yield warning


def _never_repeats(column: ColumnProfile, profile: Profile) -> bool:
    return column.distinct >= 0.9 * (profile.rows - column.missing)


def _unusable(column: ColumnProfile) -> DataWarning:
    message = (
        f"{column.name!r} is included as a category, but its values hardly repeat, so rules can only test whether it"
        " is missing. Derive a column that can be used, such as an age in days or a keyword flag."
    )
    return DataWarning(code="unusable_column", column=column.name, message=message)
