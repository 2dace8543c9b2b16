"""The one rule that is open in the editor, as it was typed. `templates/parts/open_rule.html` draws its fields."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from evorules.errors import InputError
from evorules.rules.checks import COMPARISONS
from evorules.rules.conditions import MAX_STEPS, Comparison, Condition, Membership, Presence, Within
from evorules.rules.definition import MAX_POINTS, MAX_SCORE, Rule
from evorules.rules.phrases import number_text
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import signed_worth
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.readers import category_reader
from evorules_service.ui.forms import Form, number, validated, whole_number

Tested = NumberSpec | CategorySpec

_STEP_FIELDS = ("step", "last", "missing_steps")
_WORDING_FIELDS = ("code", "reason", "missed_code", "missed_reason")


def subjects(rule_set: RuleSet, columns: Sequence[Spec] = ()) -> list[Tested]:
    """What a condition may test: the columns but for dates, and then the features. Default: the rule set's columns."""
    tested = [spec for spec in columns or rule_set.columns if not isinstance(spec, DateSpec)]
    return [*tested, *(NumberSpec(name=feature.name) for feature in rule_set.features)]


@dataclass
class OpenCondition:
    """It has the fields of every op, and `op` says which of them count."""

    spec: Tested
    op: str
    threshold: str = ""
    values: list[str] = field(default_factory=list)
    ranges: list[tuple[str, str]] = field(default_factory=list)
    or_missing: bool = False
    steps: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    """Values that were typed, and that the column does not have."""

    @classmethod
    def of(cls, condition: Condition, spec: Tested) -> Self:
        typed = cls(spec, condition.op, or_missing=not isinstance(condition, Presence) and condition.or_missing)
        if isinstance(condition, Comparison):
            typed.threshold = number_text(condition.value)
            if condition.step is not None:
                typed.steps = {name: _text(getattr(condition, name)) for name in _STEP_FIELDS}
        elif isinstance(condition, Membership):
            typed.values = list(condition.value)
        elif isinstance(condition, Within):
            typed.ranges = [(_text(above), _text(at_most)) for above, at_most in condition.value]
        return typed

    @classmethod
    def posted(cls, form: Form, prefix: str, spec: Tested) -> Self:
        ranges = zip(form.all(f"{prefix}.above"), form.all(f"{prefix}.at_most"), strict=False)
        typed = cls(
            spec,
            op=form.text(f"{prefix}.op"),
            threshold=form.text(f"{prefix}.threshold"),
            values=form.choices(f"{prefix}.values", spec.values) if isinstance(spec, CategorySpec) else [],
            ranges=[ends for ends in ranges if any(ends)],
            or_missing=bool(form.text(f"{prefix}.or_missing")),
            steps=form.filled(*_STEP_FIELDS, prefix=f"{prefix}."),
        )
        if isinstance(spec, CategorySpec) and (lines := [*filter(str.strip, form.text(f"{prefix}.more").splitlines())]):
            codes = dict(zip(lines, map(category_reader(spec), lines), strict=True))
            typed.values = list(dict.fromkeys([*typed.values, *(spec.values[at] for at in codes.values() if at >= 0)]))
            typed.unknown = [line for line, at in codes.items() if at < 0]
        return typed

    def to_dict(self, prefix: str) -> dict[str, Any]:
        condition: dict[str, Any] = {"column": self.spec.name, "op": self.op}
        if self.op in ("missing", "present"):
            return condition
        if self.op in COMPARISONS:
            condition["value"] = number(self.threshold, f"{prefix}.threshold")
            condition |= self._steps(condition["value"], prefix)
        elif self.op == "within":
            condition["value"] = self._ranges(prefix)
        elif self.unknown:
            raise InputError(f"The model knows no value {self.unknown[0]!r} in this column.", field=prefix)
        elif self.values:
            condition["value"] = self.values
        else:
            raise InputError("Tick at least one value.", field=prefix)
        return {**condition, "or_missing": self.or_missing}

    def _steps(self, first: float, prefix: str) -> dict[str, Any]:
        if not {"step", "last"} & set(self.steps):
            return {}
        step, last = (number(self.steps.get(name, ""), f"{prefix}.{name}") for name in ("step", "last"))
        if step <= 0:
            raise InputError("This must be above 0.", field=f"{prefix}.step")
        unchecked = Comparison(column="", op=">", value=first).model_copy(
            update={"op": self.op, "step": step, "last": last}
        )
        if not (count := len(unchecked.thresholds)):
            raise InputError(
                f"This must be {'above' if unchecked.rising else 'below'} {_text(first)}.", field=f"{prefix}.last"
            )
        if count > MAX_STEPS:
            raise InputError(f"A rule counts at most {MAX_STEPS} times. Take a larger step.", field=f"{prefix}.step")
        if self.or_missing:
            fact = "With steps, untick “or is missing”, and say here how often a missing value counts."
            raise InputError(fact, field=f"{prefix}.missing_steps")
        passed = whole_number(self.steps.get("missing_steps", "0"), f"{prefix}.missing_steps", 0, count)
        return {"step": step, "last": last, "missing_steps": passed}

    def _ranges(self, prefix: str) -> list[list[float | None]]:
        """Returns the typed ranges in rising order, with None for an open end. Raises InputError if two touch."""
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
    """`at` is its position in the draft, and one past the end for a new rule.

    `points` is the weight. With two labels it has the sign that the report shows, from which the label follows.
    """

    at: int
    id: str
    label: str
    points: str
    conditions: list[OpenCondition] = field(default_factory=list)
    wording: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, at: int, rule_set: RuleSet) -> Self:
        rule, specs = rule_set.rules[at], {spec.name: spec for spec in subjects(rule_set)}
        conditions = [OpenCondition.of(condition, specs[condition.column]) for condition in rule.conditions]
        wording = {name: text for name in _WORDING_FIELDS if (text := getattr(rule, name))}
        return cls(
            at,
            rule.id,
            rule.label,
            _text(signed_worth(rule, rule_set) if rule_set.scale else rule.weight),
            conditions,
            wording,
        )

    @classmethod
    def posted(cls, form: Form, at: int, rule_set: RuleSet) -> Self:
        specs = form.choices("column", subjects(rule_set))
        conditions = [OpenCondition.posted(form, f"c{place}", spec) for place, spec in enumerate(specs)]
        label = form.choice("label", rule_set.labels) or rule_set.labels[-1]
        return cls(at, form.text("id"), label, form.text("points"), conditions, form.filled(*_WORDING_FIELDS))

    def to_rule(self, rule_set: RuleSet) -> Rule:
        """What a form cannot send back exactly is taken from the rule as it was, so opening one changes nothing."""
        if not self.conditions:
            raise InputError("A rule needs a condition. Add one, or cancel.", field="new_column")
        old = rule_set.rules[self.at] if self.at < len(rule_set.rules) else None
        if old:
            keep_order_of_values(self.conditions, old.conditions)
        conditions = [condition.to_dict(f"c{place}") for place, condition in enumerate(self.conditions)]
        if stepped := [place for place, condition in enumerate(conditions) if "step" in condition][1:]:
            raise InputError("Only one condition of a rule may have steps.", field=f"c{stepped[0]}.step")
        wording = {name: as_before(text, getattr(old, name, None)) for name, text in self.wording.items()}
        fields = {"id": old.id if old else self.id, "conditions": conditions, **wording, **self._outcome(rule_set, old)}
        rule = validated(Rule, fields)
        each = abs(rule_set.calibration.per_point * (rule.points or 0)) if rule_set.calibration else rule.weight
        if (each or 0) * rule.steps > MAX_SCORE:
            raise InputError("This is more than a rule can be worth. Give it fewer points.", field="points")
        return rule

    def _outcome(self, rule_set: RuleSet, old: Rule | None) -> dict[str, Any]:
        if not rule_set.weighted:
            return {"label": self.label}
        if (scale := rule_set.scale) is None:
            return {"label": self.label, "weight": _weight(number(self.points, "points"))}
        given = self.points
        points = whole_number(given, "points", -MAX_POINTS, MAX_POINTS) if scale.has_points else number(given, "points")
        if not points:
            raise InputError("A rule of 0 points does nothing. Give it some, or remove it.", field="points")
        label = rule_set.labels[scale.positive if points * scale.sign > 0 else 1 - scale.positive]
        is_same = old is not None and signed_worth(old, rule_set) == points
        if scale.has_points:
            return {"label": label, "points": points, "weight": old.weight if old and is_same else None}
        return {"label": label, "weight": old.weight if old and is_same else _weight(abs(points))}


def _weight(points: float) -> float:
    if not 0.001 <= points <= MAX_SCORE:
        advice = " To count against this label, give the points to the others." if points < 0 else ""
        raise InputError(f"A rule is worth from 0.001 to {MAX_SCORE:,} points.{advice}", field="points")
    return points


def as_before(typed: str, before: str | None) -> str:
    """A browser drops the line ends from a field of one line."""
    return before if before and re.sub("[\r\n]", "", before) == typed else typed


def keep_order_of_values(conditions: list[OpenCondition], before: Sequence[Condition]) -> None:
    """Checkboxes come in the column's order, which would make a rule that was only opened count as changed."""
    orders = {frozenset(old.value): old.value for old in before if isinstance(old, Membership)}
    for condition in conditions:
        condition.values = list(orders.get(frozenset(condition.values), condition.values))


def _text(given: float | None) -> str:
    return "" if given is None else number_text(given)
