"""Writes the JSON of many records' predictions at once, as a table of pieces with a row for each record.

Most pieces are looked up, and the numbers are spelled a whole column at a time. So no object is made for a record.
"""

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import Any, NamedTuple, cast

import numpy as np
import orjson
from numpy.typing import NDArray

from evorules.arrays import Flags, Indices
from evorules.scoring.answering import Answerer
from evorules.scoring.answers import SEPARATOR, Answers, Factor
from evorules.scoring.factors import MOST_FACTORS, ColumnShares, column_factor
from evorules.scoring.masks import named_by
from evorules.scoring.reasons import wordings_of
from evorules.scoring.scorer import DECIDED_BY, Decisions, decide

Pieces = NDArray[np.object_]
"""Of bytes."""

_MOST_CASES = 20_000  # of all of a scorecard's columns. Past that, its factors are found record by record
_KEY_BITS = 16
_UNKNOWN = np.iinfo(np.int64).min
_PIECE_BYTES = 40  # beside its text
_RULES_IN_A_PIECE = 8


class Assembler:
    """Safe to share between threads. A record comes as its segment in each of the answerer's lookups."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer, program = answerer, answerer.program
        self._columns = _ColumnFactors.of(answerer)
        self._starts = _pieces([b'{"label":%b,"score":' % orjson.dumps(label) for label in program.labels])
        self._bands = _pieces([b',"band":' + orjson.dumps(band) for band in program.bands or [None]])
        self._ends = _pieces([b'],"decided_by":"%b"}%b' % (each.encode(), SEPARATOR) for each in DECIDED_BY])
        self._keys = [orjson.dumps(label) + b":" for label in program.labels]
        self._rule_ids = [orjson.dumps(rule) for rule in program.rule_ids]
        groups = -(-len(self._rule_ids) // _RULES_IN_A_PIECE)
        # By group of rules, whether an earlier one matched, and which of its own do.
        self._rules, self._has_rules = np.empty(groups * 512, object), np.zeros(groups * 512, np.bool_)
        self._size = self._rules.nbytes

    @property
    def size(self) -> int:
        """About the bytes that it remembers."""
        return self._size + (self._columns.size if self._columns else 0)

    def answers(self, segments: Sequence[Indices]) -> Answers:
        lookups, program = self._answerer.lookups, self._answerer.program
        words = reduce(and_, (each.mask_array.take(own, axis=0) for each, own in zip(lookups, segments, strict=True)))
        by_byte = np.ascontiguousarray(words.view(np.uint8).T)
        held = np.unpackbits(by_byte, axis=0, count=len(self._answerer.reasons.tested), bitorder="little").view(bool)
        decisions = decide(program, held)
        factors, reasons = self._factors(_Records(words, np.array(segments), decisions))
        shares = self._by_label(b'},"probabilities":{', decisions.shares) if program.calibrated else []
        parts = [
            self._starts[decisions.labels],
            _spelled(program.scale.score(decisions.leads)) if program.scale else b"null",  # type: ignore[arg-type]
            self._bands[decisions.bands],
            *self._by_label(b',"scores":{', decisions.scores.round(9) + 0.0),
            *shares,
            b'},"rules":[' if shares else b'},"probabilities":null,"rules":[',
            *self._matching(decisions.matches),
            b'],"factors":[',
            *factors,
            b'],"reasons":[',
            *reasons,
            self._ends[decisions.decided_by],
        ]
        table: list[bytes] = [b""] * (len(parts) * len(words))
        for at, part in enumerate(parts):
            table[at :: len(parts)] = [part] * len(words) if isinstance(part, bytes) else _listed(part)
        table[-1] = table[-1].removesuffix(SEPARATOR)
        return Answers(b"".join(table), decisions.labels.tolist(), decisions.bands.tolist())

    def _by_label(self, opening: bytes, numbers: NDArray[Any]) -> list[Any]:
        keys = [(b"," if at else opening) + key for at, key in enumerate(self._keys)]
        return [part for key, own in zip(keys, numbers.T, strict=True) for part in (key, _spelled(own))]

    def _matching(self, matches: Flags) -> Pieces:
        """Returns groups of rules by records."""
        which = np.packbits(matches, axis=0, bitorder="little").astype(np.int64)
        which[1:] += 256 * np.logical_or.accumulate(which[:-1])
        which += 512 * np.arange(len(which))[:, None]
        for case in np.unique(which[~self._has_rules[which]]).tolist():
            ids = self._rule_ids[case // 512 * _RULES_IN_A_PIECE :][:_RULES_IN_A_PIECE]
            listed = b",".join(named_by(case, ids))
            self._rules[case], self._has_rules[case] = b"," * bool(listed and case & 256) + listed, True
            self._size += len(listed) + _PIECE_BYTES
        return self._rules.take(which)

    def _factors(self, records: "_Records") -> tuple[Pieces, Pieces]:
        """Returns the pieces of the factors, and those of the reasons, each by records."""
        if self._columns:
            factors, reasons, others = self._columns.strongest(records)
        else:
            factors, reasons = np.empty((2, 1, records.segments.shape[1]), object)
            others = np.arange(records.segments.shape[1])
        if len(others):
            factors[:, others] = reasons[:, others] = b""
            rows = list(map(tuple, records.segments[:, others].T.tolist()))
            listed = {
                own: self._one_record(records, row, own)
                for own, row in dict(zip(rows, others.tolist(), strict=True)).items()
            }
            factors[0, others], reasons[0, others] = map(_pieces, zip(*map(listed.__getitem__, rows), strict=True))
        return factors, reasons

    def _one_record(self, records: "_Records", row: int, segments: Sequence[int]) -> tuple[bytes, bytes]:
        label, band = int(records.decisions.labels[row]), int(records.decisions.bands[row])
        return _as_json(self._answerer.factors(records.mask(row), label, band, segments))


class _Records(NamedTuple):
    """`words` are records by the words of their masks, and `segments` lookups by records."""

    words: NDArray[np.uint64]
    segments: Indices
    decisions: Decisions

    def mask(self, row: int) -> int:
        return int.from_bytes(self.words[row].tobytes(), "little")


class _ColumnFactors:
    """A scorecard's factors, in a table that is filled as it is needed.

    A column's factor follows from its *case*: the column's segment, the side that is explained, and the tests that its
    combinations make of other columns.
    """

    def __init__(self, answerer: Answerer, partners: list[list[int]], cases: list[int]) -> None:
        columns = answerer.reasons.explanation.columns
        self._answerer, self._partners = answerer, partners
        self._places = [answerer.position[column.name] for column in columns]
        self._segments = np.array([len(answerer.lookups[place].masks) for place in self._places])[:, None]
        self._first_cases = np.cumsum([0, *cases])
        # Points and the key of their words in one number, which is least for the strongest factor.
        self._ranks = np.full(sum(cases) + 1, _UNKNOWN)
        # For the factor and its reason, as the first of a list and as a later one. The last case is no factor.
        self._pieces = np.full((2, 2, sum(cases) + 1), b"", object)
        keys = [_keys_of(column) for column in columns]
        self._may_merge = sum(map(len, keys)) > len(set().union(*keys))
        self.size = self._ranks.nbytes + self._pieces.nbytes

    @classmethod
    def of(cls, answerer: Answerer) -> "_ColumnFactors | None":
        """Returns None for a model that is no scorecard, or whose table would be too large."""
        explanation, partners, cases, most_points = answerer.reasons.explanation, [], [], 0
        for column in explanation.columns:
            ranges = [(share, explanation.rules[share.rule][1]) for share in column.shares]
            others = (range(*ends) for share, own in ranges for at, ends in enumerate(own) if at != share.place)
            partners.append([test for tests in others for test in tests])
            cases.append(len(answerer.lookups[answerer.position[column.name]].masks) << 1 + len(partners[-1]))
            most_points += sum(2 * abs(share.worth) * max(end - start for start, end in own) for share, own in ranges)
            if sum(cases) > _MOST_CASES or most_points >> 62 - _KEY_BITS or max(_keys_of(column)) >> _KEY_BITS:
                return None
        return cls(answerer, partners, cases) if cases else None

    def strongest(self, records: _Records) -> tuple[Pieces, Pieces, Indices]:
        """Returns the pieces of the factors and of the reasons, and the records for which they do not hold.

        Those match an override, or have two factors that say the same and are to be added together.
        """
        decisions, program = records.decisions, records.decisions.program
        towards_positive = (decisions.bands > 0) | (decisions.labels == program.positive)
        cases = records.segments[self._places]
        cases = 2 * (cases + self._segments * (cases < 0)) + towards_positive
        for own, tests in zip(cases, self._partners, strict=True):
            for test in tests:
                own += own + decisions.held[test]
        cases = (cases + self._first_cases[:-1, None]).T.copy()
        if ((ranks := self._ranks[cases]) == _UNKNOWN).any():
            self._work_out(records, cases, ranks == _UNKNOWN, towards_positive)
            ranks = self._ranks[cases]
        order = ranks.argsort(axis=1, kind="stable")[:, :MOST_FACTORS] + cases.shape[1] * np.arange(len(cases))[:, None]
        chosen = np.where(ranks.take(order) < 0, cases.take(order), -1).T
        chosen[0] = cases.take(order[:, 0])  # where nothing counts against a record, the column that comes nearest
        is_other = decisions.overrides >= 0
        if self._may_merge:
            keys = np.sort(np.where(ranks < 0, ranks % (1 << _KEY_BITS), -1 - np.arange(ranks.shape[1])), axis=1)
            is_other |= (np.diff(keys, axis=1) == 0).any(axis=1)
        chosen[1:] = chosen[1:] % self._pieces.shape[2] + self._pieces.shape[2]
        return self._pieces[0].take(chosen), self._pieces[1].take(chosen), np.flatnonzero(is_other)

    def _work_out(self, records: _Records, cases: Indices, is_new: Flags, towards_positive: Flags) -> None:
        rows, columns = np.nonzero(is_new)
        new, firsts = np.unique(cases[is_new], return_index=True)
        for case, row, column in zip(new.tolist(), rows[firsts].tolist(), columns[firsts].tolist(), strict=True):
            sign = 1 if towards_positive[row] else -1
            found = column_factor(self._answerer.reasons.explanation, column, records.mask(row), sign)
            for pieces, text in zip(
                self._pieces, _as_json([self._answerer.worded(found, records.segments[:, row].tolist())]), strict=True
            ):
                pieces[0, case], pieces[1, case] = text, b"," + text
                self.size += 2 * (len(text) + _PIECE_BYTES)
            self._ranks[case] = (
                -found.points << _KEY_BITS
            ) + found.words.key  # last, as it says that the case is known


def _keys_of(column: ColumnShares) -> set[int]:
    return {words.key for words in wordings_of(column)}


def _as_json(factors: list[Factor]) -> tuple[bytes, bytes]:
    """Returns what stands between the brackets of a list of the factors, and of one of their reasons."""
    return orjson.dumps(factors)[1:-1], orjson.dumps([factor["text"] for factor in factors])[1:-1]


def _spelled(numbers: NDArray[Any]) -> list[bytes]:
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


def _pieces(texts: Sequence[bytes]) -> Pieces:
    return np.fromiter(texts, object, len(texts))


def _listed(part: Pieces | list[bytes]) -> list[bytes]:
    return part if isinstance(part, list) else cast(list[bytes], part.tolist())
