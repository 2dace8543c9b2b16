"""A rule set with two labels as one signed scale: its staircases, its edges, and one record's running total."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from evorules.rules.card.counts import StepCount
from evorules.rules.conditions import Comparison, by_column, is_stepped
from evorules.rules.definition import Rule
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import Scale, probability_of, signed_worth
from evorules.rules.text import cut_text
from evorules.scoring.answers import Factor
from evorules_service.reports.numbers import MINUS, exact

_SIGNS = {">": ">≤", ">=": "≥<", "<": "<≥", "<=": "≤>"}  # of a comparison, and of its opposite


@dataclass(frozen=True)
class Stair:
    """What a stepped rule adds where its number passes `edge`. `height` is that as a share of the most."""

    edge: str
    worth: float
    height: float
    count: StepCount | None


@dataclass(frozen=True)
class Term:
    """A rule that matches a record `times` over, what it adds, and the score after it."""

    rule: Rule
    times: int
    adds: float
    total: float


def most(rule: Rule, rule_set: RuleSet) -> float:
    """What it adds when all its steps are passed."""
    return rule.steps * signed_worth(rule, rule_set)


def heaviest(rule_set: RuleSet) -> float:
    return max((abs(most(rule, rule_set)) for rule in rule_set.rules), default=0) if rule_set.weighted else 0


def staircase(rule: Rule, rule_set: RuleSet, counts: Sequence[StepCount] = ()) -> list[Stair]:
    """Returns what a rule adds at each of its steps, from the low numbers to the high. A plain rule has none."""
    stepped = next((each for each in rule.conditions if isinstance(each, Comparison) and is_stepped(each)), None)
    if stepped is None:
        return []
    passed, failed = tuple(_SIGNS[stepped.op])
    edges = [f"{failed} {exact(stepped.value)}", *(f"{passed} {exact(edge)}" for edge in stepped.thresholds)]
    worth, parts = signed_worth(rule, rule_set), enumerate(zip_longest(edges, counts))
    stairs = [Stair(edge, at * worth, at / rule.steps, count) for at, (edge, count) in parts]
    return stairs if stepped.rising else stairs[::-1]


def cut(scale: Scale) -> str:
    """The scores that give the label of interest."""
    return cut_text(scale).replace("-", MINUS)


def cut_probability(scale: Scale) -> float:
    return scale.probability((-scale.cost_log_odds - scale.intercept) * scale.units)


def band_scores(rule_set: RuleSet, scale: Scale) -> list[str]:
    """Returns each band's scores in words, as in `488 to 518`."""
    starts = scale.band_leads
    said = []
    for first, after in zip([None, *starts], [*starts, None], strict=True):
        ends = [
            None if lead is None else exact(scale.score(lead)) for lead in (first, None if after is None else after - 1)
        ]
        low, high = ends[:: scale.sign]
        if first is not None and first == after:
            said.append("No score")
        elif low and high:
            said.append(low if low == high else f"{low} to {high}")
        else:
            said.append(f"{low} or more" if low else f"{high} or less" if high else "Any score")
    return said


def band_probabilities(scale: Scale) -> list[float]:
    """Returns the probability at which each band starts."""
    return [0.0, *map(probability_of, scale.band_log_odds)]


def added_by_column(rule_set: RuleSet, terms: Sequence[Term], factor: Factor) -> float | None:
    """What the matching rules on a factor's column add to the score. None where other columns may share the factor."""
    said = factor["code"] or factor["text"]
    worded = {name for name, own in rule_set.column_wording.items() if said in (own.code, own.reason)}
    for rule in rule_set.rules:
        if said in (rule.code, rule.reason, rule.missed_code, rule.missed_reason):
            worded.update(condition.column for condition in rule.conditions)
    if len(worded) > 1:
        return None
    return sum(term.adds for term in terms if factor["column"] in by_column(term.rule.conditions))


def running_total(rule_set: RuleSet, scale: Scale, steps: Sequence[int]) -> list[Term]:
    """Returns what each rule that counts adds, and the score after it. `steps` has how many times each counts."""
    terms, total = [], scale.score(scale.start)
    for rule, times in zip(rule_set.rules, steps, strict=True):
        if times:
            adds = times * signed_worth(rule, rule_set)
            total += adds
            terms.append(Term(rule, times, adds, total))
    return terms
