"""The start of a job's request, on its dataset's profile."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evorules.decisions.treatment import outline
from evorules.errors import InputError
from evorules.evaluation.schemes import Holdout, TimeSplit
from evorules.methods.method import Params
from evorules.rules.features import Feature
from evorules.scoring.checks import scale_doubts
from evorules.starting.origin import Origin
from evorules.starting.plan import Ground, Start, plan_start
from evorules.tables.profile.schema import Profile
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning


def start_of(
    request: TrainingRequest,
    origin: Origin | None,
    profile: Profile,
    types: Mapping[str, str],
    features: Sequence[Feature],
    params: Params,
) -> Start | None:
    """`types` has the columns that rules may use."""
    if isinstance(request.start_from, str) and origin is None:
        raise InputError("Only the service knows models by id. Pass the model to train as `start`.", field="start_from")
    if isinstance(request.start_from, list) and origin is not None:
        raise InputError("Start from a model or from a list of rules, not both.", field="start_from")
    source = request.start_from if isinstance(request.start_from, list) else origin
    start = plan_start(source, request.locked, _ground(request, profile, types, features), request.method, params)
    if start:
        start.check_overrides(request.overrides or ())
    if start and origin:
        start = replace(start, warnings=[*start.warnings, *_scale_doubts(origin, profile)])
    if not request.refit:
        _check_tested_rules(request, start)
    return start


def _ground(
    request: TrainingRequest, profile: Profile, types: Mapping[str, str], features: Sequence[Feature]
) -> Ground:
    specs = {
        name: spec if spec.type == types[name] else CategorySpec(name=name, values=())  # an included date
        for name, spec in outline(profile).items()
        if name in types
    }
    barred = {column.name: "is left out unless it is included" for column in profile.columns}
    barred |= dict.fromkeys(request.exclude, "is excluded") | dict.fromkeys(request.protected, "is protected")
    time = request.evaluation.column if isinstance(request.evaluation, TimeSplit) else None
    roles = {"time": time, "group": request.group, "weight": request.weight, "target": request.target}
    barred |= {name: f"is the {role}" for role, name in roles.items() if name}
    labels = tuple(profile.column(request.target).labels or ())
    return Ground(request.target, labels, specs, features, {name: barred[name] for name in barred.keys() - specs})


def _scale_doubts(origin: Origin, profile: Profile) -> list[DataWarning]:
    """Training reads a column by the table's own spec, so a threshold could be a hundred times off."""
    percents = {column.name: column.percent for column in profile.columns}
    for spec in origin.rule_set.used_columns:
        if isinstance(spec, NumberSpec) and {spec.percent, percents.get(spec.name)} == {"whole", "fraction"}:
            then, now = (12, 0.12) if spec.percent == "whole" else (0.12, 12)
            fact = f"In {spec.name!r}, 12% was {then} to the start, and is {now} here. Use the same kind of file."
            raise InputError(fact, field="start_from")
    return [warning for warning in scale_doubts(origin.rule_set, profile) if warning.code == "percent"]


def _check_tested_rules(request: TrainingRequest, start: Start | None) -> None:
    scheme = request.evaluation
    if not (isinstance(scheme, TimeSplit) or (isinstance(scheme, Holdout) and scheme.repeats == 1)):
        fact = "The tested rules can be stored only after a test by time, or a single hold-out (one repeat)."
        raise InputError(fact, field="refit")
    if start and start.afresh:
        fact = "A test takes only a trained start's locked rules, so the others would be lost. Lock them all, or refit."
        raise InputError(fact, field="refit")
