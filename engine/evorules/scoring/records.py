"""Predicts and explains records, such as those of a JSON call, through look-up tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from evorules.arrays import Floats, Indices
from evorules.errors import InputError
from evorules.rules.checks import ValueTest
from evorules.rules.rule_set import RuleSet
from evorules.scoring.answering import Answerer
from evorules.scoring.answers import Answers, Prediction
from evorules.scoring.assembling import Assembler
from evorules.scoring.features import Columns, array_of, feature_values
from evorules.scoring.findings import Code, Finding, odd_values, refusal_text, remark, surprises
from evorules.scoring.formulas import feature_value
from evorules.scoring.lookups import lookup_for
from evorules.scoring.lowering import lower
from evorules.scoring.reasons import lower_reasons
from evorules.scoring.remembering import note_size
from evorules.tables.values.columns import MISSING, NumberSpec
from evorules.warnings import DataWarning

_NOTICED_BYTES = 32 * 1024
_MANY = 32  # records, from which NumPy repays the cost of calling it
_MOST_ASSEMBLED = 2048  # records at a time, which bounds the memory and how long another thread waits

Record = Mapping[str, object]
_Placed = tuple[list[Any], Sequence[Sequence[int]], list[int]]
"""Each column's values, each record's segments, and each record's tests as bits."""


Cause = Literal["absent_column", "unreadable_value", "missing_value", "unusable_id", "malformed_call"]
"""Why a call is refused."""


class RecordError(InputError):
    """A record that cannot be answered. `column` is the first of the model's that is at fault."""

    def __init__(self, fact: str, cause: Cause, column: str) -> None:
        super().__init__(fact)
        self.cause, self.column = cause, column

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordError, (self.fact, self.cause, self.column)


class Scored(NamedTuple):
    """`values` has each input's and then each feature's numbers or category codes: as arrays if there are many."""

    answers: Answers
    findings: list[Finding]
    values: list[Any]


class RecordScorer:
    """Safe to share between threads. `lookups` has one for each input, and then for each feature."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set, self.program = rule_set, (program := lower(rule_set))
        self._reasons = lower_reasons(rule_set, program)
        on_column: dict[str, dict[int, Sequence[ValueTest]]] = defaultdict(dict)
        for at, by_column in enumerate(self._reasons.tested):
            for name, tests in by_column.items():
                on_column[name][at] = tests
        self._every = (1 << len(self._reasons.tested)) - 1
        specs = [*program.inputs, *(NumberSpec(name=feature.name) for feature in program.features)]
        self.lookups = [lookup_for(spec, on_column[spec.name], self._every) for spec in specs]
        self._position = {spec.name: at for at, spec in enumerate(specs)}
        self._surprises = [(self._position[name], code, segment) for name, code, segment in surprises(program)]
        self._odd = [(self._position[name], code, is_odd) for name, code, is_odd in odd_values(program)]
        self._percents = [at for at, spec in enumerate(specs) if getattr(spec, "percent", None) == "whole"]
        self._required = [self._position[name] for name in program.required]
        self._inputs = [[self._position[name] for name in feature.of] for feature in program.features]
        self._readers = [(lookup, itemgetter(lookup.spec.name)) for lookup in self.lookups[: len(program.inputs)]]
        self.forget()

    @property
    def record_seconds(self) -> float:
        """Roughly the longest that one record among many takes, for a caller who must not be held up."""
        program = self.program
        is_by_record = program.rulings or not program.scale or self.rule_set.column_wording
        return 1e-6 * (2 + len(program.tested) / 30 + bool(is_by_record) * (20 + len(program.tested) / 2))

    def forget(self) -> None:
        """Lets go of all that it has worked out."""
        self._answerer = Answerer(self.program, self._reasons, self.lookups)
        self._assembler: Assembler | None = None
        self._size = 0

    def predict(self, records: Sequence[Record]) -> tuple[list[Prediction], list[DataWarning]]:
        scored = self.score(records)
        return scored.answers.predictions(), [finding.warning() for finding in scored.findings]

    def score(self, records: Sequence[Record]) -> Scored:
        """Raises RecordError for an absent column, an unreadable value, or a missing one that an override needs."""
        is_few = len(records) < _MANY or not self.lookups
        segments: Sequence[Any]
        try:
            if is_few:
                values, rows, masks = self._one_by_one(records)
                segments = list(zip(*rows, strict=True)) or [()] * len(self.lookups)
            else:
                values, segments = self._by_column(self._values(records))
        except (KeyError, InputError):
            self._name_the_fault(records)
            raise
        for at in self._required:
            if MISSING in segments[at]:
                fault = refusal_text(self.program, name := self.lookups[at].spec.name)
                raise RecordError(f"records[{list(segments[at]).index(MISSING)}], {fault}.", "missing_value", name)
        findings = []
        for at, code, segment in self._surprises:
            if segment in segments[at]:
                found = np.flatnonzero(np.equal(segments[at], segment))
                findings.append(self._finding(code, at, records, int(found[0]), len(found)))
        for at, code, is_odd in self._odd:
            if odd := _where(is_odd, values[at]):
                findings.append(self._finding(code, at, records, odd[0], len(odd)))
        for at in self._percents:
            small, name = _where(lambda value: (value > 0) & (value <= 1), values[at]), self.lookups[at].spec.name
            if plain := [row for row in small if "%" not in str(records[row][name])]:
                findings.append(self._finding("percent", at, records, plain[0], len(plain)))
        answers = self._answerer.answers(masks, rows) if is_few else self._assembled(segments)
        self._note_size()
        return Scored(answers, findings, values)

    def can_answer(self, record: Record) -> bool:
        try:
            [segments] = self._one_by_one([record])[1]
        except (KeyError, InputError):
            return False
        return all(segments[at] != MISSING for at in self._required)

    def explain(self, columns: Columns, rows: int) -> list[Prediction]:
        """Returns a prediction for each row of columns that were read by this rule set's specs.

        The predictions are not shared, so the caller may change them.
        """
        values = [array_of(columns[spec.name]) for spec in self.program.inputs]
        if not self.lookups:
            return self.score([{}] * rows).answers.predictions()
        return self._assembled(self._by_column(values)[1]).predictions()

    def _finding(self, code: Code, at: int, records: Sequence[Record], first: int, rows: int) -> Finding:
        name = self.lookups[at].spec.name
        cell = str(records[first].get(name))
        return Finding(code, name, f"records[{first}]", cell, rows, remark(self.program, code, name))

    def _values(self, records: Sequence[Record]) -> list[Any]:
        """Returns the records' values by column. Each is visited only once, as it will not stay in the CPU's cache."""
        names = [spec.name for spec in self.program.inputs]
        rows = map(itemgetter(*names), records)
        columns = zip(*rows, strict=True) if len(names) > 1 else [tuple(rows)]
        return [lookup.values(cells) for lookup, cells in zip(self.lookups, columns, strict=False)]

    def _one_by_one(self, records: Sequence[Record]) -> _Placed:
        values: list[list[float]] = [[] for _ in self.lookups]
        rows, masks = [], []
        for record in records:
            placed = [lookup.place(cell_of(record)) for lookup, cell_of in self._readers]
            for feature, inputs in zip(self.program.features, self._inputs, strict=True):
                placed.append(self.lookups[len(placed)].place(feature_value(feature, [placed[at][0] for at in inputs])))
            mask, row = self._every, []
            for lookup, own, (value, segment) in zip(self.lookups, values, placed, strict=True):
                mask &= lookup.masks[segment]
                own.append(value)
                row.append(segment)
            rows.append(row)
            masks.append(mask)
        return values, rows, masks

    def _by_column(self, inputs: Sequence[Any]) -> tuple[list[Any], list[Indices]]:
        """Returns each column's values, and its segments."""
        values: list[Any] = [
            np.asarray(own, lookup.dtype) for (lookup, _), own in zip(self._readers, inputs, strict=True)
        ]
        for feature, places in zip(self.program.features, self._inputs, strict=True):
            values.append(feature_values(feature, [values[at] for at in places]))
        return values, [lookup.segment_array(own) for lookup, own in zip(self.lookups, values, strict=True)]

    def _assembled(self, segments: Sequence[Indices]) -> Answers:
        assembler = self._assembler = self._assembler or Assembler(self._answerer)
        starts = range(0, len(segments[0]), _MOST_ASSEMBLED)
        parts = ([own[start : start + _MOST_ASSEMBLED] for own in segments] for start in starts)
        return Answers.joined(list(map(assembler.answers, parts)))

    def _note_size(self) -> None:
        assembler = self._assembler
        size = self._answerer.size + (assembler.size if assembler else 0)
        if abs(size - self._size) > _NOTICED_BYTES:
            self._size = size
            note_size(self, size)

    def _name_the_fault(self, records: Sequence[Record]) -> None:
        """Raises RecordError for the first record with an absent or unreadable value.

        Columns are read whole, which tells that a record is at fault, but not which.
        """
        needed = [spec.name for spec in self.program.inputs]
        for at, record in enumerate(records):
            if absent := [name for name in needed if name not in record]:
                names = ", ".join(map(repr, absent))
                fact = f"records[{at}] lacks {names}, which the rules use. Send null for a missing value."
                raise RecordError(fact, "absent_column", absent[0])
            for spec, lookup in zip(self.program.inputs, self.lookups, strict=False):
                try:
                    lookup.place(record.get(spec.name))
                except InputError as error:
                    fact = f"records[{at}], column {spec.name!r}: {error}"
                    raise RecordError(fact, "unreadable_value", spec.name) from None


def _where(holds: Callable[[Any], Any], values: list[float] | Floats) -> list[int]:
    if isinstance(values, list):
        return [at for at, value in enumerate(values) if holds(value)]
    return list(np.flatnonzero(holds(values)).tolist())
