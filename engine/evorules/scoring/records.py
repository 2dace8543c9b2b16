"""Predicts and explains records, such as those of a JSON call, through look-up tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
import orjson

from evorules.arrays import Floats
from evorules.errors import InputError
from evorules.rules.checks import ValueTest
from evorules.rules.phrases import facts_text
from evorules.rules.rule_set import RuleSet
from evorules.scoring.answers import Answer, Factor, Prediction, explained, unexplained
from evorules.scoring.factors import Found
from evorules.scoring.features import Columns, array_of, feature_values
from evorules.scoring.findings import Code, Finding, odd_values, refusal_text, remark, surprises
from evorules.scoring.formulas import feature_value
from evorules.scoring.lookups import lookup_for
from evorules.scoring.lowering import cuts, lower
from evorules.scoring.masks import unpacked_masks
from evorules.scoring.reasons import FactorFinder, lower_reasons
from evorules.scoring.scorer import decide
from evorules.tables.values.columns import MISSING, NumberSpec
from evorules.warnings import DataWarning

# Few answers ever occur, so they are kept. This bounds their JSON in all.
_KEPT_BYTES = 4_000_000
_AT_ONCE = 128
_MANY = 32  # records, from which NumPy repays the cost of calling it

Record = Mapping[str, object]
_Placed = tuple[list[Any], Sequence[Sequence[int]], list[int]]
"""Each column's values, each column's segments, and each record's terms as bits."""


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

    answers: list[Answer]
    findings: list[Finding]
    values: list[Any]


class _Outcome(NamedTuple):
    """What follows from one set of terms and overrides. `label` and `band` are positions."""

    prediction: Prediction
    label: int
    band: int


@dataclass
class _Kept:
    """What has been worked out so far: by terms, by a factor and the segments that word it, and by all segments."""

    outcomes: dict[int, _Outcome] = field(default_factory=dict)
    factors: dict[tuple[object, ...], Factor] = field(default_factory=dict)
    answers: dict[tuple[int, ...], Answer] = field(default_factory=dict)
    size: int = 0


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
        self._finder, self._terms = FactorFinder(self._reasons.explanation), (1 << len(program.tested)) - 1
        self._kept = _Kept()

    def predict(self, records: Sequence[Record]) -> tuple[list[Prediction], list[DataWarning]]:
        scored = self.score(records)
        return [answer.prediction for answer in scored.answers], [finding.warning() for finding in scored.findings]

    def score(self, records: Sequence[Record]) -> Scored:
        """Raises RecordError for an absent column, an unreadable value, or a missing one that an override needs."""
        try:
            if 0 < len(records) < _MANY:
                values, segments, masks = self._one_by_one(records)
            else:
                values, segments, masks = self._by_column(self._values(records), len(records))
        except (KeyError, InputError):
            self._name_the_fault(records)
            raise
        for at in self._required:
            if MISSING in segments[at]:
                fault = refusal_text(self.program, name := self.lookups[at].spec.name)
                raise RecordError(f"records[{segments[at].index(MISSING)}], {fault}.", "missing_value", name)
        findings = []
        for at, code, segment in self._surprises:
            if segment in segments[at]:
                first, rows = segments[at].index(segment), segments[at].count(segment)
                findings.append(self._finding(code, at, records, first, rows))
        for at, code, is_odd in self._odd:
            if odd := _where(is_odd, values[at]):
                findings.append(self._finding(code, at, records, odd[0], len(odd)))
        for at in self._percents:
            small, name = _where(lambda value: (value > 0) & (value <= 1), values[at]), self.lookups[at].spec.name
            if plain := [row for row in small if "%" not in str(records[row][name])]:
                findings.append(self._finding("percent", at, records, plain[0], len(plain)))
        return Scored(self._answers(segments, masks), findings, values)

    def can_answer(self, record: Record) -> bool:
        try:
            segments = self._one_by_one([record])[1]
        except (KeyError, InputError):
            return False
        return all(MISSING not in segments[at] for at in self._required)

    def explain(self, columns: Columns, rows: int) -> list[Prediction]:
        """From columns that were read by this rule set's specs. Each prediction is the caller's own."""
        values = [array_of(columns[spec.name]) for spec in self.program.inputs]
        return [orjson.loads(answer.json) for answer in self._answers(*self._by_column(values, rows)[1:])]

    def _finding(self, code: Code, at: int, records: Sequence[Record], first: int, rows: int) -> Finding:
        name = self.lookups[at].spec.name
        cell = str(records[first].get(name))
        return Finding(code, name, f"records[{first}]", cell, rows, remark(self.program, code, name))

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
            for feature, inputs in zip(self.program.features, self._inputs, strict=True):
                placed.append(self.lookups[len(placed)].place(feature_value(feature, [placed[at][0] for at in inputs])))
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
        for feature, places in zip(self.program.features, self._inputs, strict=True):
            values.append(feature_values(feature, [values[at] for at in places]))
        if not values:
            return [], [], [self._every] * rows
        arrays = [lookup.segment_array(own) for lookup, own in zip(self.lookups, values, strict=True)]
        held = reduce(and_, (lookup.mask_array[own] for lookup, own in zip(self.lookups, arrays, strict=True)))
        return values, [own.tolist() for own in arrays], held.tolist()

    def _answers(self, segments: Sequence[Sequence[int]], masks: list[int]) -> list[Answer]:
        kept = self._kept
        rows = list(zip(*segments, masks, strict=True))  # the mask gives every record a key, even without columns
        try:
            return list(map(kept.answers.__getitem__, rows))
        except KeyError:
            new = {row: at for at, row in enumerate(rows) if row not in kept.answers}
        self._decide([row[-1] & self._terms for row in new], kept)
        for row, at in new.items():
            outcome = kept.outcomes[row[-1] & self._terms]
            found = self._finder.factors(row[-1], outcome.label, outcome.band)
            factors = [self._factor(each, segments, at, kept) for each in found]
            kept.answers[row] = answer = explained(outcome.prediction, factors)
            kept.size += len(answer.json)
        if kept.size > _KEPT_BYTES:  # begin again, so that what is kept follows the records that come now
            self._kept = _Kept()
        return list(map(kept.answers.__getitem__, rows))

    def _decide(self, masks: list[int], kept: _Kept) -> None:
        if new := [mask for mask in dict.fromkeys(masks) if mask not in kept.outcomes]:
            decisions = decide(self.program, unpacked_masks(new, len(self.program.tested)))
            outcomes = map(_Outcome, unexplained(decisions), decisions.labels.tolist(), decisions.bands.tolist())
            kept.outcomes.update(zip(new, outcomes, strict=True))

    def _factor(self, found: Found, segments: Sequence[Sequence[int]], row: int, kept: _Kept) -> Factor:
        names = (str(found.column),) if found.term is None else self._reasons.tested[found.term]
        own = [segments[self._position[name]][row] for name in names]
        if (factor := kept.factors.get(key := (found, *own))) is None:
            text = found.words.reason or self._text(found, dict(zip(names, own, strict=True)))
            points = self._reasons.shown(found.points)
            factor = Factor(column=found.column, rule=found.rule, code=found.words.code, text=text, points=points)
            kept.factors[key] = factor
        return factor

    def _text(self, factor: Found, segments: Mapping[str, int]) -> str:
        """What is true of the record in a factor's column, in each column of a term that held, or where one failed."""
        facts, term = [], factor.term
        for name, segment in segments.items():
            lookup = self.lookups[self._position[name]]
            if term is None:
                facts.append((name, lookup.example(segment), self._reasons.cuts[name]))
            elif not factor.missed or not lookup.masks[segment] >> term & 1:
                facts.append((name, lookup.example(segment), cuts(self._reasons.tested[term][name])))
        is_override = term is not None and term >= len(self.program.terms)
        return facts_text(facts, {} if is_override else self.program.fills)

    def _name_the_fault(self, records: Sequence[Record]) -> None:
        """Columns are read whole, which tells that a record is at fault, but not which."""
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
