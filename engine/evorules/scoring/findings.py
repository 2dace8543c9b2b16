"""What the scorer notices of the values that it is given, and the one wording of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from evorules.scoring.lowering import Program
from evorules.tables.values.columns import MISSING, UNLISTED, CategoryColumn, CategorySpec, Column, NumberSpec
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service predicts records without polars
    from evorules.tables.dataset import Rows

Code = Literal["unseen_missing", "unseen_category", "unreadable_number"]

_WORDING: dict[Code, str] = {
    "unseen_missing": "{name!r} is missing in {where}, but was never missing in training.",
    "unseen_category": "{name!r} has a value that was unseen or rare in training in {where}, such as {cell!r}.",
    "unreadable_number": "{name!r} holds no number in {where}, such as {cell!r}. Such a row has no prediction.",
}


@dataclass
class Finding:
    """Some `rows` of one column. `place` and `cell` are those of the first."""

    code: Code
    column: str
    place: str
    cell: str
    rows: int

    def warning(self) -> DataWarning:
        where = self.place + (f" and {self.rows - 1:,} more" if self.rows > 1 else "")
        fact = _WORDING[self.code].format(name=self.column, where=where, cell=self.cell[:100])
        return DataWarning.of(self.code, fact, column=self.column, rows=self.rows)


def surprises(spec: NumberSpec | CategorySpec) -> list[tuple[Code, int]]:
    """What deserves a finding in this column: MISSING or UNLISTED, each with its code."""
    found: list[tuple[Code, int]] = [] if spec.had_missing else [("unseen_missing", MISSING)]
    return [*found, ("unseen_category", UNLISTED)] if isinstance(spec, CategorySpec) else found


class FileReader:
    """Reads a file's rows as a model's inputs, a batch at a time, and adds up the findings."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.findings: dict[tuple[Code, str], Finding] = {}

    def read(self, rows: "Rows") -> tuple[dict[str, Column], dict[int, list[str]]]:
        """The columns, and by position why a row can have no prediction."""
        columns: dict[str, Column] = {}
        errors: dict[int, list[str]] = {}
        for spec in self._program.inputs:
            column, faults = rows.read_as(spec)
            columns[spec.name] = column
            for row, fault in faults.items():
                errors.setdefault(row, []).append(fault)
            self._note("unreadable_number", spec.name, list(faults), rows)
            for code, kind in surprises(spec):
                found = column.codes == kind if isinstance(column, CategoryColumn) else column.missing()
                found[list(faults)] = False
                self._note(code, spec.name, np.flatnonzero(found).tolist(), rows)
        return columns, errors

    def _note(self, code: Code, name: str, found: Sequence[int], rows: "Rows") -> None:
        if found and (code, name) not in self.findings:
            place, cell = f"row {rows.row_numbers[found[0]]}", rows.cells.get_column(name)[found[0]] or ""
            self.findings[code, name] = Finding(code, name, place, cell, 0)
        if found:
            self.findings[code, name].rows += len(found)
