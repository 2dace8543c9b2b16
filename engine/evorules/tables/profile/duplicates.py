"""Counts the rows that repeat an earlier one."""

import zlib
from threading import Lock

import numpy as np
import polars as pl

from evorules.arrays import Codes, Floats, Indices
from evorules.warnings import DataWarning


class Duplicates:
    """Takes the columns in any order, from any thread, and keeps a 64-bit hash of each row."""

    def __init__(self, rows: int) -> None:
        self._hashes = np.zeros(rows, np.uint64)
        self._possible_rows = 1.0
        self._lock = Lock()

    def add(self, name: str, values: Floats | Codes, counts: Indices) -> None:
        """Adds a column to each row's hash. `counts` has the rows of each distinct value that is not missing."""
        hashes = pl.Series(values).hash(zlib.crc32(name.encode())).to_numpy()
        rows = len(hashes)
        alike = (int(counts @ counts) + (rows - int(counts.sum())) ** 2) / rows**2
        hashes = hashes ^ hashes >> np.uint64(32)  # Polars hashes by multiplying, which a sum would partly undo.
        with self._lock:
            self._hashes += hashes
            self._possible_rows /= alike

    def warning(self) -> DataWarning | None:
        rows = len(self._hashes)
        self._hashes.sort()
        repeats = int(np.count_nonzero(self._hashes[1:] == self._hashes[:-1]))
        # A few columns of a few values repeat by chance, as new rows will. Halved, as the label follows the others.
        possible = min(self._possible_rows / 2, 1e15)
        by_chance = possible * -np.expm1(-rows / possible)
        if repeats < max(5, rows / 10) or rows - repeats > 0.9 * by_chance:
            return None
        return DataWarning.of(
            "duplicate_rows",
            f"{repeats:,} of {rows:,} rows ({repeats / rows:.0%}) are duplicates of an earlier row,"
            " identifiers, dates and free text aside. Each counts as evidence in training, so remove them if they are"
            " not separate cases.",
            rows=repeats,
        )
