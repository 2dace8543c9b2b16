"""Scores a whole file, a batch of rows at a time."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from evorules.names import Names
from evorules.progress import Progress, Step, silent
from evorules.rules.rule_set import RuleSet
from evorules.scoring.answers import unexplained
from evorules.scoring.checks import check_scoring
from evorules.scoring.factors import MOST_FACTORS
from evorules.scoring.findings import FileReader
from evorules.scoring.lowering import lower
from evorules.scoring.masks import named_by, packed_masks
from evorules.scoring.outputs import Output, choose_outputs, output_columns
from evorules.scoring.patterns import distinct_patterns
from evorules.scoring.reasons import FactorFinder, lower_reasons
from evorules.scoring.scorer import Decisions, decide, holding
from evorules.scoring.spreadsheet import safe_csv
from evorules.scoring.summary import ScoreSummary
from evorules.tables.dataset import Rows
from evorules.tables.options import ReadLimits, ReadOptions
from evorules.tables.profile.schema import Profile
from evorules.tables.reading import read_batches
from evorules.warnings import DataWarning

CHUNK_BYTES = 4 * 1024**2
# Wide tables and long rule sets get fewer rows in a batch. A term takes a byte of a row, and a cell some eight.
_BATCH_CELLS = 1_000_000

_IN_JSON = ("label", "score", "band", "probabilities", "rules")
_GUESS, _LIMITS = ReadOptions(), ReadLimits()


class Scoring:
    """A file's rows, in order, each with its prediction. `profile` and `options` are those of its dataset.

    `summary` and `warnings` are complete once `chunks()` has been read to its end.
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
        outputs: Sequence[Output] | None = None,
    ) -> None:
        check_scoring(rule_set, profile)
        self._program, self._profile, self._progress = lower(rule_set), profile, progress
        self._outputs = choose_outputs(self._program, outputs)
        self._reasons = lower_reasons(rule_set, self._program)
        self._finder = FactorFinder(self._reasons.explanation)
        # Unless outputs are asked for, each label's probability and the matching rules follow them.
        self._detailed = outputs is None
        shares = [f"probability_{label}" for label in rule_set.labels] if self._program.calibrated else []
        self._added = [*output_columns(self._outputs), *[*shares, "rules"] * self._detailed, "error"]
        self._names: dict[str, str] = {}
        rows = _BATCH_CELLS // (len(profile.columns) + len(rule_set.labels) + len(self._reasons.tested) // 8)
        self._batches = read_batches(data, filename, profile, options, limits, max(100, rows))
        self._reader = FileReader(self._program)
        self._escaped = 0
        self._rows, self._counts = 0, np.zeros(len(rule_set.labels), np.int64)

    def chunks(self, format: Literal["csv", "jsonl"] = "csv") -> Iterator[bytes]:
        """Pieces of one UTF-8 file, of at most CHUNK_BYTES, which may end in mid-row. It can be read once.

        JSON Lines has only the answers, for programs: typed, and with nothing escaped for a spreadsheet.
        """
        pending, write = bytearray(), self._as_csv if format == "csv" else self._as_json
        if format == "csv":
            self._names = _input_names(self._profile, self._added)
            pending += self._csv([pl.Series([name]) for name in (*self._names.values(), *self._added)])
        for batch in self._batches:
            pending += write(batch, *self._answers(batch, explained=format == "jsonl" or "reasons" in self._outputs))
            self._rows += len(batch)
            self._progress(Step(self._rows / self._profile.rows))
            while len(pending) > CHUNK_BYTES:
                yield bytes(pending[:CHUNK_BYTES])
                del pending[:CHUNK_BYTES]
        yield bytes(pending)

    @property
    def summary(self) -> ScoreSummary:
        scored, labels = int(self._counts.sum()), dict(zip(self._program.labels, self._counts.tolist(), strict=True))
        return ScoreSummary(rows=self._rows, scored=scored, errors=self._rows - scored, labels=labels)

    @property
    def warnings(self) -> list[DataWarning]:
        warnings = [finding.warning() for finding in self._reader.findings.values()]
        for name, written in self._names.items():
            if written != name:
                message = f"The result has its own {name!r}, so the file's column of that name is called {written!r}."
                warnings.append(DataWarning(code="renamed_column", column=name, message=message))
        if self._escaped:
            message = f"An apostrophe keeps a spreadsheet from running {self._escaped:,} of the cells as a formula."
            warnings.append(DataWarning.of("escaped_formula", message, cells=self._escaped))
        return warnings

    def _answers(self, batch: Rows, *, explained: bool) -> tuple[Decisions, pl.Series, pl.Series]:
        """The distinct decisions, which of them each row has, and its error. A row has one of those two."""
        columns, errors = self._reader.read(batch)
        held = holding(self._program, columns, len(batch), self._reasons.tested if explained else None)
        firsts, pattern_of = distinct_patterns(held)
        decisions, failed = decide(self._program, held[:, firsts]), sorted(errors)
        self._counts += np.bincount(decisions.labels[np.delete(pattern_of, failed)], minlength=len(self._counts))
        which, messages = pl.Series(pattern_of), pl.repeat(None, len(batch), dtype=pl.String, eager=True)
        if failed:
            texts = [f"Row {batch.row_numbers[row]}, {'; '.join(errors[row])}" for row in failed]
            which, messages = which.scatter(failed, None), messages.scatter(failed, texts)
        return decisions, which, messages

    def _as_csv(self, batch: Rows, decisions: Decisions, which: pl.Series, errors: pl.Series) -> bytes:
        """The added cells are spelled once for each distinct decision, and handed out to the rows."""
        distinct = [column for output in self._outputs for column in _output(decisions, output, self._finder)]
        if self._detailed:
            distinct += map(pl.Series, decisions.shares.T if self._program.calibrated else ())
            distinct.append(self._matching(decisions))
        answers = [column.cast(pl.String).gather(which) for column in distinct]
        return self._csv([*batch.cells.iter_columns(), *answers, errors])

    def _matching(self, decisions: Decisions) -> pl.Series:
        """Returns the ids of each decision's rules. Eight rules at a time are looked up, and not joined."""
        which = np.packbits(decisions.matches, axis=0, bitorder="little")
        parts = {
            str(at): texts.gather(own) for at, (texts, own) in enumerate(zip(self._rule_texts, which, strict=True))
        }
        if not parts:
            return _texts([""] * len(decisions.labels))
        joined = pl.DataFrame(parts).select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
        return joined.replace("", None)

    @cached_property
    def _rule_texts(self) -> list[pl.Series]:
        ids = list(map(_id_text, self._program.rule_ids))
        groups = (ids[start : start + 8] for start in range(0, len(ids), 8))
        return [_texts([" ".join(named_by(bits, own)) for bits in range(1 << len(own))]) for own in groups]

    def _as_json(self, _: Rows, decisions: Decisions, which: pl.Series, errors: pl.Series) -> bytes:
        answers = []
        for prediction, names in zip(unexplained(decisions), _reasons(decisions, self._finder), strict=True):
            told = {key: value for key, value in prediction.items() if key in _IN_JSON}
            answers.append({**told, "reason_codes": names, "error": None})
        lines = [json.dumps(answer) for answer in answers]
        failed: dict[str, object] = {**dict.fromkeys(answers[0]), "rules": [], "reason_codes": []}
        rows = zip(which.to_list(), errors.to_list(), strict=True)
        return "".join(
            f"{json.dumps(failed | {'error': error}) if error else lines[at]}\n" for at, error in rows
        ).encode()

    def _csv(self, columns: list[pl.Series]) -> bytes:
        written, escaped = safe_csv(columns)
        self._escaped += escaped
        return written


def _input_names(profile: Profile, added: list[str]) -> dict[str, str]:
    """The file's columns give way, so that `prediction` is always this model's, also in a file scored before."""
    own = [column.name for column in profile.columns]
    names = Names([*own, *added])
    return {name: names.fresh(f"input_{name}") if name in added else name for name in own}


def _output(decisions: Decisions, output: Output, finder: FactorFinder) -> list[pl.Series]:
    program, rows = decisions.program, range(len(decisions.labels))
    match output:
        case "prediction":
            return [pl.Series(program.labels).gather(decisions.labels)]
        case "probability":
            return [
                pl.Series(decisions.shares[rows, decisions.labels if program.positive is None else program.positive])
            ]
        case "score":
            return [pl.Series([decisions.score(row) for row in rows])]
        case "band":
            return [pl.Series(program.bands).gather(decisions.bands)]
        case "reasons":
            padded = ([*names, *[""] * MOST_FACTORS][:MOST_FACTORS] for names in _reasons(decisions, finder))
            return [_texts(codes) for codes in zip(*padded, strict=True)]


def _reasons(decisions: Decisions, finder: FactorFinder) -> Iterator[list[str]]:
    """Yields, for each decision, the names of its factors."""
    for each in zip(packed_masks(decisions.held), decisions.labels.tolist(), decisions.bands.tolist(), strict=True):
        yield [factor.name for factor in finder.factors(*each)]


def _texts(texts: Sequence[str]) -> pl.Series:
    return pl.Series([text or None for text in texts], dtype=pl.String)


def _id_text(rule_id: str) -> str:
    is_plain = rule_id.isprintable() and " " not in rule_id and '"' not in rule_id
    return rule_id if is_plain else json.dumps(rule_id, ensure_ascii=False)
