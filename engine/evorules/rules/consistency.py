"""What the fields of a rule set must have in common. Each fault is a ValueError that names the place and the remedy."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from evorules.rules.conditions import Condition, Membership, Presence, is_stepped, step_count
from evorules.rules.definition import MAX_SCORE, Definition, Override, Rule
from evorules.rules.features import KINDS
from evorules.rules.scale import probability_of, scale_of
from evorules.tables import labels
from evorules.tables.values.columns import CategorySpec, NumberSpec

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but no file or database can hold them
_LEAST_PER_POINT = 1e-4
_ROUNDING = 0.005 + 1e-9  # a weight may be written with two decimals


def check(rule_set: Definition) -> None:
    for text in filter(_SURROGATE.search, rule_set.texts()):
        raise ValueError(f"{text!r} holds half of a surrogate pair, which is no character: remove it")
    _check_distinct("labels", rule_set.labels)
    _check_distinct("columns", (spec.name for spec in rule_set.columns))
    _check_distinct(
        "the rules' ids", [*(rule.id for rule in rule_set.rules), *(each.id for each in rule_set.overrides)]
    )
    _check_policy(rule_set)
    _check_points(rule_set)
    _check_bands(rule_set)
    types = _types(rule_set)
    listed = {spec.name: _listed(spec) for spec in rule_set.columns if isinstance(spec, CategorySpec)}
    for spec in rule_set.columns:
        if isinstance(spec, NumberSpec) and spec.range and spec.range[0] > spec.range[1]:
            raise ValueError(f"column {spec.name!r}: its range must have the lowest value first")
    for mean in rule_set.means:
        if mean.mean > max(map(step_count, mean.conditions)):
            raise ValueError(
                f"means: {mean.mean} is more than the conditions on {mean.conditions[0].column!r} can count"
            )
    parts: list[Rule | Override] = [*rule_set.rules, *rule_set.overrides]
    for part in parts:
        where = f"{type(part).__name__.lower()} {part.id}"
        _check_label(rule_set, where, part.label)
        for number, condition in enumerate(part.conditions, 1):
            if fault := condition_fault(condition, types, listed):
                raise ValueError(f"{where}, condition {number}: {fault}")
        if stepped := sum(map(is_stepped, part.conditions)):
            if isinstance(part, Override) or not rule_set.weighted:
                raise ValueError(f"{where} has steps, which only a rule of the policy 'weighted' can: remove them")
            if stepped > 1:
                raise ValueError(f"{where} has {stepped} conditions with steps: keep the steps of one")
            if (part.weight or 0) * part.steps > MAX_SCORE:
                raise ValueError(f"{where}: over all its steps, its weight must come to at most {MAX_SCORE:,}")


def implied_by_points(rule_set: Definition) -> dict[str, Any]:
    """The `base` and the `rules`, with their weights, of a rule set with points. It must have passed `check`."""
    calibration, positive = rule_set.calibration, str(rule_set.label_of_interest)
    assert calibration is not None
    start = calibration.intercept + calibration.per_point * (rule_set.base_points or 0)
    given = rule_set.base and sum(score if label == positive else -score for label, score in rule_set.base.items())
    if abs(start) > MAX_SCORE or (rule_set.base and abs(float(given or 0) - start) > _ROUNDING):
        raise ValueError(f"base disagrees with base_points, which start {positive!r} at {start:.3f}: remove base")
    rules = []
    for rule in rule_set.rules:
        moved = calibration.per_point * (rule.points or 0)
        if (moved > 0) != (rule.label == positive):
            raise ValueError(f"rule {rule.id}: {rule.points} points speak against {rule.label!r}: change their sign")
        if abs(moved) * rule.steps > MAX_SCORE or abs((rule.weight or abs(moved)) - abs(moved)) > _ROUNDING:
            raise ValueError(
                f"rule {rule.id}: its weight disagrees with its points, which give {abs(moved):.3f}: remove the weight"
            )
        rules.append(rule.model_copy(update={"weight": rule.weight or max(round(abs(moved), 3), 0.001)}))
    return {"base": rule_set.base or {positive: round(start, 3)}, "rules": tuple(rules)}


def check_bands_on_scale(rule_set: Definition) -> None:
    """The rule set must have passed `check`, and have the weights that its points imply."""
    if (scale := scale_of(rule_set)) is None:
        return
    for (lower, start), (higher, later) in pairwise(zip(rule_set.bands[1:], scale.band_log_odds, strict=True)):
        if later <= start:
            way = "higher" if scale.sign > 0 else "lower"
            raise ValueError(f"the band {higher.name!r} must start at a {way} score than {lower.name!r}")
    if not rule_set.labels_ignore_bands and (fault := disagreement(rule_set)):
        raise ValueError(fault)


def disagreement(rule_set: Definition) -> str | None:
    """Why some record would get `positive` in the first band, or the other label in the last. None if none would."""
    if (scale := scale_of(rule_set)) is None or not scale.band_log_odds:
        return None
    bands, labels = rule_set.bands, (rule_set.labels[scale.positive], rule_set.labels[1 - scale.positive])
    if (end := scale.cut_inside) is not None:
        cut, first, last = (
            f"{probability_of(odds):.4g}"
            for odds in (-scale.cost_log_odds, *scale.band_log_odds[:1], scale.band_log_odds[-1])
        )
        return (
            f"the cut-off, a probability of {cut}, is inside the band {bands[end].name!r}, where some records would be"
            f" labelled {labels[end]!r}: put it {f'at {last}' if first == last else f'from {first} to {last}'}, remove"
            " it so that it follows the bands, or move the bands"
        )
    for override in rule_set.overrides:
        end = 0 if override.label == labels[0] else -1
        if rule_set.band_of(override) == bands[end].name:
            return (
                f"override {override.id} gives the label {override.label!r} in the band {bands[end].name!r}, which"
                f" stands for {labels[1 + end]!r}: change one of them"
            )
    return None


def _check_policy(rule_set: Definition) -> None:
    for field, by_label in (("base", rule_set.base), ("costs", rule_set.costs)):
        if by_label is not None and not rule_set.weighted:
            raise ValueError(f"{field} belongs to the policy 'weighted': remove it")
        for label in by_label or ():
            _check_label(rule_set, field, label)
    if rule_set.default is not None and rule_set.weighted:
        raise ValueError("the policy 'weighted' has no default, since base decides: remove it")
    for field, named in (("default", rule_set.default), ("positive", rule_set.positive)):
        if named is not None:
            _check_label(rule_set, field, named)
    for rule in rule_set.rules:
        if rule_set.weighted and rule.weight is None and rule.points is None and not rule_set.calibration:
            raise ValueError(f"rule {rule.id} needs a weight, as the policy is 'weighted'")
        if not rule_set.weighted and rule.weight is not None:
            raise ValueError(f"rule {rule.id} has a weight, but the policy {rule_set.policy!r} uses none")


def _check_scale(rule_set: Definition, what: str) -> None:
    if not rule_set.weighted or len(rule_set.labels) != 2:
        raise ValueError(f"{what} need the policy 'weighted' and two labels: remove them")


def _check_points(rule_set: Definition) -> None:
    calibration = rule_set.calibration
    if not calibration and rule_set.base_points is None and all(rule.points is None for rule in rule_set.rules):
        return
    _check_scale(rule_set, "points")
    if calibration is None or rule_set.base_points is None:
        raise ValueError("a model with points needs both base_points and calibration")
    if abs(calibration.per_point) < _LEAST_PER_POINT:
        raise ValueError(f"calibration.per_point must be at least {_LEAST_PER_POINT} either way")
    for rule in rule_set.rules:
        if not rule.points:
            raise ValueError(f"rule {rule.id} needs points, a whole number other than 0, as the model has points")


def _check_bands(rule_set: Definition) -> None:
    names = [band.name for band in rule_set.bands]
    if bands := rule_set.bands:
        _check_scale(rule_set, "bands")
        _check_distinct("bands", names)
        if bands[0].start or bands[0].score is not None:
            raise ValueError(f"the first band, {names[0]!r}, starts at 0: remove its 'from' or 'score'")
        for lower, higher in pairwise(bands):
            if higher.start and higher.score is not None:
                raise ValueError(f"the band {higher.name!r} has both a 'from' and a 'score': keep one")
            if higher.score is None and higher.start <= lower.start:
                raise ValueError(f"the band {higher.name!r} needs a 'from' above that of {lower.name!r}, or a 'score'")
    for override in rule_set.overrides:
        if override.band is not None and override.band not in names:
            known = labels.listed(names) or "none"
            raise ValueError(f"override {override.id} names the band {override.band!r}, but the bands are {known}")


def _types(rule_set: Definition) -> dict[str, str]:
    """Returns the type of each column and feature, by name. Raises ValueError if a feature's inputs do not suit it."""
    types: dict[str, str] = {spec.name: spec.type for spec in rule_set.columns}
    _check_distinct("columns and features", [*types, *(feature.name for feature in rule_set.features)])
    for feature in rule_set.features:
        if tuple(map(types.get, feature.of)) != (takes := KINDS[feature.op].takes):
            wanted = f"{('one', 'two')[len(takes) - 1]} of the {takes[0]} columns"
            raise ValueError(
                f"feature {feature.name!r}: {feature.op!r} is of {wanted}, not of {labels.listed(feature.of)}"
            )
    return types | {feature.name: "number" for feature in rule_set.features}


def _check_label(rule_set: Definition, where: str, label: str) -> None:
    if label not in rule_set.labels:
        raise ValueError(f"{where} names the label {label!r}, but the labels are {labels.listed(rule_set.labels)}")


def _check_distinct(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} is listed {count} times in {what}: keep one")


def _listed(spec: CategorySpec) -> set[str]:
    _check_distinct(f"the values of column {spec.name!r}", spec.values)
    if not all(text.strip() for text in (*spec.values, *spec.spellings)):
        raise ValueError(f"column {spec.name!r} lists an empty value, which is always missing: use the op 'missing'")
    listed = set(spec.values)
    if spec.fill is not None and spec.fill not in listed:
        raise ValueError(f"column {spec.name!r}: its fill {spec.fill!r} is not among its values")
    for spelling, value in spec.spellings.items():
        if value not in listed or (spelling in listed and spelling != value):
            raise ValueError(
                f"column {spec.name!r}: spellings must lead from an unlisted text to a listed value,"
                f" which {spelling!r} to {value!r} does not"
            )
    return listed


def condition_fault(condition: Condition, types: Mapping[str, str], listed: Mapping[str, set[str]]) -> str | None:
    name = condition.column
    if name not in types:
        return f"the column {name!r} is not in columns, which has {labels.listed(types, 30)}"
    if types[name] == "date":
        return f"{name!r} holds dates: test a feature of it, such as its weekday"
    if isinstance(condition, Presence):
        return None
    if not isinstance(condition, Membership):
        if name in listed:
            return f"{name!r} holds categories: use 'in' or 'not in', not {condition.op!r}"
        return None
    if name not in listed:
        return f"{name!r} holds numbers: use a comparison such as '>', or 'within', not {condition.op!r}"
    for value in condition.value:
        if value not in listed[name]:
            return f"{value!r} is not among the values of {name!r}: mend its spelling, or add it to them"
    return None
