"""Picks the factors of one prediction. Only the standard library is used: the Python export embeds this.

Everything is told by `held`, which has a flag for each of an explanation's tests. Labels are positions, and points are
whole numbers, so that every language ranks the factors alike.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

MOST_FACTORS = 4


class Words(NamedTuple):
    """A user's own code and reason. Factors with one `key` say the same, and so are added together."""

    key: int
    code: str | None
    reason: str | None


class Found(NamedTuple):
    """One factor. Without a reason of the user's, its text is what the record has in its `column`, or else in the
    columns of the test `term`: all of them, or only those that fail it if it was `missed`."""

    column: str | None
    rule: str
    words: Words
    points: int
    term: int | None = None
    missed: bool = False

    @property
    def name(self) -> str:
        """What stands for it in a scored file or an export."""
        return self.words.code or self.column or self.rule


class Cause(NamedTuple):
    """A factor for the label `side`, in a record for which the test `held` holds and the test `failed` does not."""

    side: int
    held: int | None
    failed: int | None
    factor: Found


class Share(NamedTuple):
    """A rule's part in one of its columns, which is the one at `place` among them.

    `worth` is what the rule adds towards `positive` each time it counts. `usual` is what it adds on average where its
    other columns hold, or else the least and the most that it can add there. `matched` words the column for a record
    that the rule counts against, and `missed` for one that it could have helped.
    """

    rule: int
    place: int
    worth: int
    usual: tuple[int, ...]
    matched: Words
    missed: Words


class Baseline(NamedTuple):
    """What a column's rules would add with another value in it, or on average over the training rows' values.

    `alone` is the sum for the rules on this column alone. `combined` has, for each of the other rules, its position
    among the column's shares and what it would add where its other columns hold.
    """

    alone: int
    combined: tuple[tuple[int, int], ...]


class ColumnShares(NamedTuple):
    """A column or a feature of a scorecard. A record is measured against the baseline that serves it best."""

    name: str
    words: Words
    shares: tuple[Share, ...]
    baselines: tuple[Baseline, ...]


class Explanation(NamedTuple):
    """How a model's factors follow from its tests. A scorecard of two labels has `columns`, and any other `causes`."""

    overrides: tuple[tuple[Cause, ...], ...]
    """In groups that say the same."""
    causes: tuple[Cause, ...]
    """Strongest first."""
    exclusive_terms: int
    """In an ordered list, the number of rules. None of them after the first that holds is a cause."""
    rules: tuple[tuple[str, tuple[tuple[int, int], ...]], ...]
    """Each rule's id, and for each of its columns the range of the tests that count its steps there."""
    columns: tuple[ColumnShares, ...]
    positive: int | None


def find_factors(explanation: Explanation, held: Sequence[bool], label: int, band: int) -> list[Found]:
    """Every matching override that gives the label, and then the strongest of the rest, up to MOST_FACTORS in all.

    They explain the label, but `positive` in any band after the first.
    """
    side = explanation.positive if band else label
    found = {}
    for group in explanation.overrides:
        for cause in islice(_applying(group, held, label), 1):
            found[cause.factor.words.key] = cause.factor
    room = max(MOST_FACTORS - len(found), 0)
    if not explanation.columns:
        terms = held[: explanation.exclusive_terms]
        reached = terms.index(True) if True in terms else len(held)
        causes = (each.factor for each in _applying(explanation.causes, held, side))
        return [*found.values(), *islice((each for each in causes if (each.term or 0) <= reached), room)]
    others = []
    for factor in _added_together(_by_column(explanation, held, 1 if side == explanation.positive else -1)):
        if factor.words.key not in found:
            others.append(factor)
        elif factor.points > 0:
            found[factor.words.key] = found[factor.words.key]._replace(points=factor.points)
    return [*found.values(), *[factor for factor in others if factor.points > 0][:room]] or others[:1]


def _applying(causes: Sequence[Cause], held: Sequence[bool], side: int | None) -> Iterator[Cause]:
    for cause in causes:
        is_met = cause.side == side and (cause.held is None or held[cause.held])
        if is_met and (cause.failed is None or not held[cause.failed]):
            yield cause


def _by_column(explanation: Explanation, held: Sequence[bool], sign: int) -> Iterator[Found]:
    """What each column costs the record. `sign` is 1 where that is towards `positive`, and else -1."""
    counts = [[sum(held[start:end]) for start, end in ranges] for _, ranges in explanation.rules]
    failures, products = [own.count(0) for own in counts], [math.prod(filter(None, own)) for own in counts]
    for name, words, shares, baselines in explanation.columns:
        added, others, most, strongest = 0, [], -math.inf, shares[0]
        for share in shares:
            count = counts[share.rule][share.place]
            rest = 0 if failures[share.rule] > (not count) else products[share.rule] // (count or 1)
            own = share.worth * count
            cost = rest * max(sign * (own - share.usual[0]), sign * (own - share.usual[-1]))
            if cost > most:
                most, strongest = cost, share
            added += own * rest
            others.append(rest)
        points = max(
            [sign * (added - alone - sum([others[at] * each for at, each in rest])) for alone, rest in baselines]
        )
        if words.code or words.reason:  # such as "Income is too low", which is no reason for the other label
            words = words if sign > 0 else Words(words.key, words.code, None)
        elif most > 0:
            words = strongest.matched if sign * strongest.worth > 0 else strongest.missed
        yield Found(name, explanation.rules[strongest.rule][0], words, points)


def _added_together(factors: Iterator[Found]) -> list[Found]:
    """Strongest first. Of those with one key, the strongest stands for all that count against the record."""
    by_key: dict[int, Found] = {}
    for factor in sorted(factors, key=lambda factor: -factor.points):
        first = by_key.setdefault(factor.words.key, factor)
        if first is not factor and factor.points > 0:
            by_key[factor.words.key] = first._replace(points=first.points + factor.points)
    return sorted(by_key.values(), key=lambda factor: (-factor.points, factor.words.key))
