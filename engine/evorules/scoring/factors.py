"""Picks the factors of one prediction. Only the standard library is used: the Python export embeds this.

Everything is told by `held`, which has a bit for each of an explanation's tests. Labels are positions, and points are
whole numbers, so that every language ranks the factors alike.
"""

import math
from collections.abc import Callable, Iterator, Sequence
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
    """Each rule's id, and for each of its columns where the tests that count its steps there start and end."""
    columns: tuple[ColumnShares, ...]
    positive: int | None


def column_factor(explanation: Explanation, position: int, held: int, sign: int) -> Found:
    """What one of the columns costs the record. `sign` is 1 where that is towards `positive`, and else -1."""
    name, words, shares, baselines = explanation.columns[position]
    added, others, most, strongest = 0, [], -math.inf, shares[0]
    for share in shares:
        counts = [(held % (1 << end) >> start).bit_count() for start, end in explanation.rules[share.rule][1]]
        own, rest = share.worth * counts.pop(share.place), math.prod(counts)
        if (cost := rest * max(sign * (own - usual) for usual in share.usual)) > most:
            most, strongest = cost, share
        added += own * rest
        others.append(rest)
    points = max(sign * (added - alone - sum(others[at] * each for at, each in rest)) for alone, rest in baselines)
    if words.code or words.reason:  # such as "Income is too low", which is no reason for the other label
        words = words if sign > 0 else Words(words.key, words.code, None)
    elif most > 0:
        words = strongest.matched if sign * strongest.worth > 0 else strongest.missed
    return Found(name, explanation.rules[strongest.rule][0], words, points)


def find_factors(
    explanation: Explanation,
    held: int,
    label: int,
    band: int,
    by_column: Callable[[int, int], list[Found]] | None = None,
) -> list[Found]:
    """Returns each matching override that gives the label, then the strongest other factors, up to MOST_FACTORS.

    They explain the label, but `positive` in any band after the first. `by_column` may be a quicker way from `held`
    and the sign to each column's `column_factor`.
    """
    side = explanation.positive if band else label
    found = {}
    for group in explanation.overrides:
        for cause in islice(_applying(group, held, label), 1):
            found[cause.factor.words.key] = cause.factor
    room = max(MOST_FACTORS - len(found), 0)
    if not explanation.columns:
        terms = held % (1 << explanation.exclusive_terms)
        reached = (terms & -terms).bit_length() - 1 if terms else math.inf
        causes = (each.factor for each in _applying(explanation.causes, held, side))
        return [*found.values(), *islice((each for each in causes if (each.term or 0) <= reached), room)]
    sign, places = 1 if side == explanation.positive else -1, range(len(explanation.columns))
    columns = by_column(held, sign) if by_column else [column_factor(explanation, at, held, sign) for at in places]
    others = []
    for factor in _added_together([factor for factor in columns if factor.points > 0]):
        if factor.words.key in found:
            found[factor.words.key] = found[factor.words.key]._replace(points=factor.points)
        else:
            others.append(factor)
    return [*found.values(), *others[:room]] or [min(columns, key=_rank)]


def _applying(causes: Sequence[Cause], held: int, side: int | None) -> Iterator[Cause]:
    for cause in causes:
        is_met = cause.side == side and (cause.held is None or held >> cause.held & 1)
        if is_met and (cause.failed is None or not held >> cause.failed & 1):
            yield cause


def _rank(factor: Found) -> tuple[int, int]:
    return -factor.points, factor.words.key


def _added_together(factors: list[Found]) -> list[Found]:
    """Returns the factors, strongest first. Those with one key are added up, under the name of the strongest."""
    factors.sort(key=_rank)
    by_key: dict[int, Found] = {}
    for factor in factors:
        if (first := by_key.setdefault(factor.words.key, factor)) is not factor:
            by_key[factor.words.key] = first._replace(points=first.points + factor.points)
    return factors if len(by_key) == len(factors) else sorted(by_key.values(), key=_rank)
