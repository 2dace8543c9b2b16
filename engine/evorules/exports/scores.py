"""Scores a whole file, a batch of rows at a time."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from evorules.arrays import Flags
from evorules.exports.checks import check_scoring
from evorules.exports.names import Names
from evorules.exports.spreadsheet import as_text
from evorules.progress import Progress, Step, silent
from evorules.rules.predictor import predict
from evorules.rules.rule_set import RuleSet
from evorules.tables.dataset import Rows
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.reading import read_batches
from evorules.tables.values.columns import UNLISTED, CategoryColumn, Column
from evorules.warnings import DataWarning

CHUNK_BYTES = 4 * 1024**2
# A batch has a cell for each column, label and rule of each row, so wide tables and long rule sets get fewer rows.
_BATCH_CELLS = 1_000_000

_GUESS, _LIMITS = ReadOptions(), ReadLimits()

_FINDINGS = {
    "unseen_missing": "{name!r} is missing in {where}, but was never missing in training.",
    "unseen_category": "{name!r} has a value that was unseen or rare in training in {where}, such as {cell!r}.",
    "unreadable_number": "{name!r} holds no number in {where}, such as {cell!r}. Such a row has no prediction.",
}


@dataclass
class _Finding:
    first_row: int
    first_cell: str
    rows: int = 0


class Scoring:
    """A file's rows, in order, each with its prediction. `profile` and `options` are those of its dataset.

    `rows`, `errors` and `warnings` are complete once `chunks()` has been read to its end.
    """

    def __init__(
        self,
        rule_set: RuleSet,
        data: bytes,
        filename: str,
        profile: Profile,
        options: ReadOptions = _GUESS,
        limits: ReadLimits = _LIMITS,
        progress: Progress = silent,
    ) -> None:
        check_scoring(rule_set, profile)
        self._rule_set, self._profile, self._progress = rule_set, profile, progress
        shares = [f"probability_{label}" for label in rule_set.labels] if rule_set.policy == "weighted" else []
        self._added = ["prediction", *shares, "rules", "error"]
        self._names = _input_names(profile, self._added)
        rows = _BATCH_CELLS // (len(profile.columns) + len(rule_set.labels) + len(rule_set.rules))
        self._batches = read_batches(data, filename, profile, options, limits, max(100, rows))
        self._findings: dict[tuple[str, str], _Finding] = {}
        self._escaped = 0
        self.rows = 0
        self.errors = 0

    def chunks(self) -> Iterator[bytes]:
        """Pieces of one UTF-8 CSV file, of at most CHUNK_BYTES, which may end in mid-row. It can be read once."""
        pending = bytearray(_csv([self._as_text(pl.Series([name])) for name in (*self._names.values(), *self._added)]))
        for batch in self._batches:
            pending += _csv([*map(self._as_text, batch.cells.iter_columns()), *self._answers(batch)])
            self.rows += len(batch)
            self._progress(Step(self.rows / self._profile.rows))
            while len(pending) > CHUNK_BYTES:
                yield bytes(pending[:CHUNK_BYTES])
                del pending[:CHUNK_BYTES]
        yield bytes(pending)

    @property
    def warnings(self) -> list[DataWarning]:
        warnings = []
        for (code, name), finding in self._findings.items():
            where = f"row {finding.first_row}" + (f" and {finding.rows - 1:,} more" if finding.rows > 1 else "")
            message = _FINDINGS[code].format(name=name, where=where, cell=finding.first_cell[:100])
            warnings.append(DataWarning(code=code, column=name, message=message))
        for name, written in self._names.items():
            if written != name:
                message = f"The result has its own {name!r}, so the file's column of that name is called {written!r}."
                warnings.append(DataWarning(code="renamed_column", column=name, message=message))
        if self._escaped:
            message = f"An apostrophe keeps a spreadsheet from running {self._escaped:,} of the cells as a formula."
            warnings.append(DataWarning(code="escaped_formula", message=message))
        return warnings

    def _answers(self, batch: Rows) -> list[pl.Series]:
        """The added columns. A row with an error has nothing in the others."""
        rule_set = self._rule_set
        columns, errors = self._read(batch)
        decisions = predict(rule_set, columns, len(batch))
        answers = [self._as_text(pl.Series(rule_set.labels).gather(decisions.labels))]
        if rule_set.policy == "weighted":
            answers += [pl.Series(shares) for shares in decisions.shares.T]
        answers.append(self._as_text(_rule_lists(rule_set, decisions.matches)))
        messages = pl.repeat(None, len(batch), dtype=pl.String, eager=True)
        if errors:
            failed = sorted(errors)
            answers = [answer.scatter(failed, None) for answer in answers]
            texts = [f"Row {batch.row_numbers[row]}, {'; '.join(errors[row])}" for row in failed]
            messages = self._as_text(messages.scatter(failed, texts))
            self.errors += len(failed)
        return [*answers, messages]

    def _read(self, batch: Rows) -> tuple[dict[str, Column], dict[int, list[str]]]:
        columns: dict[str, Column] = {}
        errors: dict[int, list[str]] = {}
        for spec in self._rule_set.used_columns:
            column, faults = batch.read_as(spec)
            columns[spec.name] = column
            unreadable = np.zeros(len(batch), np.bool_)
            for row, fault in faults.items():
                errors.setdefault(row, []).append(fault)
                unreadable[row] = True
            self._note("unreadable_number", spec.name, unreadable, batch)
            if not spec.had_missing:
                self._note("unseen_missing", spec.name, column.missing() & ~unreadable, batch)
            if isinstance(column, CategoryColumn):
                self._note("unseen_category", spec.name, np.equal(column.codes, UNLISTED), batch)
        return columns, errors

    def _note(self, code: str, name: str, found: Flags, batch: Rows) -> None:
        if found.any():
            first = int(found.argmax())
            finding = _Finding(int(batch.row_numbers[first]), batch.cells.get_column(name)[first] or "")
            self._findings.setdefault((code, name), finding).rows += int(found.sum())

    def _as_text(self, cells: pl.Series) -> pl.Series:
        cells, escaped = as_text(cells)
        self._escaped += escaped
        return cells


def _input_names(profile: Profile, added: list[str]) -> dict[str, str]:
    """The file's columns give way, so that `prediction` is always this model's, also in a file scored before."""
    own = [column.name for column in profile.columns]
    names = Names([*own, *added])
    return {name: names.fresh(f"input_{name}") if name in added else name for name in own}


def _rule_lists(rule_set: RuleSet, matches: Flags) -> pl.Series:
    """For each row, the ids of its matching rules with spaces between, or null."""
    if not rule_set.rules:
        return pl.repeat(None, matches.shape[1], dtype=pl.String, eager=True)
    # Few sets of matching rules occur, so each is spelled once.
    packed = np.ascontiguousarray(np.packbits(matches, axis=0).T)
    _, firsts, inverse = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    ids = np.array([_id_text(rule.id) for rule in rule_set.rules], object)
    return pl.Series([" ".join(ids[matches[:, row]]) or None for row in firsts], dtype=pl.String).gather(inverse)


def _id_text(rule_id: str) -> str:
    is_plain = rule_id.isprintable() and " " not in rule_id and '"' not in rule_id
    return rule_id if is_plain else json.dumps(rule_id, ensure_ascii=False)


def _csv(columns: list[pl.Series]) -> bytes:
    written = io.BytesIO()
    pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)]).write_csv(written, include_header=False)
    return written.getvalue()
