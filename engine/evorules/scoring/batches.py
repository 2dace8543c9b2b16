"""Scores a whole file, a batch of rows at a time."""

import io
import json
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from evorules.arrays import Flags, Indices
from evorules.names import Names
from evorules.progress import Progress, Step, silent
from evorules.rules.rule_set import RuleSet
from evorules.scoring.checks import check_scoring
from evorules.scoring.findings import FileReader
from evorules.scoring.lowering import lower
from evorules.scoring.scorer import decide, holding
from evorules.scoring.spreadsheet import as_text
from evorules.tables.dataset import Rows
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.reading import read_batches
from evorules.warnings import DataWarning

CHUNK_BYTES = 4 * 1024**2
# A batch has a cell for each column, label and rule of each row, so wide tables and long rule sets get fewer rows.
_BATCH_CELLS = 1_000_000

_GUESS, _LIMITS = ReadOptions(), ReadLimits()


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
        self._program, self._profile, self._progress = lower(rule_set), profile, progress
        shares = [f"probability_{label}" for label in rule_set.labels] if self._program.calibrated else []
        self._added = ["prediction", *shares, "rules", "error"]
        self._names = _input_names(profile, self._added)
        rows = _BATCH_CELLS // (len(profile.columns) + len(rule_set.labels) + len(rule_set.rules))
        self._batches = read_batches(data, filename, profile, options, limits, max(100, rows))
        self._reader = FileReader(self._program)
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
        warnings = [finding.warning() for finding in self._reader.findings.values()]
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
        program = self._program
        columns, errors = self._reader.read(batch)
        held, pattern_of = _patterns(holding(program, columns, len(batch)))
        decisions, ids = decide(program, held), np.array([_id_text(rule) for rule in program.rule_ids], object)
        shares = list(decisions.shares.T) if program.calibrated else []
        answers = [
            self._as_text(pl.Series(program.labels).gather(decisions.labels[pattern_of])),
            *(pl.Series(own).cast(pl.String).gather(pattern_of) for own in shares),
            self._as_text(_texts(" ".join(ids[matches]) for matches in decisions.matches.T).gather(pattern_of)),
        ]
        messages = pl.repeat(None, len(batch), dtype=pl.String, eager=True)
        if errors:
            failed = sorted(errors)
            answers = [answer.scatter(failed, None) for answer in answers]
            texts = [f"Row {batch.row_numbers[row]}, {'; '.join(errors[row])}" for row in failed]
            messages = self._as_text(messages.scatter(failed, texts))
            self.errors += len(failed)
        return [*answers, messages]

    def _as_text(self, cells: pl.Series) -> pl.Series:
        cells, escaped = as_text(cells)
        self._escaped += escaped
        return cells


def _input_names(profile: Profile, added: list[str]) -> dict[str, str]:
    """The file's columns give way, so that `prediction` is always this model's, also in a file scored before."""
    own = [column.name for column in profile.columns]
    names = Names([*own, *added])
    return {name: names.fresh(f"input_{name}") if name in added else name for name in own}


def _patterns(held: Flags) -> tuple[Flags, Indices]:
    """The distinct sets of terms that hold, and each row's. They are few, so each is decided and spelled once."""
    packed = np.ascontiguousarray(np.packbits(np.pad(held, ((0, 64 - len(held) % 64), (0, 0))), axis=0).T)
    keys = packed.view(np.uint64 if packed.shape[1] == 8 else f"V{packed.shape[1]}").ravel()
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return held[:, firsts], inverse


def _texts(texts: Iterable[str]) -> pl.Series:
    return pl.Series([text or None for text in texts], dtype=pl.String)


def _id_text(rule_id: str) -> str:
    is_plain = rule_id.isprintable() and " " not in rule_id and '"' not in rule_id
    return rule_id if is_plain else json.dumps(rule_id, ensure_ascii=False)


def _csv(columns: list[pl.Series]) -> bytes:
    written = io.BytesIO()
    pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)]).write_csv(written, include_header=False)
    return written.getvalue()
