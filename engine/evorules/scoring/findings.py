"""What the scorer notices of the values that it is given, and the one wording of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from evorules.arrays import Flags
from evorules.errors import InputError
from evorules.rules.phrases import number_text
from evorules.scoring.features import Columns, array_of, with_features
from evorules.scoring.lowering import Program
from evorules.tables.values.columns import MISSING, UNLISTED, CategoryColumn, CategorySpec, Column, NumberSpec
from evorules.tables.values.scalars import MARK, NO_TIME
from evorules.warnings import DataWarning

if TYPE_CHECKING:  # the service predicts records without polars
    from evorules.tables.dataset import Rows

Code = Literal[
    "unseen_missing",
    "unseen_category",
    "out_of_range",
    "override_input_missing",
    "no_time",
    "percent",
    "unreadable_number",
    "unreadable_date",
    "refused_rows",
]
REFUSING: tuple[Code, ...] = ("unreadable_number", "unreadable_date", "refused_rows")
"""The findings whose rows get no prediction."""

_WORDING: dict[Code, str] = {
    "unseen_missing": "{name!r} is missing in {where}, but was seldom or never missing in training.",
    "unseen_category": "{name!r} has a value that was unseen or rare in training in {where}, such as {cell!r}.",
    "out_of_range": "{name!r} has a value unlike those of training in {where}, such as {cell!r}.",
    "override_input_missing": "{name!r} is missing in {where}, so an override that tests it could not apply.",
    "no_time": "{name!r} has a date with no time in {where}, such as {cell!r}, so its hour is missing.",
    "percent": "{name!r} had percentages in training, where 12% was 12. It has a plain number of at most 1 in {where},"
    " such as {cell!r}, which was taken on that scale. If it is a fraction, send it as a percentage.",
    "unreadable_number": "{name!r} holds no number in {where}, such as {cell!r}. Such a row has no prediction.",
    "unreadable_date": "{name!r} holds no date in {where}, such as {cell!r}. Such a row has no prediction.",
    "refused_rows": "{name!r} is missing in {where}, and an override needs it. Such a row has no prediction.",
}


@dataclass
class Finding:
    """Some `rows` of one column. `place` and `cell` are those of the first. `remark` is a further sentence."""

    code: Code
    column: str
    place: str
    cell: str
    rows: int
    remark: str = ""

    def warning(self) -> DataWarning:
        where = self.place + (f" and {self.rows - 1:,} more" if self.rows > 1 else "")
        fact = _WORDING[self.code].format(name=self.column, where=where, cell=self.cell[:100])
        return DataWarning.of(self.code, f"{fact} {self.remark}".strip(), column=self.column, rows=self.rows)


def surprises(program: Program) -> list[tuple[str, Code, int]]:
    """What deserves a finding: a column or feature, the finding's code, and MISSING or UNLISTED."""
    found: list[tuple[str, Code, int]] = []
    for spec in program.inputs:
        if not spec.had_missing or spec.name in program.fills:
            found.append((spec.name, "unseen_missing", MISSING))
        if isinstance(spec, CategorySpec):
            found.append((spec.name, "unseen_category", UNLISTED))
    warned = {name for name, code, _ in found if code == "unseen_missing"}
    for feature in program.features:  # a ratio can be missing where its inputs are not
        if feature.name in program.fills and (feature.op == "ratio" or not warned.issuperset(feature.of)):
            found.append((feature.name, "unseen_missing", MISSING))
    return [*found, *((name, "override_input_missing", MISSING) for name in program.passed_by)]


def odd_values(program: Program) -> Iterator[tuple[str, Code, Callable[[Any], Any]]]:
    """Yields a column's name, a finding's code, and a test of one value or of an array for whether it deserves that.

    A number may lie beyond the training range by that range's width, but not be negative where none was.
    """
    for name in dict.fromkeys(each.of[0] for each in program.features if each.op == "hour" and not each.as_written):
        yield name, "no_time", lambda moment: moment % 1 == NO_TIME * MARK
    for spec in program.inputs:
        if isinstance(spec, NumberSpec) and spec.range:
            lowest, highest = spec.range
            least = lowest - (highest - lowest)
            least, most = least if lowest < 0 else max(least, 0), highest + (highest - lowest)
            yield spec.name, "out_of_range", partial(_is_outside, least, most)


def _is_outside(least: float, most: float, value: Any) -> Any:
    return (value < least) | (value > most)


def remark(program: Program, code: Code, name: str) -> str:
    """What the model knows that bears on a finding."""
    if code == "unseen_missing" and (fill := program.fills.get(name)) is not None:
        return f"The rules read it as {repr(fill[:100]) if isinstance(fill, str) else number_text(fill)}."
    if code == "out_of_range":
        ends = next(spec.range for spec in program.inputs if spec.name == name and isinstance(spec, NumberSpec))
        return f"Those ran from {' to '.join(map(number_text, ends or ()))}."
    return ""


def refusals(program: Program, columns: Columns) -> Iterator[tuple[str, Flags]]:
    """Yields each column or feature that an override needs, with the rows that are first refused for lacking it."""
    every = {**columns, **with_features([each for each in program.features if each.name in program.required], columns)}
    refused: Flags | np.bool_ = np.False_
    for name in program.required:
        missing = every[name].missing()
        yield name, missing & ~refused
        refused = refused | missing


def refusal_text(program: Program, name: str) -> str:
    """Follows the place of a record or a row."""
    kind = "feature" if any(feature.name == name for feature in program.features) else "column"
    return f"{kind} {name!r}: it is missing, and the override {program.required[name]} needs it, so there is no answer"


def check_answerable(program: Program, columns: Columns) -> None:
    """Raises an InputError that names the first row, counted from 0, which lacks what an override needs."""
    for name, rows in refusals(program, columns):
        if rows.any():
            raise InputError(f"Row {rows.argmax()}, {refusal_text(program, name)}.")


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
        for name, found in refusals(self._program, {**inputs, **columns}):
            found[list(errors)] = False  # a cell that cannot be read is missing too
            refused, fault = np.flatnonzero(found).tolist(), refusal_text(self._program, name)
            errors |= {row: [fault] for row in refused}
            self._note("refused_rows", name, refused, rows)
        for name, code, found in self._surprising({**inputs, **columns}):
            found[list(errors)] = False
            self._note(code, name, np.flatnonzero(found).tolist(), rows)
        return columns, errors

    def _surprising(self, columns: Columns) -> Iterator[tuple[str, Code, Flags]]:
        for name, code, kind in surprises(self._program):
            column = columns[name]
            yield name, code, column.codes == kind if isinstance(column, CategoryColumn) else column.missing()
        for name, code, is_odd in odd_values(self._program):
            yield name, code, is_odd(array_of(columns[name]))

    def _note(self, code: Code, name: str, found: Sequence[int], rows: "Rows") -> None:
        if found and (code, name) not in self.findings:
            cell = rows.cells.get_column(name)[found[0]] or "" if "{cell" in _WORDING[code] else ""
            place = f"row {rows.row_numbers[found[0]]}"
            self.findings[code, name] = Finding(code, name, place, cell, 0, remark(self._program, code, name))
        if found:
            self.findings[code, name].rows += len(found)
