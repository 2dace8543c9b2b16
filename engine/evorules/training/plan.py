"""Resolves a request against a table's schema, so that what can be refused is refused before any row is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from evorules.decisions.applying import check_side, neither_is_rare
from evorules.errors import InputError
from evorules.methods.method import Params
from evorules.methods.registry import parse_params
from evorules.rules.definition import Override, Rule
from evorules.rules.features import Feature, features_named
from evorules.tables.labels import named_label
from evorules.tables.profile.schema import Profile, Schema
from evorules.tables.specs import listed_specs
from evorules.tables.values.columns import CategorySpec
from evorules.training.features import chosen_features
from evorules.training.file_checks import file_warnings
from evorules.training.inheritance import inherit, inheritance_warnings
from evorules.training.policy import DecisionPolicy, plan_policy
from evorules.training.request import TrainingOptions, TrainingRequest
from evorules.training.roles import ColumnRoles, column_roles, nothing_left
from evorules.training.spec import Parent, TrainingSpec
from evorules.training.starting import RuleSchema, Start, plan_start
from evorules.training.target import rarer_label, target_labels
from evorules.warnings import DataWarning


@dataclass(frozen=True)
class Plan:
    """A spec, and what it means for one table."""

    spec: TrainingSpec
    params: Params
    columns: tuple[str, ...]
    """Those that the rules may test, in the table's order."""
    dates: tuple[str, ...]
    """Those that features may use."""
    features: tuple[Feature, ...] | Literal["auto"]
    group: str | None
    start: Start | None
    policy: DecisionPolicy
    warnings: list[DataWarning]

    def by_weight(self, weights: Mapping[str, float]) -> Self:
        """Returns the plan for rows whose labels have these weights, which decide the default label of interest."""
        spec = self.spec
        if (spec.weight or spec.count) and spec.positive_is == "the rarer":
            spec = _with_rarer_label(spec, weights)
            check_side(spec.decision, is_toss_up=spec.positive_is == "a toss-up")
        return replace(self, spec=spec, policy=replace(self.policy, positive=spec.positive))


def plan_training(
    request: TrainingRequest, profile: Profile, max_labels: int = 100, parent: Parent | None = None
) -> Plan:
    """Resolves a request for a file. The warnings start with those of the file that still apply."""
    labels = target_labels(request.target, profile, max_labels)
    plan = resolve(request, profile, parent)
    found = file_warnings(plan.spec, profile, labels, plan.columns, plan.group, parent)
    return replace(plan, warnings=[*found, *plan.warnings])


def resolve(request: TrainingRequest, schema: Schema, parent: Parent | None = None) -> Plan:
    """Returns what a request means for a table, with all that it inherits from the model that it starts from.

    Raises an InputError that names the field at fault, and says so if the field's value was inherited.
    """
    whole = inherit(request, parent, schema)
    try:
        plan = _plan(_spec(request, whole, schema, parent), schema, parent)
    except InputError as error:
        field, _, part = (error.field or "").partition(".")
        named, used = (own.params.get(part) if field == "params" else dict(own).get(field) for own in (request, whole))
        is_toss_up = field == "positive" and parent and parent.spec.positive_is == "a toss-up"
        if named == used or is_toss_up:
            raise
        fact = f"{error.fact} This carries over from the start, unless the request names another."
        raise type(error)(fact, *error.remedies, field=error.field) from None
    return replace(plan, warnings=[*plan.warnings, *(inheritance_warnings(request, parent, schema) if parent else ())])


def _spec(request: TrainingRequest, whole: TrainingRequest, schema: Schema, parent: Parent | None) -> TrainingSpec:
    """Returns the options to train with, and the label of interest. `whole` is the request with what it inherits."""
    labels = schema.column(whole.target).labels or {}
    options = {name: getattr(whole, name) for name in TrainingOptions.model_fields}
    spelled = {field: named_label(options[field], labels, field) for field in ("positive", "favourable")}
    spec = TrainingSpec(**options | spelled)
    if spec.positive is None:
        spec = _with_rarer_label(spec, labels)
        # Until the weights are read, the count of rows stands in for them, and nothing is refused on its word.
        return spec.model_copy(update={"positive_is": "the rarer"}) if spec.weight or spec.count else spec
    is_toss_up = request.positive is None and parent is not None and parent.spec.positive_is == "a toss-up"
    return spec.model_copy(update={"positive_is": "a toss-up"}) if is_toss_up else spec


def _with_rarer_label(spec: TrainingSpec, weights: Mapping[str, float]) -> TrainingSpec:
    """Returns the spec with the default label of interest, for labels of these weights."""
    why = "a toss-up" if neither_is_rare(weights.values()) else "the rarer"
    return spec.model_copy(update={"positive": rarer_label(weights), "positive_is": why})


def _plan(spec: TrainingSpec, schema: Schema, parent: Parent | None) -> Plan:
    params, roles = parse_params(spec.method, spec.params), column_roles(spec, schema)
    features = chosen_features(spec.features, spec.method, roles.types, schema)
    offered = () if features == "auto" else features
    inherited = [feature.anew() for feature in parent.rule_set.features] if parent else []
    known_features = tuple(dict.fromkeys((*offered, *inherited)))
    named = _named_features(spec, schema, known_features)
    known_features += named
    columns = [name for name, kind in roles.types.items() if kind != "date"]
    dates = [name for name, kind in roles.types.items() if kind == "date"]
    dates = [name for name in dates if features == "auto" or any(name in each.of for each in known_features)]
    if not columns and not dates:
        raise nothing_left(spec, schema)
    labels = tuple(schema.column(spec.target).labels or ())
    params.check(labels, {name: "number" if roles.types[name] == "number" else "category" for name in columns})
    start = plan_start(spec, parent, _rule_schema(spec, schema, roles, (*offered, *named)), params.constraints)
    check_side(spec.decision, is_toss_up=spec.positive_is == "a toss-up")
    return Plan(
        spec=spec.model_copy(update={"last_number": start.given.last_number}) if start else spec,
        params=params,
        columns=tuple(columns),
        dates=tuple(dates),
        features=features,
        group=roles.group,
        start=start,
        policy=plan_policy(spec, schema, params.constraints, known_features, parent),
        warnings=list(start.warnings) if start else [],
    )


def _named_features(spec: TrainingSpec, schema: Schema, known: Sequence[Feature]) -> tuple[Feature, ...]:
    """Returns the features that given rules and overrides test under their usual names, such as `debt / income`."""
    parts: list[Rule | Override] = [*(spec.start_from if isinstance(spec.start_from, list) else ())]
    parts += spec.overrides or ()
    names = {feature.name for feature in known}
    tested = (each.column for part in parts for each in part.conditions if each.column not in names)
    return tuple(features_named(tested, {column.name for column in schema.columns}))


def _rule_schema(spec: TrainingSpec, schema: Schema, roles: ColumnRoles, features: Sequence[Feature]) -> RuleSchema:
    specs = {
        name: own if own.type == roles.types[name] else CategorySpec(name=name, values=())  # an included date
        for name, own in listed_specs(schema).items()
        if name in roles.types
    }
    return RuleSchema(spec.target, tuple(schema.column(spec.target).labels or ()), specs, features, roles.barred)
