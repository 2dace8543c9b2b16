"""What a request inherits from the model that it starts from.

Every option that the request does not name carries over. The functions here take out what no longer fits: an option
that names a column which the table lacks, or one that the request has ruled out by another.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Any, TypeVar

from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD, declared
from evorules.remedies import Remedy
from evorules.rules.features import feature_named
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import spelled
from evorules.tables.labels import find_label
from evorules.tables.profile.schema import Schema
from evorules.tables.specs import listed_specs
from evorules.tables.values.columns import Spec
from evorules.training.request import INHERITED, TrainingRequest
from evorules.training.spec import Parent, TrainingSpec
from evorules.warnings import DataWarning

Request = TypeVar("Request", bound=TrainingRequest)
_ROLES = {
    "exclude": "left out",
    "protected": "protected",
    "weight": "the weight",
    "count": "the count",
    "group": "the group",
}


def inherit(request: Request, parent: Parent | None, schema: Schema) -> Request:
    """Returns the request with the parent's value for each option that it does not name, and for each parameter."""
    if parent is None:
        return request
    columns, named = listed_specs(schema), request.model_fields_set

    def unless_named(whole: Request, **options: Any) -> Request:
        return whole.model_copy(update={name: value for name, value in options.items() if name not in named})

    whole = unless_named(request, **{name: getattr(parent.spec, name) for name in INHERITED})
    whole = unless_named(whole, method=method_after(parent.spec), **_roles(parent.spec, request, columns))
    usable = set(columns) - {*whole.exclude, *whole.protected, whole.target, whole.weight, whole.count, whole.group}
    whole = unless_named(whole, features=_features(parent.spec, whole.method, usable))
    whole = unless_named(whole, **_score_options(parent, request, whole.method))
    whole = unless_named(whole, **_overrides_and_wording(parent, whole, columns))
    _check_same_side(request, whole, parent)
    return whole.model_copy(update={"params": _params(parent, request, whole.method, usable) | request.params})


def method_after(spec: TrainingSpec) -> str:
    """Returns the method that a model is trained again with by default: its own, if that can start from rules."""
    return DEFAULT_METHOD if declared(spec.method).starts_from == "no rules" else spec.method


def inheritance_warnings(request: TrainingRequest, parent: Parent, schema: Schema) -> Iterator[DataWarning]:
    """Yields a warning for each option that cannot carry over. A renamed column would else be used unnoticed."""
    columns, named, before = {column.name for column in schema.columns}, request.model_fields_set, parent.spec
    if "method" not in named and method_after(before) != before.method:
        fact = f"The start's method, {before.method}, cannot start from rules. This model's is {DEFAULT_METHOD}."
        yield DataWarning.of("not_carried_over", fact)
    if _cutoff_is_inside_a_band(parent.rule_set) and not {"cutoff", "bands"} & named:
        fact = "The start's cut-off is inside its first or last band. The new one is where the last band starts."
        yield DataWarning.of("not_carried_over", fact, Remedy("For another", "cutoff"))
    for field, role in _ROLES.items():
        names = None if field in named else getattr(before, field)
        for name in [names] if isinstance(names, str) else names or ():
            if name not in columns:
                fact = f"{name!r} was {role} in the start's training, and this table has no such column."
                yield DataWarning.of("not_carried_over", fact, Remedy("If it has a new name", field))


def _roles(before: TrainingSpec, request: TrainingRequest, columns: Container[str]) -> dict[str, Any]:
    """Returns the parent's roles for those of its columns that the table has, and the request has given no other."""
    taken = {request.target, request.weight, request.count, request.group, request.time_column}

    def free(name: str | None) -> str | None:
        return name if name is not None and name in columns and name not in taken else None

    def among(names: list[str], *barred: str) -> list[str]:
        return [name for name in names if name in columns and name not in {request.target, *barred}]

    protected = request.protected if "protected" in request.model_fields_set else among(before.protected)
    return {
        "weight": free(before.weight),
        "count": free(before.count),
        "group": free(before.group),
        # Only a test by time says something about the table. Any other is a matter of how long one cares to wait.
        "evaluation": before.evaluation if free(before.time_column) else request.evaluation,
        "exclude": among(before.exclude, *request.include),
        "include": among(before.include, *request.exclude, *request.protected),
        "protected": protected,
        "favourable": before.favourable if protected else None,
    }


def _features(before: TrainingSpec, method: str, usable: set[str]) -> object:
    if isinstance(before.features, list):
        return [each for each in before.features if usable.issuperset(each.of)] or "none"
    return None if before.features == "auto" and method != before.method else before.features


def _score_options(parent: Parent, request: TrainingRequest, method: str) -> dict[str, None]:
    """Returns None for each option about the score that must not carry over."""
    if not declared(method).weighted:
        return dict.fromkeys(("cutoff", "scale", "bands"))
    dropped = {"cutoff": not _keeps_cutoff(parent, request), "scale": "max_points" in request.params}
    return dict.fromkeys(name for name, is_dropped in dropped.items() if is_dropped)


def _params(parent: Parent, request: TrainingRequest, method: str, usable: set[str]) -> dict[str, Any]:
    """Returns the parent's parameters, less those for which the request names a rival."""
    if method != parent.spec.method:
        # Its costs and its points are the model's own, and not its method's.
        spec = parent.spec.model_copy(update={"method": method, "params": {}}).describing(parent.rule_set)
    else:
        spec = parent.spec
    dropped = {"costs": not _keeps_cutoff(parent, request), "max_points": "scale" in request.model_fields_set}
    params = spec.params_without(*(name for name, is_dropped in dropped.items() if is_dropped))
    if monotone := params.get("monotone"):
        params["monotone"] = {name: label for name, label in monotone.items() if name in usable}
    return params


def _keeps_cutoff(parent: Parent, request: TrainingRequest) -> bool:
    named = request.model_fields_set
    is_refused = _cutoff_is_inside_a_band(parent.rule_set) and "bands" not in named
    return not ("cutoff" in named or "costs" in request.params or is_refused)


def _cutoff_is_inside_a_band(rule_set: RuleSet) -> bool:
    """Whether it has a cut-off that an earlier version allowed, and that a new model may not have."""
    return rule_set.scale is not None and rule_set.scale.cut_inside is not None


def _overrides_and_wording(parent: Parent, whole: TrainingRequest, columns: Mapping[str, Spec]) -> dict[str, Any]:
    """An override takes the table's spellings, and the default band if its own is gone."""
    bands, overrides = [band.name for band in whole.bands or ()], []
    for override in parent.spec.overrides or ():
        conditions = tuple(spelled(condition, columns)[0] for condition in override.conditions)
        band = override.band if override.band in bands else None
        overrides.append(override.model_copy(update={"band": band, "conditions": conditions}))
    known, wordings = (
        {*columns, *(feature.name for feature in parent.rule_set.features)},
        parent.rule_set.column_wording,
    )
    kept = {name: own for name, own in wordings.items() if name in known or feature_named(name, columns)}
    return {"overrides": overrides or None, "column_wording": kept or None}


def _check_same_side(request: TrainingRequest, whole: TrainingRequest, parent: Parent) -> None:
    """Bands and cut-offs are about `positive`, so beside another label they would mean the opposite."""
    before = parent.spec.positive
    if request.positive is None or find_label(request.positive, parent.rule_set.labels) in (None, before):
        return
    for field, has_a_side in (("bands", whole.bands), ("cutoff", whole.cutoff and not whole.cutoff.costs)):
        if has_a_side and field not in request.model_fields_set:
            fact = f"The start's is about {before!r}, and not {request.positive!r}. Give another, or null."
            raise InputError(fact, field=field)
