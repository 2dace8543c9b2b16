"""Sets two histograms side by side, in bins that are large enough to compare and that have names."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate

from evorules.monitoring.counts import SCORE_STEP
from evorules.monitoring.histograms import Histogram
from evorules.rules.phrases import name_text, number_text

_LEAST_NUMBER_SHARE, _LEAST_SCORE_SHARE = 0.04, 0.08
_LEAST_CATEGORY_SHARE, _LEAST_CATEGORY_ROWS, _MOST_CATEGORIES = 0.01, 5, 20


@dataclass(frozen=True)
class Pair:
    """The rows in one bin, then and now. `text` can follow "is"."""

    text: str
    then: int
    now: int


@dataclass(frozen=True)
class Paired:
    """`sides` has the rows on either side of each edge between the `ordered` bins. No bin is empty both times."""

    ordered: list[Pair]
    apart: list[Pair]
    sides: list[Pair]

    @property
    def bins(self) -> list[Pair]:
        return self.ordered + self.apart


@dataclass
class _Span:
    above: float
    at_most: float
    then: int
    now: int


def of_column(then: Histogram, now: Histogram) -> Paired:
    rows = then.rows, now.rows
    rest = [Pair("rare or unseen", then.unseen, now.unseen), Pair("missing", then.missing, now.missing)]
    if not then.numbers:
        return Paired([], _filled([*_categories(then.categories, now.categories, rows), *rest]), [])
    then, now = then.within(now), now.within(then)
    spans = map(_Span, (-math.inf, *then.edges), (*then.edges, math.inf), then.numbers, now.numbers)
    # Beside a value that most rows have, the others need bins of their own, however few they are.
    least = _LEAST_NUMBER_SHARE * min(2 * (1 - max(then.numbers) / then.rows), 1) or _LEAST_NUMBER_SHARE
    return _paired(_merged(spans, rows, least), _number_range, _filled(rest))


def of_scores(then: Mapping[int, int], now: Mapping[int, int]) -> Paired:
    spans = (_Span(step, step + 1, then.get(step, 0), now.get(step, 0)) for step in sorted({*then, *now}))
    rows = sum(then.values()), sum(now.values())
    return _paired(_merged(spans, rows, _LEAST_SCORE_SHARE), _probability_range, [])


def of_labels(then: Mapping[str, int], now: Mapping[str, int]) -> Paired:
    return of_column(Histogram(categories=dict(then)), Histogram(categories=dict(now)))


def _filled(pairs: Iterable[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.then or pair.now]


def _categories(then: Mapping[str, int], now: Mapping[str, int], rows: tuple[int, int]) -> list[Pair]:
    def size(name: str) -> float:
        counts = zip((then.get(name, 0), now.get(name, 0)), rows, strict=True)
        return max(own / total if own >= _LEAST_CATEGORY_ROWS else 0 for own, total in counts)

    largest = sorted(sorted({*then, *now}), key=size, reverse=True)[:_MOST_CATEGORIES]
    names = sorted(
        (name for name in largest if size(name) >= _LEAST_CATEGORY_SHARE), key=lambda name: -then.get(name, 0)
    )
    others = (sum(counts.values()) - sum(counts.get(name, 0) for name in names) for counts in (then, now))
    named = [Pair(name_text(name[:100]), then.get(name, 0), now.get(name, 0)) for name in names]
    return [*named, Pair("another category", *others)]


def _merged(spans: Iterable[_Span], rows: tuple[int, int], least: float) -> list[_Span]:
    """Joins neighbours until each has the least share, then or now."""

    def slight(span: _Span) -> bool:
        return span.then < least * rows[0] and span.now < least * rows[1]

    def join(span: _Span) -> None:
        last = merged[-1]
        merged[-1] = _Span(last.above, span.at_most, last.then + span.then, last.now + span.now)

    merged: list[_Span] = []
    for span in spans:
        if span.then or span.now:
            join(span) if merged and slight(merged[-1]) else merged.append(span)
    if len(merged) > 1 and slight(merged[-1]):
        join(merged.pop())
    return merged


def _paired(spans: list[_Span], text: Callable[[float, float], str], apart: list[Pair]) -> Paired:
    thens, nows = list(accumulate(span.then for span in spans)), list(accumulate(span.now for span in spans))
    sides = []
    for span, then, now in zip(spans[:-1], thens, nows, strict=False):
        sides.append(Pair(text(-math.inf, span.at_most), then, now))
        sides.append(Pair(text(span.at_most, math.inf), thens[-1] - then, nows[-1] - now))
    return Paired([Pair(text(span.above, span.at_most), span.then, span.now) for span in spans], apart, sides)


def _number_range(above: float, at_most: float) -> str:
    if math.nextafter(above, math.inf) == at_most and at_most < math.inf:
        return number_text(at_most)
    (low, from_low), (high, short_of_high) = _end(above), _end(at_most)
    if math.isinf(above):
        return "present" if math.isinf(at_most) else f"{'below' if short_of_high else 'at most'} {high}"
    if math.isinf(at_most):
        return f"{'at least' if from_low else 'above'} {low}"
    return f"{low} to {'below ' * short_of_high}{high}"


def _end(edge: float) -> tuple[str, bool]:
    """An edge that lies just below a common value is named by that value, and this says whether it is."""
    own, following = number_text(edge), number_text(math.nextafter(edge, math.inf))
    return (following, True) if len(following) < len(own) - 4 else (own, False)


def _probability_range(start: float, end: float) -> str:
    low, high = (f"{100 / (1 + math.exp(-step * SCORE_STEP)):.3g}%" for step in (start, end))
    return f"below {high}" if math.isinf(start) else f"at least {low}" if math.isinf(end) else f"{low} to {high}"
