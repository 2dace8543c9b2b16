"""Checks a start against a table's columns, so that a rule which cannot be used is refused before a job exists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from evorules.errors import InputError, LimitError
from evorules.methods.method import Params
from evorules.methods.registry import DEFAULT_METHOD
from evorules.rules.checks import RISING
from evorules.rules.conditions import Condition, Membership, Presence, is_stepped
from evorules.rules.definition import Override, Rule
from evorules.rules.features import Feature
from evorules.rules.given import Given, last_number
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import spelled
from evorules.rules.text import condition_text
from evorules.rules.tidying import tidy
from evorules.starting.origin import Origin
from evorules.starting.request import MAX_GIVEN, GivenRule, numbered
from evorules.tables.examples import Examples
from evorules.tables.profile.schema import closest_name, no_such_column
from evorules.tables.values.columns import CategorySpec, Spec
from evorules.tables.values.readers import category_reader
from evorules.training.target import listed
from evorules.warnings import DataWarning


@dataclass(frozen=True)
class Ground:
    """What given rules must fit. A category's spec without values stands for more of them than a profile lists.

    `barred` says, of each column that is not among the `specs`, why no rule may use it.
    """

    target: str
    labels: tuple[str, ...]
    specs: Mapping[str, Spec]
    features: Sequence[Feature] = ()
    barred: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Start:
    """`rule_set` is what the new model is compared with. Without an `origin`, it was a list of rules."""

    rule_set: RuleSet
    given: Given
    origin: Origin | None
    warnings: list[DataWarning]

    @property
    def trained(self) -> bool:
        return self.origin is not None and self.origin.trained

    @property
    def for_folds(self) -> Given:
        """A trained rule may have seen the test rows, so folds take only those that must stay."""
        return self.given.keeping(self.given.locked_rules) if self.trained else self.given

    @property
    def afresh(self) -> bool:
        """Whether the folds go without some of its rules."""
        return len(self.for_folds.rules) < len(self.given.rules)

    def check_overrides(self, overrides: Sequence[Override]) -> None:
        for shared in sorted({each.id for each in overrides} & {rule.id for rule in self.given.rules}):
            raise InputError(f"{shared!r} is the id of a rule. Take one such as 'k1'.", field="overrides")

    def on(self, examples: Examples) -> "Start":
        """Checked against the rows too, which show all of a column's values."""
        specs = {name: column.spec for name, column in examples.by_name.items()}
        ground = Ground(examples.target, examples.labels, specs)
        rules = tuple(_as_spelled(rule, ground, self.origin is not None) for rule in self.given.rules)
        return replace(self, given=replace(self.given, rules=rules))


def plan_start(
    source: Origin | Sequence[GivenRule] | None,
    locked: Sequence[str] | Literal["all"] | None,
    ground: Ground,
    method: str,
    params: Params,
) -> Start | None:
    """Raises an InputError that names the field at fault."""
    if source is None:
        if locked:
            raise InputError("There are no rules to lock. Name a model or rules to start from.", field="locked")
        return None
    if method == "entropy":
        raise InputError("'entropy' cannot start from rules. Take 'weighted', or 'covering'.", field="method")
    origin = source if isinstance(source, Origin) else None
    rules = list(source.rule_set.rules) if isinstance(source, Origin) else numbered(source)
    if len(rules) > MAX_GIVEN:
        raise LimitError(f"It has {len(rules):,} rules, and the limit is {MAX_GIVEN}.", field="start_from")
    plain = tuple(rule.model_copy(update={"weight": None, "points": None}) for rule in rules)
    highest = origin.highest if origin else last_number(rule.id for rule in rules)
    given = Given(plain, _locked(locked, rules, params), _features(origin, ground), highest)
    given, warnings = _usable(given, ground, origin is not None, method, params)
    given = given.keeping(_as_spelled(rule, ground, origin is not None) for rule in given.rules)
    checked = _as_rule_set(given, ground, {rule.id: rule.weight for rule in rules if not origin})
    return Start(origin.rule_set if origin else checked, given, origin, warnings)


def _locked(locked: Sequence[str] | Literal["all"] | None, rules: Sequence[Rule], params: Params) -> frozenset[str]:
    ids = [rule.id for rule in rules]
    chosen = frozenset(ids if locked == "all" else locked or ())
    if unknown := sorted(chosen.difference(ids)):
        raise InputError(f"There is no rule {unknown[0]!r}. The rules are {listed(ids, 100)}.", field="locked")
    if len(chosen) > (most := getattr(params, "max_rules", None) or MAX_GIVEN):
        raise InputError(f"It is {most}, and {len(chosen)} rules are locked. Raise it.", field="params.max_rules")
    return chosen


def _features(origin: Origin | None, ground: Ground) -> tuple[Feature, ...]:
    features = {feature.name: feature for feature in ground.features}
    for feature in map(Feature.anew, origin.rule_set.used_features) if origin else ():
        if features.setdefault(feature.name, feature) != feature or feature.name in {*ground.specs, *ground.barred}:
            fact = f"Its feature {feature.name!r} has the name of a column, or of another feature. Rename that."
            raise InputError(fact, field="start_from")
    return tuple(features.values())


def _usable(
    given: Given, ground: Ground, of_model: bool, method: str, params: Params
) -> tuple[Given, list[DataWarning]]:
    """A model's rule that the request forbids is left behind, unless it is locked. One in a list is a mistake."""
    features, kept, warnings = {feature.name: feature for feature in given.features}, [], []
    for rule in given.rules:
        if method != DEFAULT_METHOD and rule.id not in given.locked:
            continue
        fault = next(_faults(rule, ground, features, method, getattr(params, "monotone", None) or {}), None)
        if fault and (rule.id in given.locked or not of_model):
            raise InputError(f"Rule {rule.id} {fault}.", field="start_from")
        if fault:
            warnings.append(DataWarning.of("rule_left_out", f"The start's rule {rule.id} is left out: it {fault}."))
        else:
            kept.append(rule)
    if method != DEFAULT_METHOD and (free := [rule.id for rule in given.rules if rule.id not in given.locked]):
        fact = f"The method {method} keeps only locked rules, so these of the start are left out: {', '.join(free)}."
        warnings.append(DataWarning.of("rule_left_out", fact))
    return given.keeping(kept), warnings


def _faults(
    rule: Rule, ground: Ground, features: Mapping[str, Feature], method: str, monotone: Mapping[str, str]
) -> Iterator[str]:
    for condition in rule.conditions:
        feature = features.get(condition.column)
        inputs = feature.of if feature else (condition.column,)
        for name in inputs:
            if name in ground.barred:
                yield f"tests {name!r}, which {ground.barred[name]}"
            elif name not in ground.specs:
                fact = no_such_column(name, [*ground.specs, *ground.barred, *features]).fact
                raise InputError(f"Rule {rule.id}: {fact}", field="start_from")
        if is_stepped(condition) and method != DEFAULT_METHOD:
            yield f"has steps, which only {DEFAULT_METHOD!r} can count"
        for at, name in enumerate(inputs):
            if name in monotone and not _keeps_order(condition, _label(rule, ground) == monotone[name], feature, at):
                yield f"tests {condition_text(condition)}, so {monotone[name]!r} could fall as {name!r} rises"


def _keeps_order(condition: Condition, rising: bool, feature: Feature | None, position: int) -> bool:
    """Whether the rule can only count more (or, unless `rising`, less) as its input at this position rises."""
    # A divisor that falls to 0 makes the ratio missing, which keeps the order only for a plain `<=` or `<`.
    divides = feature is not None and feature.op == "ratio" and position == 1
    if isinstance(condition, Presence | Membership):
        return not divides
    rises = {check.op in RISING for option in condition.test.options for check in option if check.op != "missing"}
    if divides and (rises != {False} or condition.test.passes_missing):
        return False
    return rises == {rising == (position == 0)}


def _label(rule: Rule, ground: Ground) -> str:
    at = category_reader(CategorySpec(name="label", values=ground.labels))(rule.label)
    if at < 0:
        fact = f"Rule {rule.id} is for {rule.label!r}, but the labels are {listed(ground.labels, 100)}."
        raise InputError(fact, field="start_from")
    return ground.labels[at]


def _as_spelled(rule: Rule, ground: Ground, of_model: bool) -> Rule:
    """With its label and its categories as the table spells them.

    A model may list a value that these rows lack, as long as the condition names another that they have.
    """
    conditions = []
    for condition in rule.conditions:
        own, unknown = spelled(condition, ground.specs)
        if unknown and (not of_model or len(unknown) == len(own.test.values)):
            spec = cast(CategorySpec, ground.specs[condition.column])
            close = closest_name(unknown[0], list(spec.values[:1000]))
            hint = f"Did you mean {close!r}?" if close else f"It has {listed(spec.values)}."
            raise InputError(f"Rule {rule.id}: {spec.name!r} has no value {unknown[0]!r}. {hint}", field="start_from")
        conditions.append(own)
    return rule.model_copy(update={"label": _label(rule, ground), "conditions": tuple(conditions)})


def _as_rule_set(given: Given, ground: Ground, weights: Mapping[str, float | None]) -> RuleSet:
    """Refuses what an import would. It has weights only if every rule came with one."""

    def listing(spec: Spec) -> Spec:
        if not isinstance(spec, CategorySpec):
            return spec
        named = (value for each in given.conditions if each.column == spec.name for value in each.test.values)
        return CategorySpec(name=spec.name, values=tuple(dict.fromkeys(named)))

    used = {each.column for each in given.conditions}.union(*(feature.of for feature in given.features))
    fields = {
        "policy": "weighted",
        "target": ground.target,
        "labels": ground.labels,
        "columns": [listing(spec) for name, spec in ground.specs.items() if name in used],
        "features": given.features,
        "rules": [rule.model_copy(update={"weight": weights.get(rule.id) or 1.0}) for rule in given.rules],
    }
    try:
        rule_set = RuleSet.from_dict(fields)
        tidy(rule_set)
    except InputError as error:
        raise InputError(error.fact, field="start_from") from None
    if all(weights.values()):
        return rule_set
    return rule_set.model_copy(update={"policy": "majority", "rules": given.rules})
