"""Checks a request against a dataset's profile, so that what can be refused is refused before a job exists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from evorules.decisions.applying import check_side
from evorules.decisions.request import Decision
from evorules.decisions.treatment import check_gaps, check_training, outline
from evorules.errors import InputError
from evorules.evaluation.fairness import named_label
from evorules.evaluation.schemes import TimeSplit
from evorules.methods.method import Params
from evorules.methods.registry import parse_params
from evorules.remedies import Remedy
from evorules.rules.features import Feature
from evorules.starting.ground import start_of
from evorules.starting.origin import Origin, widened, with_features_of
from evorules.starting.plan import Start
from evorules.tables.profile.left_out import LEFT_OUT_CODES, as_group, choose_group, left_out_warning, never_repeats
from evorules.tables.profile.schema import ColumnProfile, Profile
from evorules.training.features import chosen_features
from evorules.training.request import TrainingRequest
from evorules.training.target import label_warnings, listed, positive_label, target_labels
from evorules.warnings import DataWarning

_LARGEST_WEIGHT = 1e15


@dataclass(frozen=True)
class Plan:
    """What a request means for one table. `warnings` are the dataset's that still apply, and then the job's."""

    params: Params
    columns: tuple[str, ...]  # those that the rules may use, in the table's order
    features: tuple[Feature, ...] | Literal["auto"]
    dates: tuple[str, ...]  # those that features may use
    positive: str | None
    group: str | None
    warnings: list[DataWarning]
    overridden: tuple[str, ...] = ()  # the columns that the overrides need
    start: Start | None = None
    favourable: str | None = None


def plan_training(
    request: TrainingRequest, profile: Profile, max_labels: int = 100, origin: Origin | None = None
) -> Plan:
    """Raises an InputError that names the field at fault. `origin` is the model that the request starts from."""
    params = parse_params(request.method, request.params)
    labels = target_labels(request.target, profile, max_labels)
    roles = _roles(request, profile)
    _check_protected(request, profile)
    request = request.model_copy(update={"exclude": [*request.exclude, *request.protected]})
    _check_weight(request, profile)
    _check_evaluation(request, profile)
    group = _group(request, profile)
    dates = _usable_dates(request, profile, group)
    columns = [column for column in _training_columns(request, profile, roles) if column.name not in dates]
    types = {column.name: "number" if column.type == "number" else "category" for column in columns}
    names = [column.name for column in profile.columns]
    types |= dict.fromkeys(dates, "date")
    features = chosen_features(request.features, request.method, types, names)
    held_out, asked = request.evaluation.kind != "none", () if features == "auto" else features
    offered = with_features_of(origin, asked)
    dates = [name for name in dates if features == "auto" or any(name in feature.of for feature in offered)]
    if not columns and not dates:
        raise _nothing_left(request, profile, roles)
    params.check(list(labels), {column.name: "number" if column.type == "number" else "category" for column in columns})
    texts = [column for column in columns if column.left_out and column.type != "number"]
    start = start_of(request, origin, profile, types, asked, params)
    specs = {name: widened(spec, origin) for name, spec in outline(profile).items()}
    decision, positive = Decision.of(request), positive_label(request.positive, labels)
    if request.positive is None and request.weight is None:  # weights are known only to the job
        check_side(decision, labels)
    overridden = check_training(
        decision, request.target, list(labels), params, specs, offered, held_out=held_out, positive=positive
    )
    gaps = {column.name: column.missing for column in profile.columns}
    check_gaps(decision, gaps | {each.name: max(gaps.get(name, 0) for name in each.of) for each in offered})
    return Plan(
        overridden=tuple(overridden),
        start=start,
        favourable=named_label(request.favourable, list(labels)),
        params=params,
        columns=tuple(column.name for column in columns),
        features=features,
        dates=tuple(dates),
        positive=positive,
        group=group,
        warnings=[
            *_dataset_warnings(profile, {*roles, *request.include, *(set(request.exclude) - {group})}, group),
            *label_warnings(profile.column(request.target), labels),
            *(_unusable(column) for column in texts if never_repeats(column, profile.rows)),
            *(start.warnings if start else ()),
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
            raise InputError(f"{name!r} is already the {roles[name]}. Choose another column.", field=field)
        roles[name] = field
    return roles


def _check_exist(field: str, names: list[str], profile: Profile) -> None:
    known = {column.name for column in profile.columns}
    for name in names:
        if name not in known:
            try:
                profile.column(name)
            except InputError as error:
                raise InputError(error.fact, field=field) from None


def _check_protected(request: TrainingRequest, profile: Profile) -> None:
    _check_exist("protected", request.protected, profile)
    if request.target in request.protected:
        raise InputError(f"The target {request.target!r} cannot be protected. Choose another.", field="protected")
    if both := sorted(set(request.protected) & set(request.include)):
        raise InputError(f"A column cannot be both included and protected: {listed(both)}.", field="include")
    if request.favourable is not None and not request.protected:
        raise InputError("It is for the fairness of protected columns, and none is named.", field="favourable")


def _check_weight(request: TrainingRequest, profile: Profile) -> None:
    if request.weight is None:
        return
    column = profile.column(request.weight)
    if column.type != "number" or column.min is None or column.max is None:
        raise InputError(f"{column.name!r} does not hold numbers. Choose a number column.", field="weight")
    if column.min < 0 or not 0 < column.max <= _LARGEST_WEIGHT:
        raise InputError(
            f"{column.name!r} runs from {column.min:g} to {column.max:g}. Weights must not be negative or above"
            f" {_LARGEST_WEIGHT:g}, and not all 0.",
            field="weight",
        )
    if column.missing > profile.column(request.target).missing:
        raise InputError(
            f"{column.name!r} is missing in {column.missing:,} of the rows. Give every row a weight, and 0 to"
            " leave one out.",
            field="weight",
        )


def _check_evaluation(request: TrainingRequest, profile: Profile) -> None:
    if request.baselines and request.evaluation.kind == "none":
        raise InputError("Baselines are measured on test rows, and this job has no evaluation.", field="baselines")
    if request.group is not None and profile.column(request.group).distinct < 2:
        raise InputError(f"{request.group!r} has fewer than two values, so no group could be held out.", field="group")
    if isinstance(request.evaluation, TimeSplit):
        column = profile.column(request.evaluation.column)
        if fault := column.time_fault:
            raise InputError(fault.fact, *fault.remedies, field="evaluation.column")
        if column.distinct < 2:
            raise InputError(
                f"{column.name!r} has fewer than two values, so no row is the latest.", field="evaluation.column"
            )


def _training_columns(request: TrainingRequest, profile: Profile, roles: dict[str, str]) -> list[ColumnProfile]:
    _check_exist("exclude", request.exclude, profile)
    _check_exist("include", request.include, profile)
    exclude, include = set(request.exclude), set(request.include)
    if both := sorted(exclude & include):
        raise InputError(f"A column cannot be both included and excluded: {listed(both)}.", field="include")
    if request.target in include:
        raise InputError(f"The target {request.target!r} cannot predict itself. Remove it.", field="include")
    return [
        column
        for column in profile.columns
        if column.name in include or not (column.left_out or column.name in exclude or column.name in roles)
    ]


def _usable_dates(request: TrainingRequest, profile: Profile, group: str | None) -> list[str]:
    """An included date is a category, unless a listed feature needs it. The column of a time split may be used."""
    asked = (
        {name for feature in request.features for name in feature.of} if isinstance(request.features, list) else set()
    )
    barred = {request.target, request.weight, group, *request.exclude, *(set(request.include) - asked)}
    dates = (column for column in profile.columns if column.type == "date" and not column.date_fault)
    return [column.name for column in dates if column.name not in barred]


def _nothing_left(request: TrainingRequest, profile: Profile, roles: dict[str, str]) -> InputError:
    left_out = [column.name for column in profile.columns if column.left_out and column.name not in roles]
    fact = f"No column is left to learn {request.target!r} from."
    if left_out:
        return InputError(f"{fact} Left out by default: {listed(left_out)}.", Remedy("To keep one", "include"))
    return InputError(f"{fact} Add one.")


def _group(request: TrainingRequest, profile: Profile) -> str | None:
    """Unless one is named, an identifier that repeats.

    A time split takes none by itself, since a model in use meets its old customers again too.
    """
    if request.group is not None or request.evaluation.kind in ("time", "none"):
        return request.group

    taken = {request.target, request.weight, *request.include}
    return choose_group((column for column in profile.columns if column.name not in taken), profile.rows)


def _dataset_warnings(profile: Profile, named: set[str], group: str | None) -> Iterator[DataWarning]:
    """What a dataset says of a column that is left out by default need not hold for this job."""
    for warning in profile.warnings:
        if warning.code in LEFT_OUT_CODES and warning.column in named:
            continue
        if warning.code == "repeated_identifier" and warning.column:
            plain = left_out_warning(warning.column, "group")
            yield as_group(plain) if warning.column == group else plain.with_fact(f"{plain.fact} It is not the group.")
        else:
            yield warning


def _unusable(column: ColumnProfile) -> DataWarning:
    message = (
        f"{column.name!r} is included as a category, but its values hardly repeat, so rules can only test whether it"
        " is missing. Derive a column that can be used, such as an age in days or a keyword flag."
    )
    return DataWarning(code="unusable_column", column=column.name, message=message)
