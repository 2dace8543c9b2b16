"""One record's answer, as the API, the estimator and the pages get it."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import orjson
from typing_extensions import TypedDict

from evorules.scoring.scorer import DECIDED_BY, DecidedBy, Decisions


class Factor(TypedDict):
    """An override, with no points of its own, or something that counts against the record.

    On a scorecard of two labels that is a `column` or a feature. `rule` is the strongest rule in it, and `points` are
    how far the score would move on average if it alone took the training rows' values. In any other model it is a rule,
    and `points` are what that cost against a record that did best on it.
    """

    column: str | None
    rule: str
    code: str | None
    text: str
    points: float


class Prediction(TypedDict):
    """`factors` explain `label`, or `positive` in any band but the first. `reasons` are their texts."""

    label: str
    score: float | None
    band: str | None
    scores: dict[str, float]
    probabilities: dict[str, float] | None
    rules: list[str]
    factors: list[Factor]
    reasons: list[str]
    decided_by: DecidedBy


SEPARATOR = b",\n"
"""Between the JSON of two predictions. A line break can be nowhere else in it."""


class Answers(NamedTuple):
    """Some records' predictions as JSON, with a SEPARATOR between them, and the positions of their labels and bands."""

    json: bytes
    labels: list[int]
    bands: list[int]

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        if len(parts) == 1:
            return parts[0]
        labels, bands = (part.labels for part in parts), (part.bands for part in parts)
        return cls(SEPARATOR.join(part.json for part in parts), [*chain(*labels)], [*chain(*bands)])

    def texts(self) -> list[str]:
        """Returns each prediction's JSON."""
        return self.json.decode().split(SEPARATOR.decode()) if self.labels else []

    def predictions(self) -> list[Prediction]:
        found: list[Prediction] = orjson.loads(b"[%b]" % self.json)
        return found


def unexplained(decisions: Decisions) -> Iterator[Prediction]:
    """Yields all of each row's prediction that the terms alone decide. The factors depend on the record's values."""
    program, labels = decisions.program, decisions.program.labels
    arrays = decisions.labels, decisions.scores.round(9) + 0.0, decisions.shares, decisions.matches.T
    rows = zip(*(own.tolist() for own in (*arrays, decisions.decided_by)), strict=True)
    for row, (label, scores, shares, matches, decided_by) in enumerate(rows):
        yield {
            "label": labels[label],
            "score": decisions.score(row),
            "band": decisions.band(row),
            "scores": dict(zip(labels, scores, strict=True)),
            "probabilities": dict(zip(labels, shares, strict=True)) if program.calibrated else None,
            "rules": list(compress(program.rule_ids, matches)),
            "factors": [],
            "reasons": [],
            "decided_by": DECIDED_BY[decided_by],
        }
