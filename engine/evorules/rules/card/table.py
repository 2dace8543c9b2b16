"""The card of a rule set, with what its training rows say of each line."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, PlainSerializer

from evorules.arrays import Floats
from evorules.rules.card.counts import Split, TrainingCounts, is_combination, rules_by_column
from evorules.rules.card.ranges import number_writer, span_of_each, spans_of
from evorules.rules.conditions import Comparison, Condition, by_column, is_stepped
from evorules.rules.definition import Definition, Rule
from evorules.rules.phrases import signed_text
from evorules.rules.scale import scale_of, signed_worth
from evorules.rules.text import rule_line, steps_text

_When = Annotated[
    tuple[Condition, ...],
    PlainSerializer(lambda when: [each.model_dump(mode="json", exclude_defaults=True) for each in when], list[Any]),
]
_PAST = {">": "over", ">=": "from", "<": "under", "<=": "at or under"}
FIELDS = ("column", "range", "points", "rows", "rate", "woe", "importance", "iv")
"""The columns of a card as one flat table."""


class Line(BaseModel, frozen=True):
    text: str
    when: _When = Field(description="The conditions that a record passes if this line is its own.")
    points: int | float
    rows: int | None = Field(description="The training rows that it holds for. Null where they are not known.")
    rate: float | None = Field(description="The share of `positive` among them, by weight.")


class Range(Line, frozen=True):
    woe: float | None = Field(description="The weight of evidence. It is below 0 where `positive` is commoner.")


class Combination(Line, frozen=True):
    """A rule on several columns. With steps, its points count once for each."""

    rule: str
    importance: float


class CardColumn(BaseModel, frozen=True):
    name: str
    importance: float = Field(description="Its share of how far the card's lines move the score from its mean.")
    iv: float | None = Field(description="The information value of its ranges.")
    sentence: str | None = Field(description="Says all of its points, if they come from one rule with steps.")
    ranges: tuple[Range, ...] = Field(description="They cover each value once, the missing one too.")

    @property
    def shown_ranges(self) -> Sequence[Range]:
        """A sentence says all the points, so beside it only the lowest and the highest range are shown."""
        of_values = [own for own in self.ranges if own.text != "missing"]
        return (of_values[0], of_values[-1]) if self.sentence else self.ranges


class Card(BaseModel, frozen=True):
    """A record's score is `base`, plus the points of its range in each column, plus those of its combinations."""

    base: int | float
    positive: str
    columns: tuple[CardColumn, ...]
    combinations: tuple[Combination, ...]

    def flat(self) -> list[tuple[Any, ...]]:
        """Returns a row of FIELDS for the base, for each range and for each combination."""
        rows: list[tuple[Any, ...]] = [("(base)", "every record", self.base, *[None] * 5)]
        for column in self.columns:
            figures = column.importance, column.iv
            rows += [(column.name, at.text, at.points, at.rows, at.rate, at.woe, *figures) for at in column.ranges]
        for own in self.combinations:
            rows.append(("(combination)", own.text, own.points, own.rows, own.rate, None, own.importance, None))
        return rows

    @property
    def heaviest(self) -> float:
        """The most that one line adds or takes away."""
        lines = (*(own for column in self.columns for own in column.ranges), *self.combinations)
        return max((abs(line.points) for line in lines), default=0) or 1


def card_of(rule_set: Definition, counts: TrainingCounts) -> Card | None:
    """Returns None unless the rules have weights and two labels."""
    if (scale := scale_of(rule_set)) is None:
        return None
    positive = rule_set.labels[scale.positive]
    columns = [_column(name, rules, rule_set, counts) for name, rules in rules_by_column(rule_set).items()]
    combinations = [_combination(rule, rule_set, counts) for rule in rule_set.rules if is_combination(rule)]
    total = sum(part.importance for parts in (columns, combinations) for part in parts) or 1

    def ranked(parts: Sequence[Any]) -> tuple[Any, ...]:
        shared = (part.model_copy(update={"importance": part.importance / total}) for part in parts)
        return tuple(sorted(shared, key=lambda part: -part.importance))

    base = scale.score(scale.start)
    return Card(base=base, positive=positive, columns=ranked(columns), combinations=ranked(combinations))


def importances(rule_set: Definition, counts: TrainingCounts) -> dict[str, float]:
    """Returns each used column's share of how far the rules move the scores. A feature's goes to its inputs evenly."""
    if card := card_of(rule_set, counts):
        parts = [([column.name], column.importance) for column in card.columns]
        parts += ((list(by_column(own.when)), own.importance) for own in card.combinations)
    else:
        parts = [(list(by_column(rule.conditions)), _of_rule(rule, rule_set, counts)) for rule in rule_set.rules]
    shares, total = Counter[str](), sum(share for _, share in parts) or 1
    for names, share in parts:
        for inputs in map(rule_set.inputs_of, names):
            shares.update(dict.fromkeys(inputs, share / total / len(names) / len(inputs)))
    return dict(shares)


def _column(name: str, rules: Sequence[Rule], rule_set: Definition, counts: TrainingCounts) -> CardColumn:
    spans, found = spans_of(name, rules, rule_set), counts.column(name, rules)
    positive = str(rule_set.label_of_interest)
    split = found and found.merged(span_of_each(spans, found.one_of_each()), len(spans))
    unknown = [None] * len(spans)
    woes, iv = _weights_of_evidence(split, positive) if split and split.weights else (unknown, None)
    sizes, rates = (split.rows, split.rates(positive)) if split else (unknown, unknown)
    figures = zip(spans, sizes, rates, woes, strict=True)
    return CardColumn(
        name=name,
        importance=_mean_deviation(np.array([span.points for span in spans]), split),
        iv=iv,
        sentence=_sentence(rules, rule_set),
        ranges=tuple(Range(**vars(span), rows=rows, rate=rate, woe=woe) for span, rows, rate, woe in figures),
    )


def _combination(rule: Rule, rule_set: Definition, counts: TrainingCounts) -> Combination:
    split, last = counts.by_step(rule, rule_set.fills), rule.conditions[-1]
    matched = split and split.merged(np.minimum(np.arange(rule.steps + 1), 1), 2)
    steps = steps_text(last) if isinstance(last, Comparison) and is_stepped(last) else ""
    return Combination(
        rule=rule.id,
        text=" AND ".join(rule_line(rule, rule_set).conditions) + steps,
        when=rule.conditions,
        points=signed_worth(rule, rule_set),
        rows=matched.rows[1] if matched else None,
        rate=matched.rates(str(rule_set.label_of_interest))[1] if matched else None,
        importance=_of_rule(rule, rule_set, counts),
    )


def _of_rule(rule: Rule, rule_set: Definition, counts: TrainingCounts) -> float:
    points = np.arange(rule.steps + 1.0) * signed_worth(rule, rule_set)
    return _mean_deviation(points, counts.by_step(rule, rule_set.fills))


def _mean_deviation(points: Floats, split: Split | None) -> float:
    """Returns how far the points are from their mean, on average. Without counts, each entry counts alike."""
    mass = split.mass if split and split.mass.any() else None
    return float(np.average(np.abs(points - np.average(points, weights=mass)), weights=mass))


def _weights_of_evidence(split: Split, positive: str) -> tuple[list[Any], float | None]:
    """Returns for each range the log of its share of the other label over its share of `positive`, and then the IV.

    A range that has rows of only one label counts half a row of the other, which keeps both finite.
    """
    events = np.array(split.weights[positive])
    both, half_row = np.array([split.mass - events, events]), split.mass.sum() / sum(split.rows) / 2
    if not both.sum(axis=1).all():
        return [None] * len(events), None
    shares = np.where(both > 0, both, half_row) / both.sum(axis=1, keepdims=True)
    woes, has_rows = np.log(shares[0] / shares[1]), split.mass > 0
    iv = float(((shares[0] - shares[1]) * woes)[has_rows].sum())
    return [own if is_known else None for own, is_known in zip(woes.tolist(), has_rows, strict=True)], iv


def _sentence(rules: Sequence[Rule], rule_set: Definition) -> str | None:
    """Returns the sentence of a column whose only rule has steps, as in `+4 over 10, and again every 5 up to 50`."""
    rule, steps = rules[0], rules[0].conditions[0]
    if len(rules) > 1 or len(rule.conditions) > 1 or rule.steps < 2 or not isinstance(steps, Comparison):
        return None
    write, worth, fill = number_writer(steps.thresholds), signed_worth(rule, rule_set), rule_set.fills.get(steps.column)
    further = steps_text(steps.model_copy(update={"missing_steps": 0}), write)
    missing = f"gets {signed_text(steps.missing_steps * worth)}" if fill is None else f"counts as {write(float(fill))}"
    first, most = f"{signed_text(worth)} {_PAST[steps.op]} {write(steps.value)}", signed_text(rule.steps * worth)
    return f"{first}{further}, which makes {most} in all. A missing value {missing}."
