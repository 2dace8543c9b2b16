"""What the scorer notices of the values that it is given, and the one wording of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from evorules.scoring.features import with_features
from evorules.scoring.lowering import Program
from evorules.tables.values.columns import MISSING, UNLISTED, CategoryColumn, CategorySpec, Column
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service predicts records without polars
    from evorules.tables.dataset import Rows

Code = Literal["unseen_missing", "unseen_category", "unreadable_number", "unreadable_date", "override_input_missing"]

_WORDING: dict[Code, str] = {
    "unseen_missing": "{name!r} is missing in {where}, but was seldom or never missing in training.",
    "unseen_category": "{name!r} has a value that was unseen or rare in training in {where}, such as {cell!r}.",
    "unreadable_number": "{name!r} holds no number in {where}, such as {cell!r}. Such a row has no prediction.",
    "unreadable_date": "{name!r} holds no date in {where}, such as {cell!r}. Such a row has no prediction.",
    "override_input_missing": "{name!r} is missing in {where}, so an override that tests it could not apply.",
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


def surprises(program: Program) -> list[tuple[str, Code, int]]:
    """What deserves a finding: a column or feature, the finding's code, and MISSING or UNLISTED."""
    found: list[tuple[str, Code, int]] = []
    for spec in program.inputs:
        if not spec.had_missing:
            found.append((spec.name, "unseen_missing", MISSING))
        if isinstance(spec, CategorySpec):
            found.append((spec.name, "unseen_category", UNLISTED))
    for name, tests in (pair for ruling in program.rulings for pair in ruling.tests.items()):
        if not all(test.passes_missing for test in tests):
            found.append((name, "override_input_missing", MISSING))
    return list(dict.fromkeys(found))


class FileReader:
    """Reads a file's rows as a model's inputs, a batch at a time, and adds up the findings."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.findings: dict[tuple[Code, str], Finding] = {}

    def read(self, rows: "Rows") -> tuple[dict[str, Column], dict[int, list[str]]]:
        """The columns and features, and by position why a row can have no prediction."""
        read = {spec.name: rows.read_as(spec) for spec in self._program.inputs}
        errors: dict[int, list[str]] = {}
        for name, (own, faults) in read.items():
            for row, fault in faults.items():
                errors.setdefault(row, []).append(fault)
            self._note("unreadable_date" if own.spec.type == "date" else "unreadable_number", name, list(faults), rows)
        inputs = {name: column for name, (column, _) in read.items()}
        columns = with_features(self._program.features, inputs)
        for name, code, kind in surprises(self._program):
            column = columns.get(name) or inputs[name]
            found = column.codes == kind if isinstance(column, CategoryColumn) else column.missing()
            found[list(read[name][1] if name in read else errors)] = False
            self._note(code, name, np.flatnonzero(found).tolist(), rows)
        return columns, errors

    def _note(self, code: Code, name: str, found: Sequence[int], rows: "Rows") -> None:
        if found and (code, name) not in self.findings:
            cell = "" if code.endswith("missing") else rows.cells.get_column(name)[found[0]] or ""
            self.findings[code, name] = Finding(code, name, f"row {rows.row_numbers[found[0]]}", cell, 0)
        if found:
            self.findings[code, name].rows += len(found)
