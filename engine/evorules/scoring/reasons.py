"""Lowers the reasons of a rule set: which tests its factors depend on, and what each is worth and called.

A scorecard of two labels is explained by columns. A column's points are how far the score would move, on average, if
that column alone took the values of the training rows: the second method in the commentary to Regulation B,
1002.9(b)(2)-5. A rule counts the product of its columns' counts, so its mean count in that column is all it takes.
Without such means, the column is measured against its best value. Any other model is explained by its rules.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_

import numpy as np

from evorules.arrays import Indices
from evorules.rules.checks import ValueTest, cuts
from evorules.rules.conditions import Condition, by_column, step_count
from evorules.rules.definition import Rule
from evorules.rules.gaps import has_means, tested_for_missing
from evorules.rules.phrases import Cut
from evorules.rules.rule_set import RuleSet
from evorules.rules.scale import worth
from evorules.scoring.factors import (
    Baseline,
    Cause,
    ColumnShares,
    Explanation,
    Found,
    Share,
    Words,
    column_factor,
    find_factors,
)
from evorules.scoring.lowering import Program, Tests, lower_conditions
from evorules.scoring.masks import segment_masks, unpacked_masks
from evorules.tables.values.columns import NumberSpec

_MOST_KEPT = 20_000  # factors of columns
_FINER = 1000  # a column's points are means, so they are counted in thousandths of the score's own unit


@dataclass(frozen=True)
class Reasons:
    explanation: Explanation
    tested: list[Tests]
    """The program's tests, and then those that tell how each column of a rule on several columns fares."""
    cuts: dict[str, list[Cut]]
    """By column of a scorecard, where its rules part the numbers."""
    per_point: int
    """A factor's points over this are what users see of them."""

    def shown(self, points: int) -> float:
        return points if self.per_point == 1 else points / self.per_point


class FactorFinder:
    """Finds the factors of many records. A column's factor depends on few of the tests, so each is worked out once.

    It is safe to share between threads.
    """

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        rules = [sum((1 << end) - (1 << start) for start, end in ranges) for _, ranges in explanation.rules]
        self._bits = [reduce(or_, (rules[share.rule] for share in column.shares)) for column in explanation.columns]
        self._known: dict[int, list[dict[int, Found]]] = {sign: [{} for _ in self._bits] for sign in (1, -1)}
        self.kept = 0
        """How many factors it remembers."""

    def factors(self, held: int, label: int, band: int) -> list[Found]:
        return find_factors(self._explanation, held, label, band, self._by_column)

    def _by_column(self, held: int, sign: int) -> list[Found]:
        columns = enumerate(zip(self._known[sign], self._bits, strict=True))
        return [known.get(held & bits) or self._work_out(at, held & bits, sign) for at, (known, bits) in columns]

    def _work_out(self, position: int, held: int, sign: int) -> Found:
        if self.kept > _MOST_KEPT:
            self._known, self.kept = {sign: [{} for _ in self._bits] for sign in (1, -1)}, 0
        found = self._known[sign][position][held] = column_factor(self._explanation, position, held, sign)
        self.kept += 1
        return found


def wordings_of(column: ColumnShares) -> list[Words]:
    """Returns all the words that a column's factor can have: its own, and those of each of its rules."""
    return [column.words, *(words for share in column.shares for words in (share.matched, share.missed))]


class _Keys:
    """Numbers what factors can say. A code says the same whatever its reason."""

    def __init__(self) -> None:
        self._keys: dict[tuple[str, str], int] = {}

    def words(self, code: str | None, reason: str | None, name: str) -> Words:
        said = ("reason", reason) if reason and not code else ("name", code or name)
        return Words(self._keys.setdefault(said, len(self._keys)), code, reason)


@dataclass(frozen=True)
class _Part:
    """A rule's conditions on one column. `tests` is the range of those that count its steps there."""

    at: int
    rule: Rule
    place: int
    conditions: tuple[Condition, ...]
    tests: range
    alone: bool


def lower_reasons(rule_set: RuleSet, program: Program) -> Reasons:
    keys, tested = _Keys(), list(program.tested)
    overrides = _overrides(rule_set, program, keys)
    if program.scale is None:
        causes = sorted(_causes(rule_set, keys), key=lambda cause: (-cause.factor.points, cause.factor.missed))
        exclusive = len(program.terms) * program.exclusive
        explanation = Explanation(overrides, tuple(causes), exclusive, (), (), program.positive)
        return Reasons(explanation, tested, {}, program.per_point)
    parts: dict[str, list[_Part]] = defaultdict(list)
    rules = []
    for at, rule in enumerate(rule_set.rules):
        columns, ranges = by_column(rule.conditions), []
        for place, (name, conditions) in enumerate(columns.items()):
            steps, start = max(map(step_count, conditions)), program.first_terms[at]
            if len(columns) > 1:
                start = len(tested)
                tested += (lower_conditions(conditions, step, program.fills) for step in range(steps))
            parts[name].append(_Part(at, rule, place, conditions, range(start, start + steps), len(columns) == 1))
            ranges.append((start, start + steps))
        rules.append((rule.id, tuple(ranges)))
    explanation = Explanation(
        overrides, (), 0, tuple(rules), tuple(_columns(rule_set, parts, tested, keys)), program.positive
    )
    own_cuts = {name: cuts(chain(*_tests_in(name, own, tested))) for name, own in parts.items()}
    return Reasons(explanation, tested, own_cuts, program.per_point * _FINER)


def _overrides(rule_set: RuleSet, program: Program, keys: _Keys) -> tuple[tuple[Cause, ...], ...]:
    groups: dict[int, list[Cause]] = defaultdict(list)
    for ruling in program.by_reach:
        override = rule_set.overrides[ruling.term - len(program.terms)]
        words = keys.words(override.code, override.reason, override.id)
        groups[words.key].append(Cause(ruling.label, ruling.term, None, Found(None, ruling.id, words, 0, ruling.term)))
    return tuple(map(tuple, groups.values()))


def _causes(rule_set: RuleSet, keys: _Keys) -> Iterator[Cause]:
    """Yields, for each number of steps that a rule can count, what it adds, and with two labels what it fails to."""
    first = 0
    for rule in rule_set.rules:
        label, steps = rule_set.labels.index(rule.label), rule.steps
        for count in range(steps + 1):
            held, failed = first + count - 1 if count else None, first + count if count < steps else None
            if held is not None:
                words = keys.words(rule.code, rule.reason, rule.id)
                yield Cause(label, held, failed, Found(None, rule.id, words, count * worth(rule), held))
            if failed is not None and len(rule_set.labels) == 2:
                words, points = keys.words(rule.missed_code, rule.missed_reason, rule.id), (steps - count) * worth(rule)
                yield Cause(1 - label, held, failed, Found(None, rule.id, words, points, failed, missed=True))
        first += steps


def _columns(
    rule_set: RuleSet, parts: dict[str, list[_Part]], tested: list[Tests], keys: _Keys
) -> Iterator[ColumnShares]:
    means = {mean.conditions: mean.mean for mean in rule_set.means} if has_means(rule_set) else None
    specs, spoken_for = {spec.name: spec for spec in rule_set.columns}, tested_for_missing(rule_set.rules, ())
    for name, own in parts.items():
        wording = rule_set.column_wording.get(name)
        words = keys.words(wording.code, wording.reason, name) if wording else keys.words(None, None, name)
        shares = []
        for part in own:
            each = worth(part.rule) * _FINER * (1 if part.rule.label == rule_set.label_of_interest else -1)
            usual = (0, each * len(part.tests)) if means is None else (round(each * means[part.conditions]),)
            shares.append(Share(part.at, part.place, each, usual, *_wordings(part, name, words, keys)))
        if means is None:
            masks = segment_masks(
                specs.get(name) or NumberSpec(name=name), dict(enumerate(_tests_in(name, own, tested)))
            )
            added = _added_by_value(masks if name in spoken_for else masks[:-1], own, shares)
        else:
            added = np.array([[share.usual[0] for share in shares]])
        yield ColumnShares(name, words, tuple(shares), _baselines(added, own))


def _tests_in(name: str, parts: Sequence[_Part], tested: list[Tests]) -> list[tuple[ValueTest, ...]]:
    """Returns the tests of the named column, for each step of each part."""
    return [tested[at][name] for part in parts for at in part.tests]


def _wordings(part: _Part, name: str, words: Words, keys: _Keys) -> tuple[Words, Words]:
    """Returns the words for a rule that the record matched, and for one that it missed. The column's own come first.

    A rule on several columns can be missed in any of them, so its wording for that need not be true of this one.
    """
    rule, is_worded = part.rule, words.code or words.reason
    matched = words if is_worded else keys.words(rule.code, rule.reason, name)
    return matched, words if is_worded or not part.alone else keys.words(rule.missed_code, rule.missed_reason, name)


def _added_by_value(masks: list[int], parts: Sequence[_Part], shares: Sequence[Share]) -> Indices:
    """Kinds of value by rules: what each rule adds for such a value, where its other columns hold."""
    starts = np.cumsum([0, *(len(part.tests) for part in parts)])
    counts = np.add.reduceat(unpacked_masks(sorted(set(masks)), starts[-1]), starts[:-1], dtype=np.uint8)
    return np.asarray(counts.T * np.array([share.worth for share in shares]))


def _baselines(added: Indices, parts: Sequence[_Part]) -> tuple[Baseline, ...]:
    """Returns the baselines that a column's points can be measured against.

    Of the values that the rules on several columns treat alike, only the best for either side can matter.
    """
    alone = np.array([part.alone for part in parts])
    sums: dict[tuple[tuple[int, int], ...], list[int]] = defaultdict(list)
    for own, combined in zip(added[:, alone].sum(axis=1).tolist(), added * ~alone, strict=True):
        sums[tuple((at, int(combined[at])) for at in np.flatnonzero(combined).tolist())].append(own)
    return tuple(
        Baseline(own, combined) for combined, every in sums.items() for own in sorted({min(every), max(every)})
    )
