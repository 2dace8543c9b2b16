"""The table of patterns: a model's training rows, counted by which of its terms and overrides hold for them.

It tells what any weights, points, cut-off and bands make of those rows, and keeps none of their values.
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Self

import numpy as np
from pydantic import BaseModel

from evorules.arrays import Codes, Flags, Floats, Indices
from evorules.evaluation.score_table import ScoreTable, has_scores, log_odds_of
from evorules.rules.definition import Coverage
from evorules.rules.rule_set import RuleSet
from evorules.rules.spelling import reads_alike
from evorules.scoring.features import Columns, with_features
from evorules.scoring.lowering import Program, Tests, lower
from evorules.scoring.patterns import distinct_patterns
from evorules.scoring.scorer import Decisions, decide, holding
from evorules.scoring.typical import without_rare_fills
from evorules.tables.values.columns import Column

_MOST_PATTERNS = 20_000
_CELLS_AT_ONCE = 5_000_000


class PatternTable(BaseModel, frozen=True):
    """Each of `patterns` has the terms and then the overrides that hold for some `rows`, as bits in hexadecimal.

    Where there are very many, one pattern stands for all that have its score, its label and its override.
    `uncounted` has the ids of overrides that were added later, and so hold in no pattern.
    """

    patterns: tuple[str, ...]
    rows: tuple[int, ...]
    weights: tuple[float, ...]
    uncounted: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, rule_set: RuleSet, columns: Columns, y: Codes, weights: Floats | None = None
    ) -> tuple[Self, dict[str, Coverage]]:
        """Returns the table, and each rule's coverage. `y` has positions among the rule set's labels, or -1."""
        program = lower(rule_set)
        held, rows, summed = np.empty((len(program.tested), 0), np.bool_), np.empty(0), np.empty(0)
        counts = np.zeros((2, len(rule_set.rules), 3), np.int64)
        for part, own in held_in_parts(program, with_features(program.features, columns), len(y)):
            kinds = distinct_patterns(own)[1] * (y.max() + 2) + y[part] + 1
            _, firsts, kind_of, times = np.unique(kinds, return_index=True, return_inverse=True, return_counts=True)
            counts += rule_counts(decide(program, own[:, firsts]), y[part][firsts], times)
            held, rows = np.hstack([held, own[:, firsts]]), np.append(rows, times)
            summed = np.append(summed, times if weights is None else np.bincount(kind_of, weights[part]))
            held, rows, summed = _added_up(held, rows, summed, distinct_patterns(held)[1])
            if len(rows) > _MOST_PATTERNS:
                held, rows, summed = _added_up(held, rows, summed, _outcomes(rule_set, decide(program, held)))
        return cls._packed(held, rows, summed), _coverage(rule_set, counts)

    def decisions(self, rule_set: RuleSet) -> Decisions:
        """Returns what the rule set says of each pattern. It must have the terms and overrides that were counted."""
        program = lower(rule_set)
        return decide(program, self._held(len(program.tested)))

    def scores(self, rule_set: RuleSet) -> ScoreTable:
        """Returns the rows as the rule set scores them, without their labels."""
        decisions, positive = self.decisions(rule_set), rule_set.label_of_interest
        log_odds, unlabelled = log_odds_of(rule_set, decisions, positive), np.full(len(self.rows), -1)
        at = rule_set.labels.index(str(positive))
        table = ScoreTable.of_rows(log_odds, unlabelled, at, np.array(self.weights), decisions.overrides)
        return table.model_copy(update={"rows": np.array(self.rows)}).counted()

    def under(self, counted: RuleSet, rule_set: RuleSet) -> Self | None:
        """Returns the same rows in terms of another rule set, or None if that has a rule which was not `counted`."""
        old, new = lower(without_rare_fills(counted)), lower(without_rare_fills(rule_set))
        skipped, shared = {each.term for each in old.rulings if each.id in self.uncounted}, _read_alike(old, new)
        known = {
            tests_key(tests): at
            for at, tests in enumerate(old.tested)
            if at not in skipped and shared.issuperset(tests)
        }
        sources = [known.get(tests_key(tests), -1) for tests in new.tested]
        if -1 in sources[: len(new.terms)]:
            return None
        uncounted = tuple(each.id for each in new.rulings if sources[each.term] < 0)
        if sources == list(range(len(old.tested))):
            return self.model_copy(update={"uncounted": uncounted})
        held = np.vstack([self._held(len(old.tested)), np.zeros(len(self.rows), np.bool_)])[sources]
        merged = _added_up(held, np.array(self.rows), np.array(self.weights), distinct_patterns(held)[1])
        return self._packed(*merged).model_copy(update={"uncounted": uncounted})

    @classmethod
    def _packed(cls, held: Flags, rows: Floats, weights: Floats) -> Self:
        patterns = [bits.tobytes().hex() for bits in np.packbits(held.T, axis=1)]
        order = sorted(range(len(patterns)), key=patterns.__getitem__)
        return cls(patterns=tuple(sorted(patterns)), rows=rows[order].tolist(), weights=weights[order].tolist())

    def _held(self, terms: int) -> Flags:
        """Returns terms by patterns."""
        bits = np.frombuffer(bytes.fromhex("".join(self.patterns)), np.uint8).reshape(len(self.rows), (terms + 7) // 8)
        return np.unpackbits(bits, axis=1, count=terms).T.astype(np.bool_)


def coverage_of(rule_set: RuleSet, columns: Columns, y: Codes) -> dict[str, Coverage]:
    """Returns each rule's coverage alone, which is several times as quick as with the table."""
    program = lower(rule_set)
    parts = held_in_parts(program, with_features(program.features, columns), len(y))
    return _coverage(rule_set, np.sum([rule_counts(decide(program, held), y[part]) for part, held in parts], axis=0))


def _coverage(rule_set: RuleSet, counts: Indices) -> dict[str, Coverage]:
    pairs = zip(rule_set.rules, counts[1].tolist(), strict=True)
    return {rule.id: Coverage(matched=own[0], correct=own[2]) for rule, own in pairs}


def rule_counts(decisions: Decisions, y: Codes, times: Indices | Floats | None = None) -> Indices:
    """Counts, for each rule, the rows that it matches, those of them with a label, and those with its own label.

    Returns two such tables: of all its rows, and of those that it counts for, which in an ordered list are those that
    no earlier rule matches. `y` has positions among the model's labels, or -1. Each decision stands for so many
    `times` a row, or for one.
    """
    program = decisions.program
    spoken_for = np.array([program.terms[at].label for at in program.first_terms], np.int64)[:, None]

    def count(flags: Flags) -> Indices:
        kinds = (flags, flags & (y >= 0), flags & (y == spoken_for))
        return np.stack([own.sum(axis=1) if times is None else own @ times for own in kinds], axis=1)

    alone = count(decisions.matches)
    return np.stack([alone, count(decisions.counted) if program.exclusive else alone])


def held_in_parts(program: Program, columns: Mapping[str, Column], rows: int) -> Iterator[tuple[Indices, Flags]]:
    """Yields some rows' positions and the terms that hold for them. All at once could take gigabytes."""
    parts = 1 + rows * (len(program.tested) + 8 * len(program.labels)) // _CELLS_AT_ONCE
    names = {name for tests in program.tested for name in tests}.union(each.name for each in program.features)
    for part in np.array_split(np.arange(rows), parts):
        own = columns if parts == 1 else {name: columns[name].take(part) for name in names}
        yield part, holding(program, own, len(part))


def tests_key(tests: Tests) -> Hashable:
    """Returns something that is equal for two terms just when they test the same, in whatever order."""
    return frozenset(test for own in tests.values() for test in own)


def _read_alike(old: Program, new: Program) -> set[str]:
    """Returns the columns and features in which a test would pass the same rows in both."""
    specs = {spec.name: spec for spec in old.inputs}
    names = {spec.name for spec in new.inputs if spec.name in specs and reads_alike(specs[spec.name], spec)}
    return names.union(feature.name for feature in new.features if feature in old.features)


def _added_up(held: Flags, rows: Floats, weights: Floats, kinds: Indices) -> tuple[Flags, Floats, Floats]:
    """Returns the first pattern of each kind, with the rows and the weight of all of that kind."""
    rows, weights = (np.bincount(kinds, own).astype(np.float64) for own in (rows, weights))
    return held[:, np.unique(kinds, return_index=True)[1]], rows, weights


def _outcomes(rule_set: RuleSet, decisions: Decisions) -> Indices:
    """Numbers the patterns alike that have one score, label and override."""
    scores = np.rint(decisions.shares.max(axis=1) * 100)
    if has_scores(rule_set):
        scores = log_odds_of(rule_set, decisions, rule_set.label_of_interest)
    alike = np.stack([scores, decisions.labels, decisions.overrides], axis=1)
    return np.unique(alike, axis=0, return_inverse=True)[1].ravel()
