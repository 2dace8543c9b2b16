"""What is kept of predict calls. Like the counts in it, it adds up exactly."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2s
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from evorules.errors import InputError
from evorules.monitoring.counts import Counts, Edges, count
from evorules.scoring.answers import Answer
from evorules.scoring.lowering import Program
from evorules.scoring.records import Record, RecordScorer
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, DateSpec, NumberColumn, NumberSpec

MOST_SHAPES = 8

Shapes = dict[str, tuple[float, float]]
"""The sets of keys that records had, each with when it was first and last seen. A key is there only as its hash."""


class Trial(BaseModel, frozen=True):
    """A challenger on the records that the model answered."""

    rows: int = 0
    unanswered: int = Field(default=0, description="The rows that lack a column of its own, or that it refuses.")
    changed: int = Field(default=0, description="The rows to which it gives another label.")
    changed_band: int = Field(default=0, description="The rows to which it gives another band.")
    newly_flagged: int = Field(default=0, description="Of `changed`, those to which it alone gives `positive`.")
    no_longer_flagged: int = Field(default=0, description="Of `changed`, those to which the model alone does.")

    def __add__(self, other: "Trial") -> "Trial":
        return Trial(**{name: own + getattr(other, name) for name, own in self})


class Calls(BaseModel, frozen=True):
    """Some calls to one model."""

    calls: int = 0
    counts: Counts = Counts()
    trials: dict[str, Trial] = {}  # by the challenger's id
    shapes: Shapes = {}

    def __add__(self, other: "Calls") -> "Calls":
        trials = self.trials | {name: self.trials.get(name, Trial()) + own for name, own in other.trials.items()}
        shapes = joined_shapes([self.shapes, other.shapes])
        return Calls(calls=self.calls + other.calls, counts=self.counts + other.counts, trials=trials, shapes=shapes)


def count_values(program: Program, values: Sequence[Sequence[Any]], rows: int, bins: Edges) -> Counts:
    """Counts the values that a RecordScorer has read, of which each column's come in several parts."""
    specs = [*program.inputs, *(NumberSpec(name=feature.name) for feature in program.features)]
    columns: dict[str, Column] = {}
    for spec, own in zip(specs, values, strict=True):
        if isinstance(spec, CategorySpec):
            columns[spec.name] = CategoryColumn(spec, np.concatenate(own).astype(np.int32))
        elif not isinstance(spec, DateSpec):
            columns[spec.name] = NumberColumn(spec, np.concatenate(own, dtype=np.float64))
    return count(program, columns, rows, bins)


def try_out(
    challenger: RecordScorer, records: Sequence[Record], answers: Sequence[Answer], positive: str | None
) -> Counter[str]:
    """The fields of a Trial, for one call. `answers` are the model's."""
    found = Counter(rows=len(records))
    for (answer, rival), rows in Counter(zip(answers, _answers_of(challenger, records), strict=True)).items():
        if rival is None:
            found["unanswered"] += rows
            continue
        ours, theirs = answer.prediction, rival.prediction
        found["changed_band"] += rows * (ours["band"] != theirs["band"])
        if ours["label"] != theirs["label"]:
            found["changed"] += rows
            found["newly_flagged"] += rows * (theirs["label"] == positive)
            found["no_longer_flagged"] += rows * (ours["label"] == positive)
    return found


def _answers_of(scorer: RecordScorer, records: Sequence[Record]) -> Sequence[Answer | None]:
    """A record that cannot be scored does not take the others of its call with it."""
    try:
        return scorer.score(records).answers
    except InputError:
        readable = list(map(scorer.can_answer, records))
    answers = iter(scorer.score([record for record, can in zip(records, readable, strict=True) if can]).answers)
    return [next(answers) if can else None for can in readable]


def shape_of(keys: Iterable[str]) -> str:
    # Hashes, since a key may itself be data, and may be of any length.
    return " ".join(sorted(blake2s(key.encode(errors="replace"), digest_size=4).hexdigest() for key in keys))


def joined_shapes(parts: Iterable[Shapes]) -> Shapes:
    """Keeps those that were seen last."""
    joined: Shapes = {}
    for shape, (first, last) in (pair for part in parts for pair in part.items()):
        before, after = joined.get(shape, (first, last))
        joined[shape] = min(first, before), max(last, after)
    return dict(sorted(joined.items(), key=lambda pair: pair[1][1])[-MOST_SHAPES:])


def always_sent(column: str, shapes: Shapes) -> bool:
    """Whether some call had the column, and every call since then. So callers may have added it a moment ago."""
    key = shape_of([column])
    since = min((first for shape, (first, _) in shapes.items() if key in shape), default=None)
    return since is not None and all(key in shape or last < since for shape, (_, last) in shapes.items())
