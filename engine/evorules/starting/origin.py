"""A model as a start, and all of it that carries over into a request."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from evorules.decisions.request import Asked, LenderScale
from evorules.errors import InputError
from evorules.methods.registry import DEFAULT_METHOD
from evorules.rules.definition import Override
from evorules.rules.features import Feature, is_feature_name
from evorules.rules.given import last_number
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import spelled
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, DateColumn, Spec
from evorules.tables.values.readers import category_reader

_MOST_POINTS = 100  # the limit of `max_points`
Fields = dict[str, Any]
AnySpec = TypeVar("AnySpec", bound=Spec)


class Origin(BaseModel):
    """`request` trained the rules, or those that they are an edit of. `last_number` counts its forebears' ids too."""

    model_config = ConfigDict(frozen=True)

    rule_set: RuleSet
    request: Fields = {}
    decision: Asked = Asked()
    last_number: int = 0

    @property
    def trained(self) -> bool:
        return bool(self.request)

    @property
    def is_guessed(self) -> bool:
        """Whether its label of interest is only the one that was rarer in training, and nothing rests on that."""
        return (
            self.trained and self.request.get("positive") is None and not (self.rule_set.bands or self.decision.scale)
        )

    @property
    def cutoff_is_inside_a_band(self) -> bool:
        """Whether its cut-off is one that a new model may not have."""
        return (scale := self.rule_set.scale) is not None and scale.cut_inside is not None

    @property
    def method(self) -> str:
        """What it is trained again with, by default."""
        return "covering" if self.request.get("method") == "covering" else DEFAULT_METHOD

    def edited(self, rule_set: RuleSet) -> Self:
        """The origin of an edit, which keeps what was asked for while it keeps the outcome."""
        before = self.rule_set
        decision = Asked(
            cutoff=self.decision.cutoff if rule_set.costs == before.costs else None,
            scale=self.decision.scale if rule_set.calibration == before.calibration else None,
        )
        return self.model_copy(update={"rule_set": rule_set, "decision": decision, "last_number": self.highest})

    @property
    def highest(self) -> int:
        """The highest number in any id that it has or had."""
        parts = (*(rule.id for rule in self.rule_set.rules), *(each.id for each in self.rule_set.overrides))
        return max(self.last_number, last_number(parts))


def widened(spec: AnySpec, origin: Origin | None) -> AnySpec:
    """With the values that only its overrides name. A knock-out must outlast a table in which no row meets it."""
    if origin is None or not isinstance(spec, CategorySpec) or not spec.values:
        return spec
    tests = (condition for override in origin.rule_set.overrides for condition in override.conditions)
    lacked = (value for condition in tests for value in spelled(condition, {spec.name: spec})[1])
    return spec.model_copy(update={"values": tuple(dict.fromkeys((*spec.values, *lacked)))})


def with_values_of(origin: Origin | None, column: Column | DateColumn) -> Column | DateColumn:
    """The column, with its spec `widened`."""
    return replace(column, spec=widened(column.spec, origin)) if isinstance(column, CategoryColumn) else column


def with_features_of(origin: Origin | None, offered: Sequence[Feature]) -> tuple[Feature, ...]:
    """All that an override may test."""
    return tuple(dict.fromkeys((*offered, *(map(Feature.anew, origin.rule_set.features) if origin else ()))))


def carried_over(named: Mapping[str, Any], origin: Origin, columns: Mapping[str, Spec]) -> Fields:
    """The fields that a request gets beside those that it has `named`, and `params` with its own among them.

    What names a column that the table lacks, or one that the request has given another part, is left behind.
    """
    was = origin.request.get("method")
    method = named.get("method") or origin.method
    fields = {"method": method, **_columns(named, origin.request, columns)}
    params = dict(origin.request.get("params", {})) if was == method else {}
    request = fields | {**named}
    barred = {*(request.get("exclude") or ()), *(request.get("protected") or ())}
    usable = set(columns) - barred - {request.get(role) for role in ("target", "weight", "group")}
    if (features := origin.request.get("features")) and (was == method or features != "auto"):
        kept = features if isinstance(features, str) else [each for each in features if usable.issuperset(each["of"])]
        fields["features"] = kept or "none"
    if monotone := params.pop("monotone", None):
        params["monotone"] = {name: label for name, label in monotone.items() if name in usable}
    if params.get("max_rules"):
        params["max_rules"] = max(params["max_rules"], len(origin.rule_set.rules))  # an edit may have added some
    fields |= _decision(named, origin, params, weighted=method == DEFAULT_METHOD)
    fields["overrides"] = list(_overrides(origin.rule_set, named.get("bands", fields.get("bands")) or (), columns))
    known = {*columns, *(feature.name for feature in origin.rule_set.features)}
    wordings = origin.rule_set.column_wording.items()
    fields["column_wording"] = {name: own for name, own in wordings if name in known or is_feature_name(name, columns)}
    fields = {name: value for name, value in fields.items() if value and name not in named}
    return fields | {"params": params | (named.get("params") or {})}


def _columns(named: Mapping[str, Any], before: Fields, columns: Container[str]) -> Fields:
    """Which columns the rules may use, and the parts that others play."""
    time = (named.get("evaluation") or {}).get("column")
    roles = {named.get("target"), named.get("weight"), named.get("group"), time}
    fields = {name: before[name] for name in ("weight", "group") if before.get(name) not in roles}
    fields = {field: name for field, name in fields.items() if name in columns}
    if (scheme := before.get("evaluation", {})).get("column") in columns and scheme["column"] not in roles:
        fields["evaluation"] = scheme
    rivals = {"exclude": ("include",), "include": ("exclude", "protected"), "protected": ()}
    for field, others in rivals.items():
        barred = {named.get("target"), *(name for other in others for name in named.get(other) or ())}
        fields[field] = [name for name in before.get(field) or () if name in columns and name not in barred]
    if named.get("protected", fields["protected"]):
        fields["favourable"] = before.get("favourable")
    return fields


def _decision(named: Mapping[str, Any], origin: Origin, params: Fields, *, weighted: bool) -> Fields:
    """As the rule set has it now. Costs and a checklist's points are parameters, and so it changes `params`."""
    rule_set, own = origin.rule_set, named.get("params") or {}
    balanced, most_points = params.pop("costs", None) == "balanced", params.pop("max_points", None) or 1
    fields: Fields = {"positive": rule_set.label_of_interest or origin.request.get("positive")}
    if not weighted:
        return fields
    fields["bands"] = list(rule_set.bands)
    if origin.is_guessed:
        fields["positive"] = None if named.get("scale") or named.get("bands") else fields["positive"]
    if "cutoff" not in named and "costs" not in own and not (origin.cutoff_is_inside_a_band and "bands" not in named):
        fields["cutoff"] = origin.decision.cutoff
        if rule_set.costs and not origin.decision.cutoff:
            params["costs"] = "balanced" if balanced else rule_set.costs
    if (calibration := rule_set.calibration) and "scale" not in named and "max_points" not in own:
        fields["scale"] = origin.decision.scale or LenderScale.of(calibration)
        if calibration.per_point > 0:
            points = (abs(rule.points or 0) for rule in rule_set.rules)
            params["max_points"] = min(max([most_points, *points]), _MOST_POINTS)
    _check_same_side(named, fields, rule_set)
    return fields


def _overrides(rule_set: RuleSet, bands: Sequence[Any], columns: Mapping[str, Spec]) -> Iterator[Override]:
    """One whose band is gone gets the default."""
    names = [band.get("name") if isinstance(band, Mapping) else getattr(band, "name", None) for band in bands]
    for override in rule_set.overrides:
        conditions = tuple(spelled(condition, columns)[0] for condition in override.conditions)
        band = override.band if override.band in names else None
        yield override.model_copy(update={"band": band, "conditions": conditions, "missing": override.missing})


def _check_same_side(named: Mapping[str, Any], fields: Fields, rule_set: RuleSet) -> None:
    """Bands and cut-offs are about `positive`, so beside another they would mean the opposite."""
    if named.get("positive") is None or fields["positive"] is None:
        return
    at = category_reader(CategorySpec(name="positive", values=rule_set.labels))(named["positive"])
    if at < 0 or rule_set.labels[at] == fields["positive"]:
        return
    cutoff = fields.get("cutoff")
    for field, sided in (("bands", fields["bands"]), ("cutoff", cutoff and not cutoff.costs)):
        if sided and field not in named:
            fact = f"The start's is about {fields['positive']!r}, and not {named['positive']!r}. Give another, or null."
            raise InputError(fact, field=field)
