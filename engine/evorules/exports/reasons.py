"""A prediction's factors as expressions, for languages that cannot sort or loop. SQL and PMML both print these.

Each name that a factor can have gets a token of one width. The tokens of a record's factors are joined, strongest
first, and the text is then cut into slots. A scorecard's columns have no fixed order, so the strongest is found as the
greatest of some numbers, the next as the greatest of those below it, and so on.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, Literal, Protocol, TypeVar

from evorules.errors import LimitError
from evorules.scoring.factors import MOST_FACTORS, Cause, ColumnShares, Share
from evorules.scoring.lowering import Program, Tests
from evorules.scoring.reasons import Reasons, wordings_of

T = TypeVar("T")

STAGES = ("sides", "against", "strongest", "worded", "reasons", *(f"rank {at + 1}" for at in range(MOST_FACTORS)))
"""The stages in which values get names. Each may use those of the stages before it."""
_NONE = -(2**52)  # below every strength
_MOST_PAIRS = 200_000  # of two columns in one rule, for each of which a test is printed


class Language(Protocol[T]):
    """Numbers are whole, and exact up to 2**53. No value is ever missing."""

    def number(self, value: int) -> T: ...

    def holds(self, tests: Tests) -> T: ...

    def compare(self, one: T, sign: Literal["=", ">", "<"], other: T) -> T: ...

    def combine(self, operation: Literal["sum", "product", "greatest", "all", "join"], values: Sequence[T]) -> T:
        """Returns an operation on one value or more. `all` takes conditions, and `join` takes texts."""

    def when(self, condition: T, then: T, otherwise: T) -> T: ...

    def text(self, token: str) -> T:
        """A token, or the empty text."""

    def named(self, stage: str, name: str, number: T) -> T:
        """The same number, worked out once."""


class Slots(Generic[T]):
    """`tokens` is the text to cut, and `names` says what each token in it stands for.

    `label` is the answer's label and `side` the label that is explained, as positions. `first_match` is the term that
    decides an ordered list, or one past the last.
    """

    def __init__(
        self, program: Program, reasons: Reasons, language: Language[T], label: T, side: T, first_match: T | None
    ) -> None:
        self._reasons, self._say, self._explanation = reasons, language, reasons.explanation
        if sum(len(columns) ** 2 for _, columns in self._explanation.rules) > _MOST_PAIRS:
            fact = "The rules test too many columns at once for their reasons. Leave those out, or export as python."
            raise LimitError(fact, field="outputs")
        self._tokens = _tokens(reasons)
        self.names = {token: name for name, token in self._tokens.items()}
        self.width = len(next(iter(self.names), "c"))
        self._listed: dict[int, T] = {}  # by key: above 0 where an override with that key is a factor
        parts = [token for group in self._explanation.overrides for token in self._override(group, label)]
        if self._explanation.columns:
            is_positive = language.compare(side, "=", language.number(program.positive or 0))
            self._sign = language.named("sides", "side", language.when(is_positive, *map(language.number, (1, -1))))
            parts += self._ranked()
        parts += [self._cause(cause, side, first_match) for cause in self._explanation.causes]
        self.tokens = language.combine("join", parts or [language.text("")])

    def start(self, slot: int) -> int:
        """Returns where a slot begins, counted from 1 as SQL and PMML do."""
        return 1 + slot * self.width

    def _token(self, name: str, *conditions: T) -> T:
        say = self._say
        return say.when(say.combine("all", conditions), say.text(self._tokens[name]), say.text(""))

    def _is(self, value: T, sign: Literal["=", ">", "<"], number: int) -> T:
        return self._say.compare(value, sign, self._say.number(number))

    def _flag(self, test: int, times: int = 1) -> T:
        say = self._say
        return say.when(say.holds(self._reasons.tested[test]), say.number(times), say.number(0))

    def _override(self, group: Sequence[Cause], label: T) -> list[T]:
        """Returns a token for each of some overrides that say the same.

        The first to match and give the label counts.
        """
        say, places = self._say, range(len(group), 0, -1)
        ranks = [
            say.when(self._is(label, "=", each.side), self._flag(each.held or 0, place), say.number(0))
            for each, place in zip(group, places, strict=True)
        ]
        first = self._listed[group[0].factor.words.key] = say.combine("greatest", ranks)
        if len(group) > 1:
            first = self._listed[group[0].factor.words.key] = say.named("sides", group[0].factor.name, first)
        return [self._token(each.factor.name, self._is(first, "=", at)) for each, at in zip(group, places, strict=True)]

    def _cause(self, cause: Cause, side: T, first_match: T | None) -> T:
        factor, conditions = cause.factor, [self._is(side, "=", cause.side)]
        if first_match is not None:
            conditions.append(self._is(first_match, ">" if factor.missed else "=", factor.term or 0))
        else:
            conditions += [] if cause.held is None else [self._say.holds(self._reasons.tested[cause.held])]
            conditions += [] if cause.failed is None else [self._is(self._flag(cause.failed), "=", 0)]
        return self._token(factor.name, *conditions)

    def _ranked(self) -> list[T]:
        """The tokens of the strongest reasons that count against the record, or else that of the nearest."""
        say, reasons = self._say, self._strengths()
        count = 1 + max(reasons)
        overridden = say.named("against", "overridden", say.combine("sum", [say.number(0), *self._listed.values()]))
        # Unless an override gives a factor, the first reason is one even if it does not count against the record.
        first_limit = say.when(self._is(overridden, ">", 0), say.number(count - 1), say.number(_NONE))
        tokens: list[T] = []
        candidates = [strength for strength, _ in reasons.values()]
        for stage in STAGES[-MOST_FACTORS:][: len(reasons)]:
            top = say.named(stage, stage, say.combine("greatest", candidates))
            counts = say.compare(top, ">", say.number(count - 1) if tokens else first_limit)
            for strength, names in reasons.values():
                tokens += [self._token(name, counts, say.compare(strength, "=", top), *told) for name, told in names]
            candidates = [say.when(say.compare(own, "<", top), own, say.number(_NONE)) for own, _ in reasons.values()]
        return tokens

    def _strengths(self) -> dict[int, tuple[T, list[tuple[str, list[T]]]]]:
        """Returns for each reason its points, as a number that no other shares, and the names it can have, and when."""
        say, columns = self._say, self._explanation.columns
        members: dict[int, list[tuple[str, T]]] = defaultdict(list)
        for column in columns:
            points, worded = say.named("against", f"{column.name} (points)", self._points(column)), self._key(column)
            for words in {each.key: each for each in wordings_of(column)}.values():
                is_its = None if worded is None else self._is(worded, "=", words.key)
                its_points = points if is_its is None else say.when(is_its, points, say.number(_NONE))
                members[words.key].append((words.code or column.name, its_points))
        count, found = 1 + max(members), {}
        for key, own in members.items():
            points = best = say.combine("greatest", [each for _, each in own])
            if len(own) > 1:
                added = say.combine("sum", [say.combine("greatest", [each, say.number(0)]) for _, each in own])
                points = say.when(self._is(best, ">", 0), added, best)
            is_factor = [self._is(best, ">", _NONE)] + (
                [self._is(self._listed[key], "=", 0)] if key in self._listed else []
            )
            strength = say.when(say.combine("all", is_factor), self._unique(points, key, count), say.number(_NONE))
            found[key] = say.named("reasons", f"{own[0][0]} (strength)", strength), self._names_of(own)
        return found

    def _names_of(self, members: Sequence[tuple[str, T]]) -> list[tuple[str, list[T]]]:
        """A reason without a code goes by the name of its strongest column."""
        if len({name for name, _ in members}) == 1:
            return [(members[0][0], [])]
        say = self._say
        places = [self._unique(own, at, len(members)) for at, (_, own) in enumerate(members)]
        best = say.named("reasons", f"{members[0][0]} (strongest)", say.combine("greatest", places))
        return [(name, [say.compare(place, "=", best)]) for (name, _), place in zip(members, places, strict=True)]

    def _unique(self, value: T, position: int, count: int) -> T:
        """Ranks as `value` does, and among `count` equal ones the earlier higher. It is `count` or more above 0."""
        say = self._say
        return say.combine(
            "sum", [say.combine("product", [value, say.number(count)]), say.number(count - 1 - position)]
        )

    def _count(self, steps: tuple[int, int]) -> T:
        return self._say.combine("sum", [self._flag(test) for test in range(*steps)])

    def _times(self, share: Share, number: int, *, own: bool) -> T:
        """The number, times the rule's counts in its other columns, and with `own` in this one too."""
        columns = self._explanation.rules[share.rule][1]
        counts = [self._count(steps) for place, steps in enumerate(columns) if own or place != share.place]
        return self._say.combine("product", [self._say.number(number), *counts])

    def _cost(self, added: Sequence[T], baselines: Sequence[Sequence[T]]) -> T:
        """What is `added` beyond the baseline that serves the record best. Baselines come with their sign turned."""
        say = self._say
        best = [say.combine("product", [self._sign, say.combine("sum", baseline)]) for baseline in baselines]
        own = say.combine("product", [self._sign, say.combine("sum", added)])
        return say.combine("sum", [own, say.combine("greatest", best)])

    def _points(self, column: ColumnShares) -> T:
        baselines = [
            [self._say.number(-alone), *(self._times(column.shares[at], -each, own=False) for at, each in combined)]
            for alone, combined in column.baselines
        ]
        return self._cost([self._times(share, share.worth, own=True) for share in column.shares], baselines)

    def _key(self, column: ColumnShares) -> T | None:
        """The key of the words that the column's strongest rule gives it. None where those are always the same."""
        if all(words.key == column.words.key for words in wordings_of(column)):
            return None
        say, count, costs = self._say, len(column.shares), []
        for at, share in enumerate(column.shares):
            usual = [[self._times(share, -each, own=False)] for each in share.usual]
            costs.append(self._unique(self._cost([self._times(share, share.worth, own=True)], usual), at, count))
        most, keys = say.named("strongest", f"{column.name} (strongest)", say.combine("greatest", costs)), []
        for share, cost in zip(column.shares, costs, strict=True):
            is_matched = self._is(self._sign, "=", 1 if share.worth > 0 else -1)
            key = say.when(is_matched, say.number(share.matched.key), say.number(share.missed.key))
            keys.append(say.when(say.compare(cost, "=", most), key, say.number(0)))
        key = say.when(self._is(most, ">", count - 1), say.combine("sum", keys), say.number(column.words.key))
        return say.named("worded", f"{column.name} (wording)", key)


def _tokens(reasons: Reasons) -> dict[str, str]:
    """Returns a token for the name of each factor that the model can give. All tokens have the same length."""
    explanation = reasons.explanation
    names = [cause.factor.name for causes in (*explanation.overrides, explanation.causes) for cause in causes]
    names += [words.code or column.name for column in explanation.columns for words in wordings_of(column)]
    distinct = dict.fromkeys(names)
    return {name: f"c{at:0{len(str(len(distinct)))}}" for at, name in enumerate(distinct)}
