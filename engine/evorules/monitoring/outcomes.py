"""Decisions whose outcomes are known, counted so that measuring them takes no longer as they grow in number."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import orjson

from evorules.arrays import Floats, Indices
from evorules.rules.rule_set import RuleSet
from evorules.scoring.answers import Prediction
from evorules.tables.labels import find_label

Side = Literal["champion", "challenger"]

MOST_CELLS = 5000
_UNIT = 1e-6  # of the log-odds
_SUREST = 1e-30  # a vote may be unanimous
_WIDEST = 28  # a bin of 2**28 units holds all log-odds of one sign
_COLUMNS = ("outcome", "band", "champion", "challenger", "champion_bin", "challenger_bin")
_SUMS = ("rows", "champion_sum", "challenger_sum")
_AT = {name: at for at, name in enumerate((*_COLUMNS, *_SUMS))}
_BINS = [_AT["champion_bin"], _AT["challenger_bin"]]


class Answered(NamedTuple):
    """What counts of one decision. Labels and bands are positions among the champion's, or -1 for none."""

    band: int
    champion: int
    challenger: int
    champion_log_odds: int
    challenger_log_odds: int


class AnswerReader:
    """Reads the predictions of one model, and those of its challenger in the same terms."""

    def __init__(self, rule_set: RuleSet) -> None:
        self.labels = rule_set.labels
        self._bands: dict[str | None, int] = {band.name: at for at, band in enumerate(rule_set.bands)}
        self._positions: dict[str, int] = {}

    def position(self, label: str) -> int:
        """Returns -1 for a label that the model does not have, in any spelling."""
        if (known := self._positions.get(label)) is None:
            found = find_label(label, self.labels)
            known = self._positions[label] = -1 if found is None else self.labels.index(found)
        return known

    def read(self, champion: Prediction, challenger: Prediction | None) -> Answered:
        """A challenger with other labels counts as one that gave no answer."""
        band, label = self._bands.get(champion["band"], -1), self.position(champion["label"])
        if challenger and sorted(map(self.position, challenger["scores"])) == list(range(len(self.labels))):
            rival = self.position(challenger["label"])
            return Answered(band, label, rival, self._log_odds(champion), self._log_odds(challenger))
        return Answered(band, label, -1, self._log_odds(champion), 0)

    def _log_odds(self, prediction: Prediction) -> int:
        """Returns those of the second of two labels, in units, from the probabilities or else from the votes."""
        if len(self.labels) != 2:
            return 0
        (name, first), (_, second) = (prediction["probabilities"] or prediction["scores"]).items()
        if self.position(name):
            first, second = second, first
        whole = first + second or 1  # no rule may have voted
        first, second = max(first / whole, _SUREST), max(second / whole, _SUREST)
        return round(math.log(second / first) / _UNIT)


@dataclass(frozen=True, eq=False)
class OutcomeCounts:
    """A histogram of decisions by their outcome, their answers and the bins of their log-odds.

    A bin is `2**shift` units wide. Bins start at one unit, and widen only when the cells become too many. Each cell
    also has the sum of its log-odds, so that a bin stands for the mean of its rows and not for its middle. All numbers
    are whole, so that decisions can be taken out again exactly.
    """

    shift: int = 0
    cells: Indices = field(default_factory=lambda: np.empty((0, len(_AT)), np.int64))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = orjson.loads(text)
        return cls(stored["shift"], np.array(stored["cells"], np.int64).reshape(-1, len(_AT)))

    def to_json(self) -> str:
        stored = {"shift": self.shift, "cells": self.cells.ravel()}
        return orjson.dumps(stored, option=orjson.OPT_SERIALIZE_NUMPY).decode()

    @classmethod
    def of(cls, decisions: Iterable[tuple[int, Answered, int]]) -> Self:
        """Counts decisions. Each comes as its outcome's position, its answers, and 1 to add it or -1 to take it out."""
        cells = [(outcome, *own, sign, sign * own[-2], sign * own[-1]) for outcome, own, sign in decisions]
        return cls(cells=np.array(cells, np.int64).reshape(-1, len(_AT)))

    @classmethod
    def total(cls, parts: Sequence["OutcomeCounts"], most_cells: int = MOST_CELLS) -> Self:
        shift = max(part.shift for part in parts)
        cells = _merged(np.concatenate([_widened(part.cells, shift - part.shift) for part in parts]))
        while len(cells) > most_cells and shift < _WIDEST:
            shift, cells = shift + 1, _merged(_widened(cells, 1))
        return cls(shift=shift, cells=cells)

    def __getitem__(self, column: str) -> Indices:
        return self.cells[:, _AT[column]]

    @property
    def rows(self) -> int:
        return int(self["rows"].sum())

    def challenged(self) -> Self:
        """Returns the decisions that a challenger answered too."""
        return replace(self, cells=self.cells[self["challenger"] >= 0])

    def log_odds(self, side: Side) -> Floats:
        """Returns each cell's. The cells of a bin get one value, or their outcomes would decide their order."""
        bins = np.unique(self[f"{side}_bin"], return_inverse=True)[1]
        return np.asarray(np.bincount(bins, self[f"{side}_sum"]) / np.bincount(bins, self["rows"]) * _UNIT)[bins]


def _widened(cells: Indices, shift: int) -> Indices:
    widened = cells.copy()
    widened[:, _BINS] >>= shift
    return widened


def _merged(cells: Indices) -> Indices:
    """Returns one cell for all those that are alike, and none for those that are left without rows."""
    if not len(cells):
        return cells
    ordered = cells[np.lexsort(cells[:, : len(_COLUMNS)].T)]
    starts = np.flatnonzero(np.append(True, np.diff(ordered[:, : len(_COLUMNS)], axis=0).any(axis=1)))
    merged = np.hstack([ordered[starts, : len(_COLUMNS)], np.add.reduceat(ordered[:, len(_COLUMNS) :], starts)])
    return np.asarray(merged[merged[:, _AT["rows"]] != 0])
