"""What is kept of predict calls. Like the counts in it, it adds up exactly."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2s
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, model_validator

from evorules.errors import InputError
from evorules.monitoring.counts import Counts, Edges, count
from evorules.monitoring.histograms import added
from evorules.scoring.answers import Answers
from evorules.scoring.lowering import Program
from evorules.scoring.records import Cause, Record, RecordScorer
from evorules.tables.values.columns import CategoryColumn, CategorySpec, Column, DateSpec, NumberColumn, NumberSpec

LATEST_ROWS = 100
"""The latest calls are also counted apart, as far back as it takes to have so many rows."""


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


class Stretch(BaseModel, frozen=True):
    """Calls that came one after another, and when the last of them did."""

    until: float
    counts: Counts


class Calls(BaseModel, frozen=True):
    """Some calls to one model. The second of two that are added is the later."""

    calls: int = 0  # that were answered
    counts: Counts = Counts()
    latest: tuple[Stretch, ...] = ()
    trials: dict[str, Trial] = {}  # by the challenger's id
    common_keys: frozenset[str] | None = None  # those that every record had, as hashes
    refused: dict[Cause, dict[str, int]] = {}  # calls by cause and column, which is empty where there is none
    refused_in_a_row: int = 0  # since the last that was answered

    @model_validator(mode="before")
    @classmethod
    def _from_shapes(cls, stored: Any) -> Any:
        """Counts that 0.2.0 stored list each set of keys apart."""
        if isinstance(stored, dict) and stored.get("shapes"):
            return stored | {"common_keys": in_common(frozenset(shape.split()) for shape in stored["shapes"])}
        return stored

    def __add__(self, other: "Calls") -> "Calls":
        trials = self.trials | {name: self.trials.get(name, Trial()) + own for name, own in other.trials.items()}
        refused = self.refused | {why: added([self.refused.get(why, {}), own]) for why, own in other.refused.items()}
        return Calls(
            calls=self.calls + other.calls,
            counts=self.counts + other.counts,
            latest=_latest([*self.latest, *other.latest]),
            trials=trials,
            common_keys=in_common([self.common_keys, other.common_keys]),
            refused=refused,
            refused_in_a_row=other.refused_in_a_row + self.refused_in_a_row * (not other.calls),
        )


def _latest(stretches: Iterable[Stretch]) -> tuple[Stretch, ...]:
    """Joins short stretches, and keeps the last one or two: as few as have LATEST_ROWS."""
    kept: list[Stretch] = []
    for stretch in sorted(stretches, key=lambda each: each.until):
        is_joined = kept and kept[-1].counts.rows < LATEST_ROWS and stretch.counts.rows < LATEST_ROWS
        kept.append(Stretch(until=stretch.until, counts=kept.pop().counts + stretch.counts) if is_joined else stretch)
    return tuple(kept[-1:] if kept and kept[-1].counts.rows >= LATEST_ROWS else kept[-2:])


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


class Rivalry(NamedTuple):
    """A challenger's answers to those of a call's records that it can answer, which are at the positions `rows`."""

    program: Program
    rows: Sequence[int]
    answers: Answers

    def texts(self, records: int) -> list[str | None]:
        """Returns the JSON for each of the call's records, or None."""
        by_row = dict(zip(self.rows, self.answers.texts(), strict=True))
        return list(map(by_row.get, range(records)))


def challenge(challenger: RecordScorer, records: Sequence[Record]) -> Rivalry:
    """A record that cannot be scored does not take the others of its call with it."""
    try:
        return Rivalry(challenger.program, range(len(records)), challenger.score(records).answers)
    except InputError:
        rows = [at for at, record in enumerate(records) if challenger.can_answer(record)]
    return Rivalry(challenger.program, rows, challenger.score([records[at] for at in rows]).answers)


def try_out(program: Program, answers: Answers, rival: Rivalry, positive: str | None) -> Counter[str]:
    """Returns the fields of a Trial for one call. `program` and `answers` are the model's own."""
    found = Counter(rows=len(answers.labels), unanswered=len(answers.labels) - len(rival.rows))
    labels, bands = (map(own.__getitem__, rival.rows) for own in (answers.labels, answers.bands))
    pairs = Counter(zip(labels, bands, rival.answers.labels, rival.answers.bands, strict=True))
    for (label, band, rival_label, rival_band), rows in pairs.items():
        ours, theirs = program.labels[label], rival.program.labels[rival_label]
        found["changed_band"] += rows * (
            program.bands[band : band + 1] != rival.program.bands[rival_band : rival_band + 1]
        )
        if ours != theirs:
            found["changed"] += rows
            found["newly_flagged"] += rows * (theirs == positive)
            found["no_longer_flagged"] += rows * (ours == positive)
    return found


def hashed(key: str) -> str:
    """A record's key is kept only so, since it may itself be data, and may be of any length."""
    return blake2s(key.encode(errors="replace"), digest_size=4).hexdigest()


def in_common(parts: Iterable[frozenset[str] | None]) -> frozenset[str] | None:
    """Returns the keys that all parts have. None stands for no records."""
    known = [part for part in parts if part is not None]
    return frozenset.intersection(*known) if known else None
