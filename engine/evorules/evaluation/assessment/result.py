"""The result of an `evaluate` job. Shares run from 0 to 1, and None means undefined."""

from typing import Literal

from pydantic import Field

from evorules.evaluation.report import Outcomes, Performance, Record
from evorules.monitoring.report import Drift
from evorules.warnings import DataWarning


class Interval(Record):
    """A 95% Wilson interval."""

    low: float
    high: float


class RuleCounts(Record):
    """A rule's rows, and how many of them have its label."""

    matched: int
    coverage: float
    coverage_interval: Interval
    labelled: int = Field(description="The matched rows that have a label.")
    correct: int = Field(description="The matched rows that have the rule's label.")
    precision: float | None
    precision_interval: Interval | None


class RuleFigures(RuleCounts):
    """One rule by itself, whatever the other rules say of its rows."""

    id: str
    text: str
    label: str
    as_first_match: RuleCounts | None = Field(description="In a `first_match` list, for the rows that it decides.")


class RuleChange(Record):
    """How the model differs from the one that it is set against: an `added` rule is in the model alone."""

    change: Literal["added", "removed", "changed"]
    id: str | None
    text: str | None
    against_id: str | None
    against_text: str | None


class ChangedRow(Record):
    row: int
    prediction: str
    against_prediction: str
    actual: str | None
    outcome: Literal["better", "worse", "still_wrong", "unknown"]


class Transition(Record):
    against_prediction: str
    prediction: str
    rows: int


class Comparison(Record):
    """`better` counts the rows that the model gets right and the other one wrong, and `worse` the reverse."""

    evaluation: Performance | None = Field(description="The other model's figures, on the same rows.")
    rules: list[RuleChange]
    other_changes: list[str] = Field(description="The other fields of the rule set that differ, such as `costs`.")
    changed: int
    better: int | None
    worse: int | None
    p_value: float | None = Field(description="How often chance alone would split better and worse so unevenly.")
    transitions: list[Transition]
    rows: list[ChangedRow] = Field(description="The first 1,000 rows whose prediction changes.")


class Segment(Record):
    """The rows with one value in the column `by`."""

    value: str | None
    rows: int
    predicted: dict[str, float]
    evaluation: Outcomes | None
    against: Outcomes | None


class Assessment(Record):
    rows: int = Field(description="The rows that got a prediction.")
    labelled_rows: int
    predicted: dict[str, float] = Field(description="Each label's share of the predictions.")
    evaluation: Performance | None = Field(description="None without labels.")
    rules: list[RuleFigures]
    drift: Drift | None = Field(description="None without a reference.")
    expected_error: float | None = Field(default=None, description="If the probabilities are right. Not measured.")
    against: Comparison | None
    by: str | None
    segments: list[Segment]
    warnings: list[DataWarning]
