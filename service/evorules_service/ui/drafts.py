"""A rule set while it is edited. All of it travels in the form, so nothing is stored until it is saved.

The draft is always a valid rule set. The one rule that is open is kept as typed, and joins the draft when it closes.
"""

from dataclasses import dataclass
from itertools import count
from typing import Self

from evorules.errors import InputError
from evorules.rules.definition import MAX_POINTS, MAX_SCORE
from evorules.rules.features import KINDS, Feature, feature_name
from evorules.rules.gaps import tested_for_missing
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.typical import without_fills
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.specs import profiled_specs
from evorules.tables.values.columns import CategorySpec, NumberSpec, Spec
from evorules_service.ui.forms import Form, item_at, number, whole_number
from evorules_service.ui.open_rules import OpenCondition, OpenRule, Tested, subjects


@dataclass
class Draft:
    rule_set: RuleSet
    open: OpenRule | None = None

    @classmethod
    def posted(cls, form: Form, rule_set: RuleSet) -> Self:
        at = form.choice("open", range(len(rule_set.rules) + 1))
        return cls(rule_set, None if at is None else OpenRule.posted(form, at, rule_set))

    def open_rule(self, position: str) -> None:
        self.open = OpenRule.of(item_at(position, range(len(self.rule_set.rules))), self.rule_set)

    def open_new_rule(self, original: RuleSet) -> None:
        """Opens a new rule for editing.

        It does not take a removed rule's id, or it would read as a change of that one.
        """
        taken = {rule.id for rule in (*self.rule_set.rules, *original.rules)} | {each.id for each in original.overrides}
        rule_id = next(f"r{place}" for place in count(len(original.rules) + 1) if f"r{place}" not in taken)
        self.open = OpenRule(
            len(self.rule_set.rules),
            rule_id,
            self.rule_set.labels[-1],
            "-1" if (scale := self.rule_set.scale) and scale.sign < 0 else "1",
        )

    def add_condition(self, spec: Tested) -> None:
        if spec not in subjects(self.rule_set):
            self._change(columns=[*self.rule_set.columns, spec])
        self._opened().conditions.append(OpenCondition(spec, ">" if isinstance(spec, NumberSpec) else "in"))

    def add_feature(self, form: Form, columns: list[Spec]) -> None:
        """Adds a condition on it. A feature that the rule set has already keeps its name."""
        op = item_at(form.text("feature.op"), list(KINDS))
        inputs = []
        for control, takes in zip(("feature.first", "feature.second"), KINDS[op].takes, strict=False):
            spec = form.choice(control, columns)
            if spec is None or spec.type != takes or spec in inputs:
                raise InputError(f"Choose {'another' if spec in inputs else 'a'} column of {takes}s.", field=control)
            inputs.append(spec)
        of, rule_set = tuple(spec.name for spec in inputs), self.rule_set
        feature = next((known for known in rule_set.features if (known.op, known.of) == (op, of)), None)
        if feature is None:
            name = feature_name(op, of)
            while name in {rule_set.target, *(spec.name for spec in (*columns, *subjects(rule_set)))}:
                name += " (worked out)"
            feature = Feature(name=name, op=op, of=of)
            added = [spec for spec in inputs if spec not in rule_set.columns]
            self._change(columns=[*rule_set.columns, *added], features=[*rule_set.features, feature])
        self.add_condition(NumberSpec(name=feature.name))

    def remove_condition(self, position: str) -> None:
        conditions = self._opened().conditions
        del conditions[item_at(position, range(len(conditions)))]

    def close(self) -> None:
        """Raises InputError, and leaves the rule open, unless it is one that could be saved."""
        if self.open is None:
            return
        rules = list(self.rule_set.rules)
        rules[self.open.at : self.open.at + 1] = [self.open.to_rule(self.rule_set)]
        try:
            changed = _minding_gaps(self.rule_set.replace(rules=rules))
            tidy(changed)
        except InputError as error:
            raise InputError(error.fact, field="rule") from None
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
        if not self.rule_set.weighted:
            if (default := form.choice("default", labels)) not in (None, self.rule_set.fallback):
                self._change(default=default)
            return
        if self.rule_set.base_points is not None:
            points = whole_number(form.text("base", self.rule_set.base_points), "base", -MAX_POINTS, MAX_POINTS)
            if points != self.rule_set.base_points:
                self._change_start(base=None, base_points=points)
            return
        if scale := self.rule_set.scale:
            if form.all("base") and (start := _score(form, "base")) != scale.score(scale.start):
                self._change(base={labels[scale.positive]: max(start, 0), labels[1 - scale.positive]: max(-start, 0)})
            return
        typed = {label: f"base{at}" for at, label in enumerate(labels) if form.all(f"base{at}")}
        scores = {label: _score(form, control) for label, control in typed.items()}
        if changed := {label: score for label, score in scores.items() if score != base.get(label, 0)}:
            self._change(base=base | changed)

    def _change_start(self, **fields: object) -> None:
        try:
            self._change(**fields)
        except InputError:
            raise InputError("This is too far from the scale of the rules.", field="base") from None

    def _opened(self) -> OpenRule:
        if self.open is None:
            raise InputError("No rule is open. Choose Edit beside one first.")
        return self.open

    def _change(self, **fields: object) -> None:
        self.rule_set = RuleSet.from_dict({**dict(self.rule_set), **fields})


def usable_columns(rule_set: RuleSet, profile: Profile | None, options: ReadOptions) -> list[Spec]:
    """The rule set's columns and those of its dataset, by name: an order that adding one does not change."""
    taken = {rule_set.target, *(feature.name for feature in rule_set.features)}
    taken |= {column.name for column in (profile.columns if profile else ()) if column.left_out not in (None, "date")}
    specs = {
        name: spec
        for name, spec in (profiled_specs(profile, options) if profile else {}).items()
        if name not in taken and not (isinstance(spec, CategorySpec) and not spec.values)
    }
    specs |= {spec.name: spec for spec in rule_set.columns}
    return sorted(specs.values(), key=lambda spec: (spec.name.casefold(), spec.name))


def _minding_gaps(rule_set: RuleSet) -> RuleSet:
    """Returns the rule set without the fills that would keep a rule from seeing the missing value that it speaks of."""
    return without_fills(rule_set, tested_for_missing(rule_set.rules, rule_set.features))


def _score(form: Form, control: str) -> float:
    score = number(form.text(control), control)
    if abs(score) > MAX_SCORE:
        raise InputError(f"This must be within {MAX_SCORE:,} of 0.", field=control)
    return score
