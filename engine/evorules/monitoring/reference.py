"""What training looked like, kept with a model so that drift can be measured after the dataset is gone."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import Field

from evorules.arrays import Codes, Flags, Indices
from evorules.monitoring.counts import Counts, Edges, count, held_in_parts, thresholds, watched
from evorules.monitoring.histograms import edges_for
from evorules.rules.rule_set import RuleSet
from evorules.scoring.features import Columns
from evorules.scoring.lowering import Program, lower
from evorules.scoring.patterns import distinct_patterns
from evorules.scoring.scorer import Decisions, decide
from evorules.tables.values.columns import NumberColumn

_MOST_PATTERNS = 5000


class Reference(Counts, frozen=True):
    """The counts of the training rows. Version 0.1.0 stored only `rows`, `matched`, `predicted` and `actual`.

    `patterns` has the rows by the terms and overrides that hold for them, as bits in hexadecimal. Where they are very
    many, one pattern stands for all that have its score and its override.
    """

    positive: str | None = None
    patterns: dict[str, int] = Field(default={})
    uncounted: tuple[str, ...] = ()  # the ids of overrides that were added later, and hold in no pattern

    @property
    def edges(self) -> Edges:
        return {name: column.edges for name, column in self.columns.items()}

    def decisions(self, rule_set: RuleSet) -> tuple[Decisions, Indices] | None:
        """What its own rule set, at any costs and bands, says of the training rows, and the rows of each decision."""
        if not self.patterns:
            return None
        program = lower(rule_set)
        return decide(program, unpacked(self.patterns, len(program.tested))), np.array([*self.patterns.values()])


def reference_of(
    rule_set: RuleSet,
    columns: Columns,
    y: Codes,
    labels: Sequence[str],
    positive: str | None,
    bins: Edges | None = None,
) -> Reference:
    """`y` has positions in `labels`, or is negative. A number column keeps its `bins`, if they are given."""
    program = lower(rule_set)
    read = watched(program, columns)
    further = {
        name: bins[name] if bins and name in bins else edges_for(column.values)
        for name, column in read.items()
        if isinstance(column, NumberColumn)
    }
    position = {label: at for at, label in enumerate(program.labels)}
    own = np.array([*(position.get(label, len(position)) for label in labels), -1], np.int32)[y.clip(min=-1)]
    counts = count(program, read, len(y), thresholds(program, further), own)
    parts = (held for _, held in held_in_parts(program, read, len(y)))
    return Reference(**dict(counts), positive=positive, patterns=_patterns(program, parts))


def packed(held: Flags, times: Iterable[int]) -> dict[str, int]:
    """From terms by rows, of which each comes so many `times`."""
    patterns: Counter[str] = Counter()
    for bits, rows in zip(np.packbits(held.T, axis=1), times, strict=True):
        patterns[bits.tobytes().hex()] += rows
    return dict(patterns)


def unpacked(patterns: dict[str, int], terms: int) -> Flags:
    """Terms by patterns."""
    bits = np.frombuffer(bytes.fromhex("".join(patterns)), np.uint8).reshape(len(patterns), (terms + 7) // 8)
    return np.unpackbits(bits, axis=1, count=terms).T.astype(np.bool_)


def _patterns(program: Program, parts: Iterable[Flags]) -> dict[str, int]:
    patterns: Counter[str] = Counter()
    for held in parts:
        firsts, pattern_of = distinct_patterns(held)
        order = np.argsort(firsts)  # so that which pattern stands for others is as good as drawn by lot
        patterns.update(packed(held[:, firsts[order]], np.bincount(pattern_of)[order].tolist()))
        if len(patterns) > _MOST_PATTERNS:
            patterns = Counter(_by_score(program, patterns))
    return dict(sorted(patterns.items()))


def _by_score(program: Program, patterns: dict[str, int]) -> dict[str, int]:
    decisions = decide(program, unpacked(patterns, len(program.tested)))
    scores = decisions.leads if program.scale else np.rint(decisions.shares.max(axis=1) * 100)
    alike = np.stack([scores, decisions.labels, decisions.overrides], axis=1)
    _, first, group = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    names, rows = list(patterns), np.bincount(group.ravel(), list(patterns.values()))
    return {names[at]: int(own) for at, own in zip(first.tolist(), rows.tolist(), strict=True)}
