"""Checks a start against a table's columns, so that a rule which cannot be used is refused before a job exists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from evorules.errors import InputError, LimitError
from evorules.methods.examples import Examples
from evorules.methods.method import Constraints
from evorules.methods.registry import DEFAULT_METHOD, METHODS, declared
from evorules.rules.checks import RISING
from evorules.rules.conditions import Condition, Membership, Presence, is_stepped
from evorules.rules.definition import Rule
from evorules.rules.features import Feature
from evorules.rules.given import Given, last_number
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import spelled
from evorules.rules.text import condition_text
from evorules.rules.tidying import tidy
from evorules.tables.labels import find_label, listed
from evorules.tables.profile.schema import no_such_column, value_hint
from evorules.tables.values.columns import CategorySpec, Spec
from evorules.training.given import MAX_GIVEN, numbered
from evorules.training.schemes import Holdout, TimeSplit
from evorules.training.spec import Parent, TrainingSpec
from evorules.warnings import DataWarning


@dataclass(frozen=True)
class RuleSchema:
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
    """The rules that a training starts from.

    `rule_set` is what the new model is compared with. Without a `parent`, the request gave a list of rules.
    """

    rule_set: RuleSet
    given: Given
    parent: Parent | None
    warnings: list[DataWarning]

    @property
    def trained(self) -> bool:
        return self.parent is not None and self.parent.spec.trained

    @property
    def for_folds(self) -> Given:
        """A trained rule may have seen the test rows, so folds take only those that must stay."""
        return replace(self.given.keeping(self.given.locked_rules), prior={}) if self.trained else self.given

    @property
    def afresh(self) -> bool:
        """Whether the folds go without some of its rules."""
        return len(self.for_folds.rules) < len(self.given.rules)

    def on(self, examples: Examples) -> "Start":
        """Returns the start once it is checked against the rows too, which show all of a column's values."""
        specs = {name: column.spec for name, column in examples.by_name.items()}
        schema = RuleSchema(examples.target, examples.labels, specs)
        rules = tuple(_as_spelled(rule, schema, self.parent is not None) for rule in self.given.rules)
        return replace(self, given=replace(self.given, rules=rules))


def plan_start(spec: TrainingSpec, parent: Parent | None, schema: RuleSchema, constraints: Constraints) -> Start | None:
    """Returns the rules that a training starts from, if any. Raises an InputError that names the field at fault."""
    rules = _named_rules(spec, parent)
    if spec.recalibrate:
        _check_recalibration(spec, parent, schema)
    start = None if rules is None else _start(rules, spec, parent, schema, constraints)
    if not spec.refit:
        _check_tested_rules(spec, start)
    return start


def _named_rules(spec: TrainingSpec, parent: Parent | None) -> Sequence[Rule] | None:
    if isinstance(spec.start_from, str) and parent is None:
        raise InputError("Only the service knows models by id. Pass the model to train as `start`.", field="start_from")
    if isinstance(spec.start_from, list):
        if parent is not None:
            raise InputError("Start from a model or from a list of rules, not both.", field="start_from")
        return numbered(spec.start_from)
    if parent is None and spec.locked:
        raise InputError("There are no rules to lock. Name a model or rules to start from.", field="locked")
    return parent.rule_set.rules if parent else None


def _start(
    rules: Sequence[Rule], spec: TrainingSpec, parent: Parent | None, schema: RuleSchema, constraints: Constraints
) -> Start:
    if declared(spec.method).starts_from == "no rules":
        able = ", or ".join(repr(name) for name, method in METHODS.items() if method.starts_from != "no rules")
        raise InputError(f"{spec.method!r} cannot start from rules. Take {able}.", field="method")
    if len(rules) > MAX_GIVEN:
        raise LimitError(f"It has {len(rules):,} rules, and the limit is {MAX_GIVEN}.", field="start_from")
    plain = tuple(rule.model_copy(update={"weight": None, "points": None}) for rule in rules)
    highest = parent.spec.last_number if parent else last_number(rule.id for rule in rules)
    given = Given(
        plain,
        _locked("all" if spec.recalibrate else spec.locked, rules, constraints),
        _features(parent, schema),
        highest,
    )
    given, warnings = _usable(given, schema, parent is not None, spec.method, constraints)
    given = given.keeping(_as_spelled(rule, schema, parent is not None) for rule in given.rules)
    checked = _as_rule_set(given, schema, {rule.id: rule.weight for rule in rules if not parent})
    for shared in sorted({each.id for each in spec.overrides or ()} & {rule.id for rule in given.rules}):
        raise InputError(f"{shared!r} is the id of a rule. Take one such as 'k1'.", field="overrides")
    return Start(parent.rule_set if parent else checked, given, parent, warnings)


def _check_recalibration(spec: TrainingSpec, parent: Parent | None, schema: RuleSchema) -> None:
    if not (parent and parent.rule_set.scale and declared(spec.method).weighted):
        fact = f"Only a {DEFAULT_METHOD!r} model of two labels has risks to recalibrate. Name one to start from."
        raise InputError(fact, field="recalibrate")
    if set(schema.labels) != set(parent.rule_set.labels) or schema.target != parent.rule_set.target:
        fact = f"The table must have the model's target {parent.rule_set.target!r}, and its labels, spelled alike."
        raise InputError(fact, field="recalibrate")


def _check_tested_rules(spec: TrainingSpec, start: Start | None) -> None:
    """Refuses `refit: false` unless there is one test, and it takes all of the start's rules."""
    scheme = spec.evaluation
    if not (isinstance(scheme, TimeSplit) or (isinstance(scheme, Holdout) and scheme.repeats == 1)):
        fact = "The tested rules can be stored only after a test by time, or a single hold-out (one repeat)."
        raise InputError(fact, field="refit")
    if start and start.afresh:
        fact = "A test takes only a trained start's locked rules, so the others would be lost. Lock them all, or refit."
        raise InputError(fact, field="refit")


def _locked(
    locked: Sequence[str] | Literal["all"] | None, rules: Sequence[Rule], constraints: Constraints
) -> frozenset[str]:
    ids = [rule.id for rule in rules]
    chosen = frozenset(ids if locked == "all" else locked or ())
    if unknown := sorted(chosen.difference(ids)):
        raise InputError(f"There is no rule {unknown[0]!r}. The rules are {listed(ids, 100)}.", field="locked")
    if len(chosen) > (most := constraints.max_rules or MAX_GIVEN):
        raise InputError(f"It is {most}, and {len(chosen)} rules are locked. Raise it.", field="params.max_rules")
    return chosen


def _features(parent: Parent | None, schema: RuleSchema) -> tuple[Feature, ...]:
    """Returns the features that the request offers, and those that the parent's rules use."""
    features = {feature.name: feature for feature in schema.features}
    for feature in map(Feature.anew, parent.rule_set.used_features) if parent else ():
        if features.setdefault(feature.name, feature) != feature or feature.name in {*schema.specs, *schema.barred}:
            fact = f"Its feature {feature.name!r} has the name of a column, or of another feature. Rename that."
            raise InputError(fact, field="start_from")
    return tuple(features.values())


def _usable(
    given: Given, schema: RuleSchema, of_model: bool, method: str, constraints: Constraints
) -> tuple[Given, list[DataWarning]]:
    """A model's rule that the request forbids is left behind, unless it is locked. One in a list is a mistake."""
    features, kept, warnings = {feature.name: feature for feature in given.features}, [], []
    free = [rule.id for rule in given.rules if rule.id not in given.locked]
    unwanted = free if declared(method).starts_from == "locked rules" else []
    for rule in given.rules:
        if rule.id in unwanted:
            continue
        fault = next(_faults(rule, schema, features, method, constraints.monotone), None)
        if fault and (rule.id in given.locked or not of_model):
            raise InputError(f"Rule {rule.id} {fault}.", field="start_from")
        if fault:
            warnings.append(DataWarning.of("rule_left_out", f"The start's rule {rule.id} is left out: it {fault}."))
        else:
            kept.append(rule)
    if unwanted:
        fact = (
            f"The method {method} keeps only locked rules, so these of the start are left out: {', '.join(unwanted)}."
        )
        warnings.append(DataWarning.of("rule_left_out", fact))
    return given.keeping(kept), warnings


def _faults(
    rule: Rule, schema: RuleSchema, features: Mapping[str, Feature], method: str, monotone: Mapping[str, str]
) -> Iterator[str]:
    for condition in rule.conditions:
        feature = features.get(condition.column)
        inputs = feature.of if feature else (condition.column,)
        for name in inputs:
            if name in schema.barred:
                yield f"tests {name!r}, which {schema.barred[name]}"
            elif name not in schema.specs:
                fact = no_such_column(name, [*schema.specs, *schema.barred, *features]).fact
                raise InputError(f"Rule {rule.id}: {fact}", field="start_from")
        if is_stepped(condition) and not declared(method).weighted:
            yield f"has steps, which only {DEFAULT_METHOD!r} can count"
        for at, name in enumerate(inputs):
            if name in monotone and not _keeps_order(condition, _label(rule, schema) == monotone[name], feature, at):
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


def _label(rule: Rule, schema: RuleSchema) -> str:
    if (label := find_label(rule.label, schema.labels)) is None:
        fact = f"Rule {rule.id} is for {rule.label!r}, but the labels are {listed(schema.labels, 100)}."
        raise InputError(fact, field="start_from")
    return label


def _as_spelled(rule: Rule, schema: RuleSchema, of_model: bool) -> Rule:
    """Returns the rule with its label and its categories as the table spells them.

    A model may list values that these rows lack: it may have declined all who had them.
    """
    conditions = []
    for condition in rule.conditions:
        own, unknown = spelled(condition, schema.specs)
        if unknown and not of_model:
            spec = cast(CategorySpec, schema.specs[condition.column])
            hint = value_hint(unknown[0], spec.values)
            raise InputError(f"Rule {rule.id}: {spec.name!r} has no value {unknown[0]!r}. {hint}", field="start_from")
        conditions.append(own)
    return rule.model_copy(update={"label": _label(rule, schema), "conditions": tuple(conditions)})


def _as_rule_set(given: Given, schema: RuleSchema, weights: Mapping[str, float | None]) -> RuleSet:
    """Returns the rules as a rule set, with weights if every rule came with one. It refuses what an import would."""

    def listing(spec: Spec) -> Spec:
        if not isinstance(spec, CategorySpec):
            return spec
        named = (value for each in given.conditions if each.column == spec.name for value in each.test.values)
        return CategorySpec(name=spec.name, values=tuple(dict.fromkeys(named)))

    used = {each.column for each in given.conditions}.union(*(feature.of for feature in given.features))
    fields = {
        "policy": "weighted",
        "target": schema.target,
        "labels": schema.labels,
        "columns": [listing(spec) for name, spec in schema.specs.items() if name in used],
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
