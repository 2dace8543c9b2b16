"""Predicts and explains records, such as those of a JSON call, through look-up tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np
import orjson

from evorules.errors import InputError
from evorules.rules.checks import ValueTest
from evorules.rules.phrases import facts_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.answers import Answer, Prediction, explained, unexplained
from evorules.scoring.features import Columns, array_of, feature_values
from evorules.scoring.findings import Finding, surprises
from evorules.scoring.lookups import lookup_for
from evorules.scoring.lowering import Cause, Ruling, edges, lower
from evorules.scoring.scorer import Decisions, decide
from evorules.tables.values.columns import NumberSpec
from evorules.warnings import DataWarning

# Few answers ever occur, so they are kept. This bounds their JSON in all.
_KEPT_BYTES = 4_000_000
_AT_ONCE = 128
_MANY = 32  # records, from which NumPy repays the cost of calling it

Record = Mapping[str, object]
_Placed = tuple[list[Any], Sequence[Sequence[int]], list[int]]
"""Each column's values, each column's segments, and each record's terms as bits."""


class Scored(NamedTuple):
    """`values` has each input's and then each feature's numbers or category codes: as arrays if there are many."""

    answers: list[Answer]
    findings: list[Finding]
    values: list[Any]


@dataclass(frozen=True, slots=True)
class _Outcome:
    """What follows from one set of terms. `key` takes from a record's segments those that its factors' words need."""

    prediction: Prediction
    factors: list[Ruling | Cause]
    key: Callable[[Sequence[int]], object]
    answers: dict[object, Answer] = field(default_factory=dict)


class RecordScorer:
    """Safe to share between threads. `lookups` has one for each input, and then for each feature."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set, self.program = rule_set, (program := lower(rule_set))
        on_column: dict[str, dict[int, Sequence[ValueTest]]] = defaultdict(dict)
        for at, by_column in enumerate(program.tested):
            for name, tests in by_column.items():
                on_column[name][at] = tests
        self._every = (1 << len(program.tested)) - 1
        specs = [*program.inputs, *(NumberSpec(name=feature.name) for feature in program.features)]
        self.lookups = [lookup_for(spec, on_column[spec.name], self._every) for spec in specs]
        self._position = {spec.name: at for at, spec in enumerate(specs)}
        self._surprises = [(self._position[name], code, segment) for name, code, segment in surprises(program)]
        # What only an override tests may be left out of a record, which is then a finding.
        self._needed = {spec.name for spec in rule_set.model_copy(update={"overrides": ()}).used_columns}
        self._readers = [
            (lookup, itemgetter(name) if name in self._needed else methodcaller("get", name))
            for lookup, name in zip(self.lookups, (spec.name for spec in program.inputs), strict=False)
        ]
        self._known: dict[int, _Outcome] = {}
        self._kept = 0

    def predict(self, records: Sequence[Record]) -> tuple[list[Prediction], list[DataWarning]]:
        scored = self.score(records)
        return [answer.prediction for answer in scored.answers], [finding.warning() for finding in scored.findings]

    def score(self, records: Sequence[Record]) -> Scored:
        """Raises InputError for an absent column or an unreadable value. Other keys are ignored."""
        try:
            if 0 < len(records) < _MANY:
                values, segments, masks = self._one_by_one(records)
            else:
                values, segments, masks = self._by_column(self._values(records), len(records))
        except (KeyError, InputError):
            self._name_the_fault(records)
            raise
        findings = []
        for at, code, segment in self._surprises:
            if segment in segments[at]:
                name, first = self.lookups[at].spec.name, segments[at].index(segment)
                cell = str(records[first].get(name))
                findings.append(Finding(code, name, f"records[{first}]", cell, segments[at].count(segment)))
        return Scored(self._answers(segments, masks), findings, values)

    def can_read(self, record: Record) -> bool:
        try:
            for lookup, cell_of in self._readers:
                lookup.place(cell_of(record))
        except (KeyError, InputError):
            return False
        return True

    def explain(self, columns: Columns, rows: int) -> list[Prediction]:
        """From columns that were read by this rule set's specs. Each prediction is the caller's own."""
        values = [array_of(columns[spec.name]) for spec in self.program.inputs]
        return [orjson.loads(answer.json) for answer in self._answers(*self._by_column(values, rows)[1:])]

    def _values(self, records: Sequence[Record]) -> list[Any]:
        """By column. Many records are read a few at a time, which then stay in the processor's cache."""
        some = records[:_AT_ONCE]
        values = [lookup.values(list(map(cell_of, some))) for lookup, cell_of in self._readers]
        for start in range(_AT_ONCE, len(records), _AT_ONCE):
            for own, more in zip(values, self._values(records[start : start + _AT_ONCE]), strict=True):
                own += more
        return values

    def _one_by_one(self, records: Sequence[Record]) -> _Placed:
        values: list[list[float]] = [[] for _ in self.lookups]
        rows, masks = [], []
        for record in records:
            placed = [lookup.place(cell_of(record)) for lookup, cell_of in self._readers]
            for feature in self.program.features:
                inputs = [np.array(placed[self._position[name]][0], np.float64) for name in feature.of]
                placed.append(self.lookups[len(placed)].place(float(feature_values(feature, inputs))))
            mask, row = self._every, []
            for lookup, own, (value, segment) in zip(self.lookups, values, placed, strict=True):
                mask &= lookup.masks[segment]
                own.append(value)
                row.append(segment)
            rows.append(row)
            masks.append(mask)
        return values, list(zip(*rows, strict=True)), masks

    def _by_column(self, inputs: Sequence[Any], rows: int) -> _Placed:
        values: list[Any] = [
            np.array(own, lookup.dtype) for (lookup, _), own in zip(self._readers, inputs, strict=True)
        ]
        for feature in self.program.features:
            values.append(feature_values(feature, [values[self._position[name]] for name in feature.of]))
        if not values:
            return [], [], [self._every] * rows
        arrays = [lookup.segment_array(own) for lookup, own in zip(self.lookups, values, strict=True)]
        held = reduce(and_, (lookup.mask_array[own] for lookup, own in zip(self.lookups, arrays, strict=True)))
        return values, [own.tolist() for own in arrays], held.tolist()

    def _answers(self, segments: Sequence[Sequence[int]], masks: list[int]) -> list[Answer]:
        by_row = zip(*segments, masks, strict=True)  # the mask gives every record a key, even without columns
        answers = [
            outcome.answers.get(outcome.key(row)) or self._explain(outcome, row)
            for outcome, row in zip(self._outcomes(masks), by_row, strict=True)
        ]
        if self._kept > _KEPT_BYTES:  # begin again, so that what is kept follows the records that come now
            self._known, self._kept = {}, 0
        return answers

    def _outcomes(self, masks: list[int]) -> list[_Outcome]:
        known = self._known
        try:
            return list(map(known.__getitem__, masks))
        except KeyError:
            new = [mask for mask in dict.fromkeys(masks) if mask not in known]
        bits = len(self.program.tested)
        packed = np.frombuffer(b"".join(mask.to_bytes(bits // 8 + 1, "little") for mask in new), np.uint8)
        held = np.unpackbits(packed.reshape(len(new), bits // 8 + 1), axis=1, count=bits, bitorder="little")
        decisions = decide(self.program, held.T.astype(np.bool_))
        known.update({mask: self._outcome(decisions, row) for row, mask in enumerate(new)})
        return list(map(known.__getitem__, masks))

    def _outcome(self, decisions: Decisions, row: int) -> _Outcome:
        factors = decisions.factors(row)
        worded = {name for each in factors if not each.reason for name in self.program.tested[each.term]}
        return _Outcome(unexplained(decisions, row), factors, itemgetter(-1, *map(self._position.__getitem__, worded)))

    def _explain(self, outcome: _Outcome, segments: Sequence[int]) -> Answer:
        texts = [factor.reason or self._text(factor, segments) for factor in outcome.factors]
        answer = explained(self.program, outcome.prediction, outcome.factors, texts)
        outcome.answers[outcome.key(segments)] = answer
        self._kept += len(answer.json)
        return answer

    def _text(self, factor: Ruling | Cause, segments: Sequence[int]) -> str:
        """What is true of the record in each column of a term that held, or in those that failed it."""
        facts = []
        for name, tests in self.program.tested[factor.term].items():
            lookup, segment = self.lookups[self._position[name]], segments[self._position[name]]
            if not factor.missed or not lookup.masks[segment] >> factor.term & 1:
                facts.append((name, lookup.example(segment), edges(tests)))
        return facts_text(facts)

    def _name_the_fault(self, records: Sequence[Record]) -> None:
        """Columns are read whole, which tells that a record is at fault, but not which."""
        needed = [spec.name for spec in self.program.inputs if spec.name in self._needed]
        for at, record in enumerate(records):
            if names := ", ".join(repr(name) for name in needed if name not in record):
                raise InputError(f"records[{at}] lacks {names}, which the rules use. Send null for a missing value.")
            for spec, lookup in zip(self.program.inputs, self.lookups, strict=False):
                try:
                    lookup.place(record.get(spec.name))
                except InputError as error:
                    raise InputError(f"records[{at}], column {spec.name!r}: {error}") from None
