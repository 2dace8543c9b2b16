"""The one rule that is open in the editor, as it was typed. `templates/parts/open_rule.html` draws its fields."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from evorules.errors import InputError
from evorules.rules.conditions import Comparison, Condition, Membership, Presence, Within
from evorules.rules.definition import MAX_SCORE, Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import number_text
from evorules.tables.values.columns import CategorySpec, NumberSpec
from evorules_service.ui.forms import Form, item_at, number

Spec = NumberSpec | CategorySpec


@dataclass
class OpenCondition:
    """It has the fields of every op, and `op` says which of them count."""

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
            typed.ranges = [(_text(above), _text(at_most)) for above, at_most in condition.value]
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

    def to_dict(self, prefix: str) -> dict[str, Any]:
        condition: dict[str, Any] = {"column": self.spec.name, "op": self.op}
        if self.op in ("missing", "present"):
            return condition
        if self.op in (">", "<="):
            condition["value"] = number(self.threshold, f"{prefix}.threshold")
        elif self.op == "within":
            condition["value"] = self._ranges(prefix)
        elif self.values:
            condition["value"] = self.values
        else:
            raise InputError("Tick at least one value.", field=prefix)
        return {**condition, "or_missing": self.or_missing}

    def _ranges(self, prefix: str) -> list[list[float | None]]:
        """In rising order, however they were typed."""
        spans = sorted(
            (number(above, prefix) if above else -math.inf, number(at_most, prefix) if at_most else math.inf)
            for above, at_most in self.ranges
        )
        if not spans:
            raise InputError("Fill in at least one end of a range.", field=prefix)
        for above, at_most in spans:
            if above >= at_most:
                fact = f"No number is above {_text(above)} and at most {_text(at_most)}. Put the lower end first."
                raise InputError(fact, field=prefix)
        if any(first[1] >= second[0] for first, second in pairwise(spans)):
            raise InputError("Two of the ranges touch or overlap. Make them one.", field=prefix)
        return [[end if math.isfinite(end) else None for end in span] for span in spans]


@dataclass
class OpenRule:
    """`at` is its position in the draft, and one past the end for a new rule."""

    at: int
    id: str
    label: str
    weight: str
    conditions: list[OpenCondition]

    @classmethod
    def of(cls, at: int, rule_set: RuleSet) -> Self:
        rule, specs = rule_set.rules[at], {spec.name: spec for spec in rule_set.columns}
        conditions = [OpenCondition.of(condition, specs[condition.column]) for condition in rule.conditions]
        return cls(at, rule.id, rule.label, _text(rule.weight), conditions)

    @classmethod
    def posted(cls, form: Form, at: int, rule_set: RuleSet) -> Self:
        specs = form.choices("column", rule_set.columns)
        conditions = [OpenCondition.posted(form, f"c{place}", spec) for place, spec in enumerate(specs)]
        rule_id = form.text("id")
        if at < len(rule_set.rules):
            rule_id = rule_set.rules[at].id
            _keep_order_of_values(conditions, rule_set.rules[at])
        return cls(at, rule_id, item_at(form.text("label"), rule_set.labels), form.text("points"), conditions)

    def to_dict(self, rule_set: RuleSet) -> dict[str, Any]:
        if not self.conditions:
            raise InputError("A rule needs a condition. Add one, or cancel.", field="new_column")
        conditions = [condition.to_dict(f"c{place}") for place, condition in enumerate(self.conditions)]
        weight = self._weight() if rule_set.weighted else None
        return {"id": self.id, "label": self.label, "weight": weight, "conditions": conditions}

    def _weight(self) -> float:
        weight = number(self.weight, "points")
        if not 0.001 <= weight <= MAX_SCORE:
            advice = " To count against this label, give the points to another." if weight < 0 else ""
            raise InputError(f"Points run from 0.001 to {MAX_SCORE:,}.{advice}", field="points")
        return weight


def _keep_order_of_values(conditions: list[OpenCondition], rule: Rule) -> None:
    """Checkboxes come in the column's order, which would make a rule that was only opened count as changed."""
    orders = {frozenset(old.value): old.value for old in rule.conditions if isinstance(old, Membership)}
    for condition in conditions:
        condition.values = list(orders.get(frozenset(condition.values), condition.values))


def _text(given: float | None) -> str:
    return "" if given is None else number_text(given)
