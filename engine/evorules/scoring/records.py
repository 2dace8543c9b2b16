"""Predicts records, such as those of a JSON call, through look-up tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import and_, itemgetter
from typing import NamedTuple

import numpy as np
import orjson
from typing_extensions import TypedDict

from evorules.errors import InputError
from evorules.rules.checks import ValueTest
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text
from evorules.scoring.findings import Finding, surprises
from evorules.scoring.lookups import CategoryLookup, NumberLookup
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import DECIDED_BY, DecidedBy, Decisions, decide
from evorules.tables.values.columns import CategorySpec
from evorules.warnings import DataWarning

# Few sets of terms ever occur, so answers are kept. This bounds their JSON in all.
_KEPT_BYTES = 2_000_000

Record = Mapping[str, object]


class Prediction(TypedDict):
    """One record's answer. `reasons` are the texts of the rules that back `label`, strongest first."""

    label: str
    scores: dict[str, float]
    probabilities: dict[str, float] | None
    rules: list[str]
    reasons: list[str]
    decided_by: DecidedBy


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    """Records with one answer share this object, which nobody may change."""

    prediction: Prediction
    json: bytes


class Scored(NamedTuple):
    answers: list[Answer]
    findings: list[Finding]


class RecordScorer:
    """Safe to share between threads."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set, self.program = rule_set, lower(rule_set)
        on_column: dict[str, dict[int, list[ValueTest]]] = defaultdict(dict)
        for at, term in enumerate(self.program.terms):
            for test in term.tests:
                on_column[test.column].setdefault(at, []).append(test)
        self._every = (1 << len(self.program.terms)) - 1
        self._lookups = [
            CategoryLookup(spec, on_column[spec.name], self._every)
            if isinstance(spec, CategorySpec)
            else NumberLookup(spec, on_column[spec.name], self._every)
            for spec in self.program.inputs
        ]
        self._surprises = [
            (at, *surprise) for at, spec in enumerate(self.program.inputs) for surprise in surprises(spec)
        ]
        self._texts = [rule_text(rule, rule_set) for rule in rule_set.rules]
        self._known: dict[int, Answer] = {}
        self._kept = 0

    def predict(self, records: Sequence[Record]) -> tuple[list[Prediction], list[DataWarning]]:
        answers, findings = self.score(records)
        return [answer.prediction for answer in answers], [finding.warning() for finding in findings]

    def score(self, records: Sequence[Record]) -> Scored:
        """Raises InputError for an absent column or an unreadable value. Other keys are ignored."""
        try:
            segments = [each.segments(list(map(itemgetter(each.spec.name), records))) for each in self._lookups]
        except (KeyError, InputError):
            self._name_the_fault(records)
            raise
        masks = [self._every] * len(records)
        for lookup, own in zip(self._lookups, segments, strict=True):
            masks = list(map(and_, masks, map(lookup.masks.__getitem__, own)))
        findings = []
        for at, code, segment in self._surprises:
            if segment in segments[at]:
                name, first = self._lookups[at].spec.name, segments[at].index(segment)
                cell = str(records[first][name])
                findings.append(Finding(code, name, f"records[{first}]", cell, segments[at].count(segment)))
        return Scored(self._answers(masks), findings)

    def _answers(self, masks: list[int]) -> list[Answer]:
        known = self._known
        try:
            return list(map(known.__getitem__, masks))
        except KeyError:
            new = [mask for mask in dict.fromkeys(masks) if mask not in known]
        terms = len(self.program.terms)
        packed = np.frombuffer(b"".join(mask.to_bytes(terms // 8 + 1, "little") for mask in new), np.uint8)
        bits = np.unpackbits(packed.reshape(len(new), terms // 8 + 1), axis=1, count=terms, bitorder="little")
        decisions = decide(self.program, bits.T.astype(np.bool_))
        fresh = {mask: self._answer(decisions, row) for row, mask in enumerate(new)}
        size = sum(len(answer.json) for answer in fresh.values())
        if self._kept + size <= _KEPT_BYTES:
            known.update(fresh)
            self._kept += size
        elif size <= _KEPT_BYTES:  # begin again, so that what is kept follows the records that come now
            self._known, self._kept = fresh, size
        return [known.get(mask) or fresh[mask] for mask in masks]

    def _answer(self, decisions: Decisions, row: int) -> Answer:
        program, label = self.program, decisions.labels[row]
        counted = (program.terms[at] for at in np.flatnonzero(decisions.counted[:, row]))
        backing = sorted((term for term in counted if term.label == label), key=lambda term: -term.points)
        shares = dict(zip(program.labels, decisions.shares[row].tolist(), strict=True))
        prediction = Prediction(
            label=program.labels[label],
            scores=dict(zip(program.labels, decisions.scores[row].tolist(), strict=True)),
            probabilities=shares if program.calibrated else None,
            rules=[program.rule_ids[at] for at in np.flatnonzero(decisions.matches[:, row])],
            reasons=[self._texts[term.rule] for term in backing],
            decided_by=DECIDED_BY[decisions.decided_by[row]],
        )
        return Answer(prediction, orjson.dumps(prediction))

    def _name_the_fault(self, records: Sequence[Record]) -> None:
        """Columns are read whole, which tells that a record is at fault, but not which."""
        for at, record in enumerate(records):
            if names := ", ".join(repr(spec.name) for spec in self.program.inputs if spec.name not in record):
                raise InputError(f"records[{at}] lacks {names}, which the rules use. Send null for a missing value.")
            for lookup in self._lookups:
                try:
                    lookup.read(record[lookup.spec.name])
                except InputError as error:
                    raise InputError(f"records[{at}], column {lookup.spec.name!r}: {error}") from None
