"""A rule set in words, from which a reader can work out every prediction."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from evorules.rules.checks import Check
from evorules.rules.conditions import Condition
from evorules.rules.definition import Coverage, Definition, Rule, thousandths

_PLAIN = re.compile(r"\w([\w .+/%-]*[\w%])?")
_KEYWORDS = re.compile(r"\b(IF|AND|OR|THEN|ELSE|in|is|not|or)\b|^missing$| \+|  ")  # ` +` starts a weight
_NUMERAL = re.compile(r"[\d.]+(e[+-]?\d+)?")


def name_text(name: str) -> str:
    """A column, value or label; in quotes where it could be taken for part of the rule's own wording."""
    if _PLAIN.fullmatch(name) and not _KEYWORDS.search(name):
        return name
    quoted = json.dumps(name, ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(number + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class RuleLine:
    """`IF`, the `conditions` with `AND` between, `THEN` and the `outcome`. `counts` is empty without coverage."""

    id: str
    conditions: list[str]
    outcome: str
    counts: str = ""

    def __str__(self) -> str:
        return f"IF {' AND '.join(self.conditions)} THEN {self.outcome}  {self.counts}".rstrip()


@dataclass(frozen=True)
class Listing:
    """One printable line for each rule, between the lines that say how the rules decide."""

    heading: list[str]
    rules: list[RuleLine]
    notes: list[str]

    def __str__(self) -> str:
        width = max((len(line.id) for line in self.rules), default=0)
        return "\n".join([*self.heading, *(f"{line.id:<{width}}  {line}" for line in self.rules), *self.notes])


def condition_text(condition: Condition) -> str:
    column = f'"{condition.column}"' if _NUMERAL.fullmatch(condition.column) else name_text(condition.column)
    first, *others = condition.test.options
    if first[0].op == "in" and others:
        return f"{column} in {{{', '.join(map(name_text, first[0].values))}, missing}}"
    options = ["missing" if option[0].op == "missing" else _option_text(column, option) for option in others]
    return f"({' or '.join([_option_text(column, first), *options])})" if options else _option_text(column, first)


def rule_line(rule: Rule, rule_set: Definition, coverage: Coverage | None = None) -> RuleLine:
    weight = f" +{_points_text(thousandths(rule.weight or 0))}" if rule_set.weighted else ""
    counts = f"[{coverage.correct:,} of {coverage.matched:,}]" if coverage else ""
    return RuleLine(name_text(rule.id), [*map(condition_text, rule.conditions)], name_text(rule.label) + weight, counts)


def rule_text(rule: Rule, rule_set: Definition) -> str:
    return str(rule_line(rule, rule_set))


def listing(rule_set: Definition, coverage: Mapping[str, Coverage] | None) -> Listing:
    notes = []
    if not rule_set.weighted:
        notes.append(f"If no rule matches: {name_text(rule_set.fallback)}.")
    if not rule_set.ordered:
        notes.append(f"A tie goes to the first of: {', '.join(map(name_text, rule_set.labels))}.")
    if rule_set.rules:
        notes.append("A missing value passes only a condition that says missing.")
    if coverage:
        verb = "decides" if rule_set.ordered else "matches"
        notes.append(f"[a of b]: the rule {verb} b training rows, and a of them have its label.")
    rules = [rule_line(rule, rule_set, coverage[rule.id] if coverage else None) for rule in rule_set.rules]
    return Listing(_heading(rule_set), rules, notes)


def _heading(rule_set: Definition) -> list[str]:
    target = name_text(rule_set.target)
    if rule_set.ordered:
        return [f"{target}: the first matching rule decides."]
    if not rule_set.weighted:
        return [f"{target}: each matching rule gives one vote, and the label with the most votes wins."]
    lines = [
        f"{target}: each matching rule adds its weight to its label's score, and the highest score wins.",
        f"Scores start at: {_by_label(rule_set, rule_set.base_points())}.",
    ]
    if any(rule_set.cost_points()):
        lines.append(f"For the decision alone, costs add: {_by_label(rule_set, rule_set.cost_points())}.")
    return lines


def _by_label(rule_set: Definition, points: list[int]) -> str:
    pairs = zip(rule_set.labels, points, strict=True)
    return ", ".join(f"{name_text(label)} {_points_text(value)}" for label, value in pairs)


def _points_text(points: int) -> str:
    return number_text(points / 1000)


def _option_text(column: str, option: tuple[Check, ...]) -> str:
    *start, (op, threshold, values) = option
    if op in (">", "<="):
        return "".join(f"{number_text(low.threshold)} < " for low in start) + f"{column} {op} {number_text(threshold)}"
    if len(values) == 1:
        return f"{column} {'=' if op == 'in' else '!='} {name_text(values[0])}"
    return f"{column} {op} {{{', '.join(map(name_text, values))}}}" if values else f"{column} is {op}"
