"""A rule set in words, from which a reader can work out every prediction. `language/` reads it back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from evorules.rules.checks import COMPARISONS, Check
from evorules.rules.conditions import Comparison, Condition, is_stepped
from evorules.rules.consistency import disagreement
from evorules.rules.definition import Coverage, Definition, Override, Rule
from evorules.rules.features import Feature
from evorules.rules.gaps import has_means, unfilled
from evorules.rules.phrases import column_text, name_text, number_text, quoted_text, signed_text
from evorules.rules.scale import Scale, risks, scale_of, signed_worth

IF_MISSING = {"refuse": "there is no answer", "match": "that counts as a match", "pass": "that is no match"}
KEYWORDS = "if|and|or|then|else|in|is|not|are|as"
"""The words that end a name without quotes, in any letter case."""
_RESERVED = re.compile(rf"\b({KEYWORDS})\b|^missing$| -[\d.]|^[\d.]+e[-+]?\d+$", re.IGNORECASE)
_SENTENCE_OPENING = re.compile("(a|any|for|of|reasons|scores|the|there) ", re.IGNORECASE)


@dataclass(frozen=True)
class RuleLine:
    """`IF`, the `conditions` with `AND` between, `THEN` and the `outcome`. `counts` is empty without coverage, and
    `remark` without codes and reasons."""

    id: str
    conditions: list[str]
    outcome: str
    counts: str = ""
    remark: str = ""

    def __str__(self) -> str:
        said = f"IF {' AND '.join(self.conditions)} THEN {self.outcome}"
        return "  ".join(filter(None, (said, self.counts, self.remark)))


@dataclass(frozen=True)
class Listing:
    """One printable line for each rule and then for each override, between the lines that say how the rules decide."""

    heading: list[str]
    rules: list[RuleLine]
    notes: list[str]

    def __str__(self) -> str:
        width = max((len(line.id) for line in self.rules), default=0)
        return "\n".join([*self.heading, *(f"{line.id:<{width}}  {line}" for line in self.rules), *self.notes])


def condition_text(condition: Condition) -> str:
    column = _name_of_column(condition.column)
    first, *others = condition.test.options
    if first[0].op == "in" and others:
        return f"{column} in {{{', '.join(map(_name, first[0].values))}, missing}}"
    options = ["missing" if option[0].op == "missing" else _option_text(column, option) for option in others]
    return f"({' or '.join([_option_text(column, first), *options])})" if options else _option_text(column, first)


def feature_text(feature: Feature) -> str:
    return f"{_opening(feature.name)} is {feature.meaning(_one_word)}."


def steps_text(condition: Comparison, spell: Callable[[float], str] = number_text) -> str:
    """Returns what follows a comparison with steps, as in `, and again every 5 up to 50`."""
    step, last = spell(condition.step or 0), spell(condition.last or 0)
    missing = f"; a missing value counts {condition.missing_steps} times" if condition.missing_steps > 1 else ""
    return f", and again every {step} {'up' if condition.rising else 'down'} to {last}{missing}"


def rule_line(rule: Rule, rule_set: Definition, coverage: Coverage | None = None) -> RuleLine:
    outcome, worth = _name(rule.label), signed_worth(rule, rule_set)
    if rule_set.weighted:
        outcome += f" {signed_text(worth)}"
    conditions = [*map(condition_text, rule.conditions)]
    for at, condition in enumerate(rule.conditions):
        if not (isinstance(condition, Comparison) and is_stepped(condition)):
            continue
        if at == len(conditions) - 1:
            outcome += steps_text(condition)
        else:  # after the outcome, the steps would be taken for the last condition's
            bare = conditions[at][1:-1] if condition.missing_steps else conditions[at]
            conditions[at] = f"({bare}{steps_text(condition)})"
    counts = f"[{coverage.correct:,} of {coverage.matched:,}]" if coverage else ""
    remarks = (_remark("", rule.code, rule.reason), _remark("if missed, ", rule.missed_code, rule.missed_reason))
    return RuleLine(_opening(rule.id), conditions, outcome, counts, " ".join(filter(None, remarks)))


def override_line(override: Override, rule_set: Definition) -> RuleLine:
    band = rule_set.band_of(override)
    outcome = _name(override.label) + (f" in the band {_name(band)}" if band else "")
    outcome += f"{further_bands_text(override, rule_set)}, whatever the rules say"
    if said := missing_text(override, _name_of_column):
        outcome += f"; {said}"
    remark = _remark("", override.code, override.reason)
    return RuleLine(_opening(override.id), [*map(condition_text, override.conditions)], outcome, remark=remark)


def further_bands_text(override: Override, rule_set: Definition) -> str:
    """What follows an override's band, where a record that is already beyond that band stays there."""
    is_positive = override.label == rule_set.label_of_interest
    if not rule_set.bands or rule_set.band_of(override) == rule_set.bands[-1 if is_positive else 0].name:
        return ""
    return f" or {'a later' if is_positive else 'an earlier'} one"


def missing_text(override: Override, spell: Callable[[str], str] = str) -> str:
    """What a missing value does to an override. Empty where its conditions say so themselves."""
    names = " or ".join(map(spell, override.silent_columns))
    return names and f"if {names} is missing, {IF_MISSING[override.missing]}"


def blank_notes(rule_set: Definition) -> list[str]:
    """Sentences on what the rules make of a missing value."""
    tested, notes = {condition.column for rule in rule_set.rules for condition in rule.conditions}, []
    read = tested.union(*map(rule_set.inputs_of, tested))
    fills = [
        f"{_name_of_column(name)} as {_name(fill) if isinstance(fill, str) else number_text(fill)}"
        for name, fill in rule_set.fills.items()
        if name in read
    ]
    if fills:
        notes.append(f"The rules read a missing {_listed(fills)}.")
    if tested - rule_set.fills.keys():
        notes.append(f"{'Any other' if fills else 'A'} missing value passes only a condition that says missing.")
    if lacking := unfilled(rule_set):
        notes.append(
            f"There is no fill for {_listed([*map(_name_of_column, lacking)])}, though training had too few missing"
            " values to learn from."
        )
    return notes


def caveats(rule_set: Definition) -> list[str]:
    """Sentences on what an imported, edited or older rule set may lack."""
    notes = []
    if rule_set.labels_ignore_bands and (fault := disagreement(rule_set)):
        notes.append(f"A label can contradict its band, as {fault}.")
    if rule_set.rules and scale_of(rule_set) and not has_means(rule_set):
        notes.append("Reasons are measured against each column's best value, as its average is not known.")
    return notes


def rule_text(rule: Rule, rule_set: Definition) -> str:
    """Returns a rule as one line, without its codes and reasons."""
    return str(replace(rule_line(rule, rule_set), remark=""))


def reach_text(scale: Scale, lead: int) -> str:
    """The scores of this lead and more, as in `at most 580`."""
    return f"{'at least' if scale.sign > 0 else 'at most'} {number_text(scale.score(lead))}"


def cut_text(scale: Scale) -> str:
    """The scores that give `positive`."""
    if scale.positive and not scale.has_points and not scale.cut_at_band:
        return f"above {number_text(scale.score(round(scale.cut)))}"
    return reach_text(scale, scale.least_flagged)


def listing(rule_set: Definition, coverage: Mapping[str, Coverage] | None) -> Listing:
    scale = scale_of(rule_set)
    notes = _scale_notes(rule_set, scale) if scale else []
    if not rule_set.weighted:
        notes.append(f"If no rule matches: {_name(rule_set.fallback)}.")
    if not rule_set.ordered and not scale:
        notes.append(f"A tie goes to the first of: {', '.join(map(_name, rule_set.labels))}.")
    if len(rule_set.overrides) > 1:
        ids = _listed([_name(each.id) for each in rule_set.overrides])
        notes.append(f"Of {ids}, the first that matches gives the label.")
    notes += map(feature_text, rule_set.features)
    notes += [*blank_notes(rule_set), *caveats(rule_set)]
    for name, wording in rule_set.column_wording.items():
        if remark := _remark("", wording.code, wording.reason):
            notes.append(f"As a reason, {_name_of_column(name)} is worded {remark}.")
    if coverage:
        verb = "decides" if rule_set.ordered else "matches"
        notes.append(f"[a of b]: the rule {verb} b training rows, and a of them have its label.")
    lines = [rule_line(rule, rule_set, coverage[rule.id] if coverage else None) for rule in rule_set.rules]
    lines += [override_line(each, rule_set) for each in rule_set.overrides]
    return Listing(_heading(rule_set, scale), lines, notes)


def _heading(rule_set: Definition, scale: Scale | None) -> list[str]:
    target = _opening(rule_set.target)
    if rule_set.ordered:
        return [f"{target}: the first matching rule decides."]
    if not rule_set.weighted:
        return [f"{target}: each matching rule gives one vote, and the label with the most votes wins."]
    if scale:
        odds = f"weight to the score, which is the log-odds of {_name(rule_set.labels[scale.positive])}"
        return [
            f"{target}: each matching rule adds its {'points to the score' if scale.has_points else odds}.",
            f"The score starts at {number_text(scale.score(scale.start))}.",
        ]
    lines = [
        f"{target}: each matching rule adds its weight to its label's score, and the highest score wins.",
        f"Scores start at: {_by_label(rule_set, rule_set.base_thousandths())}.",
    ]
    if any(rule_set.cost_thousandths()):
        lines.append(f"For the decision alone, costs add: {_by_label(rule_set, rule_set.cost_thousandths())}.")
    return lines


def _scale_notes(rule_set: Definition, scale: Scale) -> list[str]:
    positive, other = (_name(rule_set.labels[at]) for at in (scale.positive, 1 - scale.positive))
    notes = [f"The answer is {positive} if the score is {cut_text(scale)}, and otherwise {other}."]
    if rule_set.bands:
        first, *later = rule_set.bands
        leads = zip(later, scale.band_leads, strict=True)
        starts = (f"{_name(band.name)} if it is {reach_text(scale, lead)}" for band, lead in leads)
        notes.append(f"The band is {', but '.join([_name(first.name), ', and '.join(starts)][: 1 + bool(later)])}.")
    if calibration := rule_set.calibration:
        slope = f"{'+' if scale.sign > 0 else '-'} {abs(calibration.per_point):.6g}"
        notes.append(f"The log-odds of {positive} are {calibration.intercept:.6g} {slope} times the score.")
    if table := risks(rule_set):
        notes.append(f"The risk at each score: {', '.join(f'{total}: {risk:.1%}' for total, risk in table.items())}.")
    return notes


def _name(name: str) -> str:
    """Returns a name that reads back, which takes quotes more often than a reader would need them."""
    return quoted_text(name) if _RESERVED.search(name) else name_text(name)


def _name_of_column(name: str) -> str:
    return quoted_text(name) if _RESERVED.search(name) else column_text(name)


def _opening(name: str) -> str:
    """Returns a name for the start of a line, where it must not be taken for the start of a sentence."""
    return quoted_text(name) if _SENTENCE_OPENING.match(name) else _name(name)


def _one_word(name: str) -> str:
    """Returns a name for a place where any word could end it, such as `over` or `to`."""
    return _name_of_column(name) if re.fullmatch(r"\w+", name) else quoted_text(name)


def _remark(opening: str, code: str | None, reason: str | None) -> str:
    parts = filter(None, (code and f"code {_name(code)}", reason and f"reason {quoted_text(reason)}"))
    return f"({opening}{', '.join(parts)})" if code or reason else ""


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _by_label(rule_set: Definition, thousandths: list[int]) -> str:
    pairs = zip(rule_set.labels, thousandths, strict=True)
    return ", ".join(f"{_name(label)} {signed_text(value / 1000) if value else '+0'}" for label, value in pairs)


def _option_text(column: str, option: tuple[Check, ...]) -> str:
    *start, (op, threshold, values) = option
    if op in COMPARISONS:
        return "".join(f"{number_text(low.threshold)} < " for low in start) + f"{column} {op} {number_text(threshold)}"
    if len(values) == 1:
        return f"{column} {'=' if op == 'in' else '!='} {_name(values[0])}"
    return f"{column} {op} {{{', '.join(map(_name, values))}}}" if values else f"{column} is {op}"
