"""A rule set while it is edited. All of it travels in the form, so nothing is stored until it is saved.

The draft is always a valid rule set. The one rule that is open is kept as typed, and joins the draft when it closes.
"""

from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from evorules.errors import InputError
from evorules.rules.conditions import Comparison, Condition, Membership, Presence, Within
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import number_text
from evorules.rules.tidying import tidy
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.specs import listed_spec, number_spec
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules_service.ui.forms import Form, item_at, number

Spec = NumberSpec | CategorySpec


@dataclass
class OpenCondition:
    """A condition as typed. It has the fields of every op, and `op` says which of them count."""

    spec: Spec
    op: str
    threshold: str = ""
    values: list[str] = field(default_factory=list)
    ranges: list[tuple[str, str]] = field(default_factory=list)
    or_missing: bool = False

    @classmethod
    def of(cls, condition: Condition, spec: Spec) -> Self:
        typed = cls(spec, condition.op, or_missing=not isinstance(condition, Presence) and condition.or_missing)
        if isinstance(condition, Comparison):
            typed.threshold = number_text(condition.value)
        elif isinstance(condition, Membership):
            typed.values = list(condition.value)
        elif isinstance(condition, Within):
            typed.ranges = [(_end_text(above), _end_text(at_most)) for above, at_most in condition.value]
        return typed

    @classmethod
    def posted(cls, form: Form, prefix: str, spec: Spec) -> Self:
        ranges = zip(form.all(f"{prefix}.above"), form.all(f"{prefix}.at_most"), strict=False)
        return cls(
            spec,
            op=form.text(f"{prefix}.op"),
            threshold=form.text(f"{prefix}.threshold"),
            values=form.choices(f"{prefix}.values", spec.values) if isinstance(spec, CategorySpec) else [],
            ranges=[ends for ends in ranges if any(ends)],
            or_missing=bool(form.text(f"{prefix}.or_missing")),
        )

    def to_dict(self) -> dict[str, Any]:
        condition, what = {"column": self.spec.name, "op": self.op}, f"The condition on {self.spec.name!r}"
        if self.op in ("missing", "present"):
            return condition
        value: object
        if self.op in (">", "<="):
            value = number(self.threshold, what)
        elif self.op == "within":
            value = [[number(end, what) if end else None for end in ends] for ends in self.ranges]
        else:
            value = self.values
        if value == []:
            raise InputError(f"{what} needs at least one {'range' if self.op == 'within' else 'value'}.")
        return {**condition, "value": value, "or_missing": self.or_missing}


@dataclass
class OpenRule:
    """`at` is its position in the draft, and one past the end for a new rule."""

    at: int
    id: str
    label: str
    weight: str
    conditions: list[OpenCondition]


@dataclass
class Draft:
    rule_set: RuleSet
    open: OpenRule | None = None

    @classmethod
    def posted(cls, form: Form, rule_set: RuleSet) -> Self:
        at = form.choice("open", range(len(rule_set.rules) + 1))
        if at is None:
            return cls(rule_set)
        specs = form.choices("column", rule_set.columns)
        conditions = [OpenCondition.posted(form, f"c{place}", spec) for place, spec in enumerate(specs)]
        label = item_at(form.text("label"), rule_set.labels)
        rule_id = form.text("id")
        if at < len(rule_set.rules):
            rule_id = rule_set.rules[at].id
            _keep_order_of_values(conditions, rule_set.rules[at])
        return cls(rule_set, OpenRule(at, rule_id, label, form.text("weight"), conditions))

    def open_rule(self, position: str) -> None:
        at = item_at(position, range(len(self.rule_set.rules)))
        rule, specs = self.rule_set.rules[at], {spec.name: spec for spec in self.rule_set.columns}
        conditions = [OpenCondition.of(condition, specs[condition.column]) for condition in rule.conditions]
        self.open = OpenRule(at, rule.id, rule.label, _end_text(rule.weight), conditions)

    def open_new_rule(self, original: RuleSet) -> None:
        """It does not take the id of a removed rule, or it would read as a change of that one."""
        taken = {rule.id for rule in (*self.rule_set.rules, *original.rules)}
        rule_id = next(f"r{place}" for place in count(len(original.rules) + 1) if f"r{place}" not in taken)
        self.open = OpenRule(len(self.rule_set.rules), rule_id, self.rule_set.labels[-1], "1", [])

    def add_condition(self, spec: Spec) -> None:
        if spec not in self.rule_set.columns:
            self._change(columns=[*self.rule_set.columns, spec])
        self._opened().conditions.append(OpenCondition(spec, ">" if isinstance(spec, NumberSpec) else "in"))

    def remove_condition(self, position: str) -> None:
        conditions = self._opened().conditions
        del conditions[item_at(position, range(len(conditions)))]

    def close(self) -> None:
        """Raises InputError, and leaves the rule open, unless it is one that could be saved."""
        if self.open is None:
            return
        if not self.open.conditions:
            raise InputError(f"Rule {self.open.id} has no condition. Add one, or cancel.")
        rules: list[Rule | dict[str, Any]] = list(self.rule_set.rules)
        rules[self.open.at : self.open.at + 1] = [
            {
                "id": self.open.id,
                "label": self.open.label,
                "weight": number(self.open.weight, "The field Points") if self.rule_set.policy == "weighted" else None,
                "conditions": [condition.to_dict() for condition in self.open.conditions],
            }
        ]
        changed = RuleSet.from_dict({**dict(self.rule_set), "rules": rules})
        tidy(changed)
        self.rule_set, self.open = changed, None

    def remove_rule(self, position: str) -> None:
        removed = item_at(position, self.rule_set.rules)
        self._change(rules=[rule for rule in self.rule_set.rules if rule is not removed])

    def move_up(self, position: str) -> None:
        rules = list(self.rule_set.rules)
        at = item_at(position, range(len(rules)))
        rules.insert(max(at - 1, 0), rules.pop(at))
        self._change(rules=rules)

    def set_start(self, form: Form) -> None:
        """What holds before any rule matches: the starting scores, or the default label."""
        labels, base = self.rule_set.labels, self.rule_set.base or {}
        if self.rule_set.policy != "weighted":
            if (default := form.choice("default", labels)) not in (None, self.rule_set.fallback):
                self._change(default=default)
            return
        typed = zip(labels, form.all("base"), strict=False)
        scores = {label: number(text, f"The starting score of {label!r}") for label, text in typed}
        if changed := {label: score for label, score in scores.items() if score != base.get(label, 0)}:
            self._change(base=base | changed)

    def _opened(self) -> OpenRule:
        if self.open is None:
            raise InputError("No rule is open. Choose Edit beside one first.")
        return self.open

    def _change(self, **fields: object) -> None:
        self.rule_set = RuleSet.from_dict({**dict(self.rule_set), **fields})


def testable_columns(rule_set: RuleSet, profile: Profile | None, options: ReadOptions) -> list[Spec]:
    """The rule set's columns and those of its dataset, by name: an order that adding one does not change."""
    specs: dict[str, Spec] = {}
    for column in profile.columns if profile else ():
        if column.left_out or column.name == rule_set.target:
            continue
        if column.type == "number":
            specs[column.name] = number_spec(column, options)
        elif profile and column.labels:
            specs[column.name] = listed_spec(column, profile.reading.missing, options)
    specs |= {spec.name: spec for spec in rule_set.columns}
    return sorted(specs.values(), key=lambda spec: (spec.name.casefold(), spec.name))


def _keep_order_of_values(conditions: list[OpenCondition], rule: Rule) -> None:
    """Checkboxes come in the column's order, which would make a rule that was only opened count as changed."""
    orders = {frozenset(old.value): old.value for old in rule.conditions if isinstance(old, Membership)}
    for condition in conditions:
        condition.values = list(orders.get(frozenset(condition.values), condition.values))


def _end_text(end: float | None) -> str:
    return "" if end is None else number_text(end)
