"""Predicts records one by one, from a rule set that is compiled once into look-up tables."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from operator import xor
from typing import Any, Literal, cast

import numpy as np
from typing_extensions import TypedDict

from evorules.errors import InputError
from evorules.rules.conditions import Condition
from evorules.rules.predictor import match
from evorules.rules.rule_set import RuleSet
from evorules.rules.segments import segments
from evorules.rules.text import rule_text
from evorules.rules.voting import DECIDED_BY, Ballot, Decisions
from evorules.tables.values.columns import CategorySpec, NumberColumn, NumberSpec
from evorules.tables.values.readers import category_reader, number_reader
from evorules.warnings import DataWarning

# Few sets of matching rules ever occur, so answers are kept. This bounds their rule ids and scores in all.
_KEPT_ENTRIES = 200_000
# Between these every whole number is a float too, so it can be compared with a threshold as it comes.
_LEAST, _MOST = -(2.0**53), 2.0**53


class Prediction(TypedDict):
    """One record's answer. `reasons` are the texts of the rules that back `label`, strongest first."""

    label: str
    scores: dict[str, float]
    probabilities: dict[str, float] | None
    rules: list[str]
    reasons: list[str]
    decided_by: Literal["rules", "tie", "default"]


@dataclass(frozen=True, slots=True)
class _Lookup:
    """`masks[segment(cell)]` has a bit set for each rule that this column's cell does not fail.

    `by_text` and `edges` spare the usual cells that call: a category as it is listed, and a plain number.
    """

    name: str
    segment: Callable[[object], int]
    masks: list[int]
    surprises: frozenset[int]  # the segments that deserve a warning: -1 is missing, -2 unlisted
    by_text: dict[str, int]  # masks
    edges: list[float] | None  # None where a number may be a category, or a marker for missing


class RecordPredictor:
    """Safe to share between threads. Equal answers are one shared object, which callers must not change."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set = rule_set
        on_column: dict[str, dict[int, list[Condition]]] = defaultdict(dict)
        for at, rule in enumerate(rule_set.rules):
            for condition in rule.conditions:
                on_column[condition.column].setdefault(at, []).append(condition)
        self._all = (1 << len(rule_set.rules)) - 1
        self._lookups = [_compile(spec, on_column[spec.name], self._all) for spec in rule_set.used_columns]
        self._ballot = Ballot(rule_set)
        self._texts = [rule_text(rule) for rule in rule_set.rules]
        self._known: dict[int, Prediction] = {}
        self._room = _KEPT_ENTRIES // (len(rule_set.rules) + 2 * len(rule_set.labels))

    def predict(self, records: Sequence[Mapping[str, object]]) -> tuple[list[Prediction], list[DataWarning]]:
        """Raises InputError for an absent column or an unreadable value. Other keys are ignored."""
        masks = []
        surprises: dict[tuple[str, int], list[int]] = {}
        for at, record in enumerate(records):
            mask = self._all
            for lookup in self._lookups:
                try:
                    cell: Any = record[lookup.name]
                except KeyError:
                    raise self._absent(record, at) from None
                kind = type(cell)
                if kind is str and cell in lookup.by_text:
                    mask &= lookup.by_text[cell]
                elif (kind is int or kind is float) and lookup.edges is not None and _LEAST < cell < _MOST:
                    mask &= lookup.masks[bisect_left(lookup.edges, cell)]
                else:
                    segment = _segment(lookup, cell, at)
                    mask &= lookup.masks[segment]
                    if segment in lookup.surprises:
                        surprises.setdefault((lookup.name, segment), []).append(at)
            masks.append(mask)
        warnings = [_warning(name, segment, found, records) for (name, segment), found in surprises.items()]
        return self._answers(masks), warnings

    def _answers(self, masks: list[int]) -> list[Prediction]:
        known = self._known
        try:
            return [known[mask] for mask in masks]
        except KeyError:
            new = [mask for mask in dict.fromkeys(masks) if mask not in known]
        rules = len(self._texts)
        packed = np.frombuffer(b"".join(mask.to_bytes(rules // 8 + 1, "little") for mask in new), np.uint8)
        bits = np.unpackbits(packed.reshape(len(new), rules // 8 + 1), axis=1, count=rules, bitorder="little")
        decisions = self._ballot.decide(bits.T.astype(np.bool_))
        fresh = {mask: self._explain(decisions, row) for row, mask in enumerate(new)}
        if len(known) + len(fresh) <= self._room:
            known.update(fresh)
        elif len(fresh) <= self._room:  # begin again, so that what is kept follows the records that come now
            self._known = fresh
        return [known.get(mask) or fresh[mask] for mask in masks]

    def _explain(self, decisions: Decisions, row: int) -> Prediction:
        labels, rules, policy = self.rule_set.labels, self.rule_set.rules, self.rule_set.policy
        label = labels[decisions.labels[row]]
        matching = np.flatnonzero(decisions.matches[:, row]).tolist()
        voters = matching[:1] if policy == "first_match" else matching
        backing = sorted((at for at in voters if rules[at].label == label), key=lambda at: -(rules[at].weight or 1))
        shares = dict(zip(labels, decisions.shares[row].tolist(), strict=True))
        return Prediction(
            label=label,
            scores=dict(zip(labels, decisions.scores[row].tolist(), strict=True)),
            probabilities=shares if policy == "weighted" else None,
            rules=[rules[at].id for at in matching],
            reasons=[self._texts[at] for at in backing],
            decided_by=cast(Literal["rules", "tie", "default"], DECIDED_BY[decisions.decided_by[row]]),
        )

    def _absent(self, record: Mapping[str, object], at: int) -> InputError:
        names = ", ".join(repr(lookup.name) for lookup in self._lookups if lookup.name not in record)
        return InputError(f"records[{at}] lacks {names}, which the rules use. Send null for a missing value.")


def _compile(spec: NumberSpec | CategorySpec, by_rule: Mapping[int, list[Condition]], every: int) -> _Lookup:
    column = segments(spec, chain.from_iterable(by_rule.values()))
    # From one segment to the next few rules change, so noting the changes takes time in step with the conditions.
    changes = [0] * len(column.missing())
    for rule, conditions in by_rule.items():
        own = segments(spec, conditions)
        flips = np.flatnonzero(np.diff(match(conditions, {spec.name: own}), prepend=True))
        if isinstance(own, NumberColumn) and isinstance(column, NumberColumn):
            flips = np.append(0, np.searchsorted(column.values, own.values[:-1]) + 1)[flips]
        for flip in flips.tolist():
            changes[flip] ^= 1 << rule
    masks = list(accumulate(changes, xor, initial=every))[1:]
    surprises = frozenset((-2,) if spec.had_missing else (-2, -1))
    if not isinstance(column, NumberColumn):
        code = category_reader(column.spec)
        by_text = {value: masks[code(value)] for value in column.spec.values if code(value) >= 0}
        return _Lookup(spec.name, code, masks, surprises, by_text, None)
    read, edges = number_reader(column.spec), column.values[:-1].tolist()

    def segment(cell: object) -> int:
        value = read(cell)
        return bisect_left(edges, value) if value == value else -1

    return _Lookup(spec.name, segment, masks, surprises, {}, None if spec.missing_markers else edges)


def _segment(lookup: _Lookup, cell: object, at: int) -> int:
    try:
        return lookup.segment(cell)
    except InputError as error:
        raise InputError(f"records[{at}], column {lookup.name!r}: {error}") from None


def _warning(name: str, segment: int, found: list[int], records: Sequence[Mapping[str, object]]) -> DataWarning:
    where = f"records[{found[0]}]" + (f" and {len(found) - 1:,} more" if len(found) > 1 else "")
    if segment == -1:
        message = f"{name!r} is missing in {where}, but was never missing in training."
        return DataWarning(code="unseen_missing", column=name, message=message)
    value = str(records[found[0]][name])[:100]
    message = f"{name!r} has a value that was unseen or rare in training in {where}, such as {value!r}."
    return DataWarning(code="unseen_category", column=name, message=message)
