"""The result of an `evaluate` job. Shares run from 0 to 1, and None means undefined."""

from typing import Literal

from pydantic import Field

from evorules.assessment.verdict import CostComparison, Verdict
from evorules.evaluation.changes import RuleChange
from evorules.evaluation.estimates import Estimate, ReportPart
from evorules.evaluation.report import Fairness, Outcomes, Performance
from evorules.monitoring.report import Drift
from evorules.warnings import DataWarning


class Interval(ReportPart):
    """A 95% Wilson interval."""

    low: float
    high: float


class RuleCounts(ReportPart):
    """A rule's rows, and how many of them have its label."""

    matched: int
    coverage: float
    coverage_interval: Interval
    labelled: int = Field(description="The matched rows that have a label.")
    correct: int = Field(description="The matched rows that have the rule's label.")
    precision: float | None
    precision_interval: Interval | None


class RuleMetrics(RuleCounts):
    """One rule by itself, whatever the other rules say of its rows."""

    id: str
    text: str
    label: str
    lift: float | None = Field(default=None, description="Its precision over its label's share of the labelled rows.")
    as_first_match: RuleCounts | None = Field(description="In a `first_match` list, for the rows that it decides.")


class ChangedRow(ReportPart):
    row: int
    prediction: str
    against_prediction: str
    actual: str | None
    outcome: Literal["better", "worse", "still_wrong", "unknown"]


class Transition(ReportPart):
    against_prediction: str
    prediction: str
    rows: int


class Comparison(ReportPart):
    """`better` counts the rows that the model gets right and the other one wrong, and `worse` the reverse."""

    verdict: Verdict | None = Field(default=None, description="On the model, from `costs` and `auc_difference`.")
    conclusion: str | None = Field(default=None, description="The verdict and its grounds in words.")
    costs: list[CostComparison] = Field(default=[], description="One for each set of costs that the two have.")
    auc_difference: Estimate | None = Field(default=None, description="The model's AUC less the other one's.")
    evaluation: Performance | None = Field(description="The other model's figures, on the same rows.")
    rules: list[RuleChange]
    other_changes: list[str] = Field(description="The other fields of the rule set that differ, such as `costs`.")
    changed: int
    better: int | None
    worse: int | None
    p_value: float | None = Field(description="How often chance alone would split better and worse so unevenly.")
    transitions: list[Transition]
    rows: list[ChangedRow] = Field(description="The first 1,000 rows whose prediction changes.")


class Segment(ReportPart):
    """The rows with one value in the column `by`."""

    value: str | None
    rows: int
    predicted: dict[str, float]
    evaluation: Outcomes | None
    against: Outcomes | None


class Assessment(ReportPart):
    rows: int = Field(description="The rows that got a prediction.")
    labelled_rows: int
    predicted: dict[str, float] = Field(description="Each label's share of the predictions.")
    evaluation: Performance | None = Field(description="None without labels.")
    rules: list[RuleMetrics]
    drift: Drift | None = Field(description="None without a reference.")
    expected_error: float | None = Field(default=None, description="If the probabilities are right. Not measured.")
    against: Comparison | None
    by: str | None
    group: str | None = Field(default=None, description="The column whose groups the intervals reflect.")
    segments: list[Segment]
    fairness: Fairness | None = Field(default=None, description="For the groups of `by`.")
    warnings: list[DataWarning]
