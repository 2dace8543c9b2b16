"""Merges the rules on one column into ranges that cover each of its values once, and words them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import groupby

import numpy as np

from evorules.arrays import Indices
from evorules.rules.card.counts import tests_of, times_counted
from evorules.rules.conditions import Comparison, Condition, Membership, Presence, match
from evorules.rules.definition import Definition, Rule
from evorules.rules.phrases import Cut, number_text, quoted_text
from evorules.rules.scale import signed_worth
from evorules.rules.segments import segments
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, NumberSpec

_MOST_OTHERS = 4
_YEARS = 1800, 2200


@dataclass(frozen=True)
class Span:
    """Values that earn the same `points`: those that pass all of `when`."""

    text: str
    when: tuple[Condition, ...]
    points: float


def spans_of(name: str, rules: Sequence[Rule], rule_set: Definition) -> list[Span]:
    """Numbers come from the lowest up, and categories from the fewest points. A missing value joins its fill's span."""
    spec = next((own for own in rule_set.columns if own.name == name and isinstance(own, CategorySpec)), None)
    tests, fills = tests_of(rules), rule_set.fills
    column = segments(spec or NumberSpec(name=name), tests)
    counted = (times_counted(rule.conditions, {name: column}, fills) * signed_worth(rule, rule_set) for rule in rules)
    *points, if_missing = (np.sum(list(counted), axis=0).round(3) + 0).tolist()
    if len(set(points)) == 1:
        if points[0] == if_missing:
            return [Span("any value", (), if_missing)]
        spans = [Span("any value", (Presence(column=name, op="present"),), points[0])]
    elif spec and isinstance(column, CategoryColumn):
        spans = _category_spans(spec, column.spec.values, points)
    else:
        cuts = {edge: cut for test in tests for edge, cut in zip(test.edges, test.cuts, strict=True)}
        spans = _number_spans(name, [cuts[edge] for edge in sorted(cuts)], points)
    if name not in fills or len(spans) == 1:
        return [*spans, Span("missing", (Presence(column=name, op="missing"),), if_missing)]
    return [_with_missing(span) if _holds(span, fills[name]) else span for span in spans]


def span_of_each(spans: Sequence[Span], column: Column) -> Indices:
    """Returns the position of the span that each of a column's values is in."""
    passing = [match(span.when, {each.column: column for each in span.when}) for span in spans if span.when]
    return np.argmax(passing, axis=0) if passing else np.zeros(len(column.missing()), np.int64)


def number_writer(numbers: Sequence[float]) -> Callable[[float], str]:
    """Returns a function that writes such numbers exactly, with commas between thousands unless they may be years."""
    return partial(_written, comma="" if all(_YEARS[0] <= number <= _YEARS[1] for number in numbers) else ",")


def _written(number: float, comma: str) -> str:
    text = number_text(number)
    return text if "e" in text else format(Decimal(text), f"{comma}f")


def _number_spans(name: str, cuts: Sequence[Cut], points: Sequence[float]) -> list[Span]:
    """Returns a number column's ranges, with neighbours of equal points joined.

    `points` are those below the first cut, between each two, and above the last.
    """
    spans, write = [], number_writer([threshold for threshold, _ in cuts])
    for own, run in groupby(range(len(points)), points.__getitem__):
        places = list(run)
        when, words = [], []
        if places[0]:
            low, is_below = cuts[places[0] - 1]
            when.append(Comparison(column=name, op=">" if is_below else ">=", value=low))
            words.append(f"{'over' if is_below else 'from'} {write(low)}")
        if places[-1] < len(cuts):
            high, is_within = cuts[places[-1]]
            when.append(Comparison(column=name, op="<=" if is_within else "<", value=high))
            words.append(f"{'up to' if is_within else 'under'} {write(high)}")
        is_one_value = len(when) == 2 and when[0].value == when[1].value
        spans.append(Span(f"exactly {write(when[0].value)}" if is_one_value else ", ".join(words), tuple(when), own))
    return spans


def _category_spans(spec: CategorySpec, named: Sequence[str], points: Sequence[float]) -> list[Span]:
    """Returns a column's categories, grouped by their points.

    `points` are those of each category that is `named`, and then of any other.
    """
    spans, of_value = [], dict(zip(named, points, strict=False))
    for own in sorted(set(points)):
        values = [value for value in spec.values if of_value.get(value, points[-1]) == own]
        words = [*map(_value_text, values)]
        if own != points[-1]:
            spans.append(Span(", ".join(words), (Membership(column=spec.name, op="in", value=tuple(values)),), own))
            continue
        outside = Membership(column=spec.name, op="not in", value=tuple(v for v in named if of_value[v] != own))
        is_short = 0 < len(words) <= _MOST_OTHERS
        spans.append(Span(f"{', '.join(words)} or any other" if is_short else "any other", (outside,), own))
    return spans


def _value_text(value: str) -> str:
    """A card has no keywords, so a category needs quotes only where it could run into its neighbours."""
    return value if value.isprintable() and not re.search(",|missing|any other|^ | $", value) else quoted_text(value)


def _holds(span: Span, fill: float | str) -> bool:
    return all(condition.test.filled(fill).passes_missing for condition in span.when)


def _with_missing(span: Span) -> Span:
    when = tuple(condition.model_copy(update={"or_missing": True}) for condition in span.when)
    return replace(span, text=f"{span.text} (or missing)", when=when)
