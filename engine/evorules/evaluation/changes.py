"""How one rule set differs from another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from evorules.evaluation.estimates import ReportPart
from evorules.rules.conditions import Comparison, Condition, Membership
from evorules.rules.definition import Override, Rule, thousandths
from evorules.rules.gaps import fillable
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text

OTHER_CHANGES = {
    "policy": "how the rules decide",
    "labels": "the labels or their order",
    "positive": "the label of interest",
    "base": "the starting score",
    "points": "the scale of points",
    "costs": "the cut-off",
    "default": "the answer where no rule matches",
    "bands": "the bands",
    "overrides": "the overrides",
    "columns": "how columns are read",
    "fills": "what a missing value is read as",
    "features": "how features are worked out",
    "order": "the order of the rules",
    "wording": "the codes or reasons",
}
"""What `other_changes` can name, and each in words."""


class RuleChange(ReportPart):
    """How the model differs from the one that it is set against: an `added` rule is in the model alone."""

    change: Literal["added", "removed", "changed"]
    id: str | None
    text: str | None
    against_id: str | None
    against_text: str | None


@dataclass(frozen=True, eq=False)
class _Said:
    """A rule, and what it tests."""

    rule: Rule
    test: Hashable

    @property
    def meaning(self) -> Hashable:
        return self.test, self.rule.label, self.rule.points or thousandths(self.rule.weight or 0), not self.rule.points

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(condition.column for condition in self.rule.conditions)

    def resembles(self, other: "_Said") -> bool:
        """Whether the two share a column, and never test one of them from opposite ends."""
        ours, theirs = (
            {(each.column, each.rising) for each in said.rule.conditions if isinstance(each, Comparison)}
            for said in (self, other)
        )
        is_opposed = any((column, not rising) in theirs - ours for column, rising in ours - theirs)
        return bool(self.columns & other.columns) and not is_opposed


def rule_changes(rule_set: RuleSet, against: RuleSet) -> list[RuleChange]:
    """Returns the rules that were added, removed or changed since `against`.

    Rules are paired by what they say, since ids are only positions and change when a model is trained again.
    """
    ours, theirs = _said(rule_set), _said(against)
    _take_pairs(ours, theirs, lambda said: said.meaning)
    pairs = [
        *_take_pairs(ours, theirs, lambda said: said.test),
        *_take_pairs(ours, theirs, lambda said: (said.rule.label, said.columns), _Said.resembles),
        *_take_pairs(ours, theirs, lambda said: said.rule.id, _Said.resembles),
    ]
    return [
        RuleChange(
            change="changed" if one and other else "added" if one else "removed",
            id=one.rule.id if one else None,
            text=rule_text(one.rule, rule_set) if one else None,
            against_id=other.rule.id if other else None,
            against_text=rule_text(other.rule, against) if other else None,
        )
        for one, other in (*pairs, *((said, None) for said in ours), *((None, said) for said in theirs))
    ]


def same_rules(rule_set: RuleSet, against: RuleSet) -> int:
    """How many rules have the conditions and the label of one of the other's, whatever their weights."""
    return len(_take_pairs(_said(rule_set), _said(against), lambda said: (said.test, said.rule.label)))


def other_changes(rule_set: RuleSet, against: RuleSet) -> list[str]:
    """Returns the fields, beside the rules, in which two rule sets differ."""
    ours, theirs = _aspects(rule_set), _aspects(against)
    found = {name for name in ours if ours[name] != theirs[name]}
    if rule_set.labels != against.labels and rule_set.positive == against.positive:
        found.discard("positive")  # it only follows the labels' order
    for name in ("columns", "features"):
        now, known = ({part.name: _reading(part) for part in getattr(side, name)} for side in (rule_set, against))
        if any(known.get(part, reading) != reading for part, reading in now.items()):
            found.add(name)
    ours_filled, theirs_filled = rule_set.fills, against.fills
    if any(
        ours_filled.get(name) != theirs_filled.get(name) for name in set(fillable(rule_set)) & set(fillable(against))
    ):
        found.add("fills")
    one, other = ([said.meaning for said in _said(side)] for side in (rule_set, against))
    shared = set(one) & set(other)
    if rule_set.ordered and [each for each in one if each in shared] != [each for each in other if each in shared]:
        found.add("order")
    worded, before = _wording(rule_set), _wording(against)
    if (
        any(before.get(test, words) != words for test, words in worded.items())
        or rule_set.column_wording != against.column_wording
    ):
        found.add("wording")
    return [name for name in OTHER_CHANGES if name in found]


def in_words(changes: Sequence[str]) -> str:
    words = [OTHER_CHANGES[name] for name in changes]
    return ", and in ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _reading(part: BaseModel) -> dict[str, object]:
    """The order of a column's values, its fill and its range only follow what training had."""
    fields = {name: value for name, value in part if name not in ("fill", "range")}
    return {name: frozenset(value) if name == "values" else value for name, value in fields.items()}


def _aspects(rule_set: RuleSet) -> dict[str, object]:
    return {
        "policy": rule_set.policy,
        "labels": rule_set.labels,
        "positive": rule_set.label_of_interest,
        "base": _by_label(rule_set, rule_set.base_thousandths()),
        "points": rule_set.calibration,
        "costs": {label: cost for label, cost in rule_set.decision_costs.items() if cost != 1},
        "default": rule_set.default,
        "bands": rule_set.bands,
        "overrides": [
            (_test(each, rule_set), each.label, rule_set.band_of(each), each.missing) for each in rule_set.overrides
        ],
    }


def _by_label(rule_set: RuleSet, amounts: Sequence[int]) -> dict[str, int]:
    return {label: amount for label, amount in zip(rule_set.labels, amounts, strict=True) if amount}


def _wording(rule_set: RuleSet) -> dict[Hashable, object]:
    parts: tuple[Rule | Override, ...] = (*rule_set.rules, *rule_set.overrides)
    fields = {"code", "reason", "missed_code", "missed_reason"}
    return {(type(part), _test(part, rule_set), part.label): part.model_dump(include=fields) for part in parts}


def _said(rule_set: RuleSet) -> list[_Said]:
    return [_Said(rule, _test(rule, rule_set)) for rule in rule_set.rules]


def _test(part: Rule | Override, rule_set: RuleSet) -> Hashable:
    """The conditions, whatever their order, that of their values, and the names of their features."""
    features = {feature.name: (feature.op, feature.of) for feature in rule_set.features}
    return frozenset((features.get(each.column, each.column), _check(each)) for each in part.conditions)


def _check(condition: Condition) -> Hashable:
    if isinstance(condition, Membership):
        return condition.op, frozenset(condition.value), condition.or_missing
    if isinstance(condition, Comparison):
        return condition.op, tuple(condition.thresholds), condition.or_missing + condition.missing_steps
    return condition.model_copy(update={"column": ""})


def _take_pairs(
    ours: list[_Said],
    theirs: list[_Said],
    key: Callable[[_Said], Hashable],
    related: Callable[[_Said, _Said], bool] = lambda one, other: True,
) -> list[tuple[_Said, _Said]]:
    """Takes out of both lists the rules that pair off by `key`, those of one id first."""
    waiting: dict[Hashable, list[_Said]] = {}
    for said in theirs:
        waiting.setdefault(key(said), []).append(said)
    pairs = []
    for same_id in (True, False):
        for said in list(ours):
            candidates = waiting.get(key(said), [])
            fitting = (each for each in candidates if each.rule.id == said.rule.id or not same_id)
            if other := next((each for each in fitting if related(said, each)), None):
                pairs.append((said, other))
                ours.remove(said)
                theirs.remove(other)
                candidates.remove(other)
    return pairs
