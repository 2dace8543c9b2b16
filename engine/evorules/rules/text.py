"""A rule set in words, from which a reader can work out every prediction."""

import json
import re
from collections.abc import Sequence

from evorules.rules.conditions import Comparison, Condition, Interval, Membership, Presence
from evorules.rules.rule_set import Rule, RuleSet, thousandths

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


def condition_text(condition: Condition) -> str:
    column = f'"{condition.column}"' if _NUMERAL.fullmatch(condition.column) else name_text(condition.column)
    if isinstance(condition, Presence):
        return f"{column} is {condition.op}"
    if isinstance(condition, Membership):
        return _membership_text(column, condition)
    if isinstance(condition, Comparison):
        options = [f"{column} {condition.op} {number_text(condition.value)}"]
    else:
        options = [_interval_text(column, interval) for interval in condition.value]
    if condition.or_missing:
        options.append("missing")
    return options[0] if len(options) == 1 else f"({' or '.join(options)})"


def conditions_text(conditions: Sequence[Condition]) -> str:
    return " AND ".join(map(condition_text, conditions))


def rule_text(rule: Rule) -> str:
    weight = "" if rule.weight is None else f" +{_points_text(thousandths(rule.weight))}"
    return f"IF {conditions_text(rule.conditions)} THEN {name_text(rule.label)}{weight}"


def rule_set_text(rule_set: RuleSet) -> str:
    """One printable line for each rule, between the lines that say how the rules decide."""
    lines = _heading(rule_set)
    width = max((len(name_text(rule.id)) for rule in rule_set.rules), default=0)
    for rule in rule_set.rules:
        line = f"{name_text(rule.id):<{width}}  {rule_text(rule)}"
        if rule_set.coverage is not None:
            counts = rule_set.coverage[rule.id]
            line += f"  [{counts.correct:,} of {counts.matched:,}]"
        lines.append(line)
    if rule_set.policy != "weighted":
        lines.append(f"If no rule matches: {name_text(rule_set.fallback)}.")
    if rule_set.policy != "first_match":
        lines.append(f"A tie goes to the first of: {', '.join(map(name_text, rule_set.labels))}.")
    if rule_set.rules:
        lines.append("A missing value passes only a condition that says missing.")
    if rule_set.coverage:
        verb = "decides" if rule_set.policy == "first_match" else "matches"
        lines.append(f"[a of b]: the rule {verb} b training rows, and a of them have its label.")
    return "\n".join(lines)


def _heading(rule_set: RuleSet) -> list[str]:
    target = name_text(rule_set.target)
    if rule_set.policy == "majority":
        return [f"{target}: each matching rule gives one vote, and the label with the most votes wins."]
    if rule_set.policy == "first_match":
        return [f"{target}: the first matching rule decides."]
    lines = [
        f"{target}: each matching rule adds its weight to its label's score, and the highest score wins.",
        f"Scores start at: {_by_label(rule_set, rule_set.base_points())}.",
    ]
    if any(rule_set.cost_points()):
        lines.append(f"For the decision alone, costs add: {_by_label(rule_set, rule_set.cost_points())}.")
    return lines


def _by_label(rule_set: RuleSet, points: Sequence[int]) -> str:
    pairs = zip(rule_set.labels, points, strict=True)
    return ", ".join(f"{name_text(label)} {_points_text(value)}" for label, value in pairs)


def _points_text(points: int) -> str:
    return number_text(points / 1000)


def _interval_text(column: str, interval: Interval) -> str:
    above, at_most = interval
    if at_most is None:
        assert above is not None
        return f"{column} > {number_text(above)}"
    start = "" if above is None else f"{number_text(above)} < "
    return f"{start}{column} <= {number_text(at_most)}"


def _membership_text(column: str, condition: Membership) -> str:
    values = [name_text(value) for value in condition.value]
    if condition.op == "in" and condition.or_missing:
        values.append("missing")
    if len(values) == 1:
        text = f"{column} {'=' if condition.op == 'in' else '!='} {values[0]}"
    else:
        text = f"{column} {condition.op} {{{', '.join(values)}}}"
    return f"({text} or missing)" if condition.op == "not in" and condition.or_missing else text
