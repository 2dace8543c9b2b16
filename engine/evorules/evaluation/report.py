"""A model's evaluation, as it is stored and served. Shares run from 0 to 1, and None means undefined.

Every number comes from rows that the rules had not seen, unless its name says `training`.
"""

from collections.abc import Sequence
from statistics import median_low
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, create_model

from evorules.evaluation.estimates import Estimate, Figure, ReportPart
from evorules.evaluation.metrics import METRICS


class LabelMetrics(ReportPart):
    """One label against the rest."""

    rows: int
    sensitivity: float | None
    specificity: float | None
    precision: float | None


class RocPoint(ReportPart):
    false_positive_rate: float
    true_positive_rate: float


class CalibrationBin(ReportPart):
    """The rows with `above < probability <= at_most`: their mean probability, and how often it came true."""

    above: float
    at_most: float
    rows: int
    predicted: float
    observed: float


class Cutoff(ReportPart):
    """What comes of putting `costs` into the rule set. A flagged row is one that is given the positive label."""

    costs: dict[str, float]
    probability: float | None = Field(description="With two labels, rows above this probability are flagged.")
    score: int | None = Field(default=None, description="With points, the score at which flagging begins.")
    share: float | None = Field(default=None, description="If set, these figures need this `share`, not the costs.")
    flagged: float
    precision: float
    recall: float
    lift: float
    net_benefit: float | None = Field(
        default=None, description="The rows that are caught, less the false alarms over the cost of a miss, per row."
    )
    flagged_in_training: float | None = Field(description="The share of the training rows that the stored rules flag.")


class Gain(ReportPart):
    """The rows in one range of the score. `flagged` and `recall` count the likelier ranges too."""

    band: str | None
    probability_from: float
    probability_to: float
    score_from: int | None = Field(description="With `score_to`, its points. Null at an open end, or without points.")
    score_to: int | None
    rows: int
    share: float
    rate: float | None = Field(description="The share of its rows that are positive.")
    lift: float | None
    flagged: float
    recall: float


if TYPE_CHECKING:

    class Scores(ReportPart):
        accuracy: Figure
        auc: Figure | None = None
        brier: Figure | None = None
        observed_over_expected: Figure | None = None
        calibration_intercept: Figure | None = None
        calibration_slope: Figure | None = None

else:
    Scores = create_model(
        "Scores",
        __base__=ReportPart,
        __doc__="The metrics by which any two classifiers can be compared. One is null where it cannot be measured.",
        __module__=__name__,
        **{name: (Figure | None, Field(default=None, description=each.description)) for name, each in METRICS.items()},
    )


class Baseline(Scores):
    """A standard learner on the same folds."""

    name: str
    title: str
    sampled_rows: int | None = Field(description="Set where it was trained on a sample of this many rows.")


class Outcomes(Scores):
    """How a rule set did on labelled rows."""

    rows: int = Field(description="Rows tested. A row that is tested in several repeats counts each time.")
    labels: list[str]
    positive: str | None
    confusion_matrix: list[list[int | float]] = Field(
        description="A row for each true label and a column for each predicted one, in the order of `labels`."
    )
    by_label: dict[str, LabelMetrics]
    commonest_label: str
    commonest_label_accuracy: float

    @property
    def prevalence(self) -> float:
        """The share of the rows, by weight, that have the label `positive`. There must be such a label."""
        matrix = self.confusion_matrix
        return sum(matrix[self.labels.index(str(self.positive))]) / sum(map(sum, matrix))


class Performance(Outcomes):
    """The outcomes, and the curves to plot."""

    roc: dict[str, list[RocPoint]] = Field(description="The curve of `positive`, or else of each label.")
    calibration: list[CalibrationBin] = Field(description="Of `positive`, or else of each row's likeliest label.")
    cutoffs: list[Cutoff] = Field(default=[], description="Fewest flagged first. Overrides are counted.")
    gains: list[Gain] = Field(default=[], description="By range of the score, the likeliest to be positive first.")
    bands: list[Gain] = Field(default=[], description="Likewise by the model's own bands, with overrides counted.")
    rare: bool = Field(default=False, description="Under 10% of the rows are positive, so accuracy tells little.")


class GroupFairness(ReportPart):
    """One value or quartile of a protected column. `value` is null for the rows that have none."""

    value: str | None
    rows: int
    share: Estimate = Field(description="Of its rows, those that get the favourable label.")
    ratio: Estimate | None = Field(description="`share` over that of the best-treated group.")
    true_positive_rate: Estimate | None
    false_positive_rate: Estimate | None
    design_effect: float

    @property
    def under_four_fifths(self) -> bool:
        return self.ratio is not None and self.ratio.value < 0.8


class ColumnFairness(ReportPart):
    column: str
    best: str | None = Field(
        description="The group with the highest `share`, of those with 30 rows or more. Never the blank or pooled one."
    )
    groups: list[GroupFairness]


class Fairness(ReportPart):
    favourable: str
    favourable_is_default: bool = Field(description="No label was named, so it is the commonest but for `positive`.")
    positive: str = Field(description="The label of the two rates: that of interest, or else the favourable one.")
    columns: list[ColumnFairness]
    leaves_out: str | None = Field(default=None, description="What of a derived model's decision is not worked in.")


class Refit(ReportPart):
    """Rules were tested, and the stored `rules` were then fitted again on all rows."""

    rules: int
    same: int = Field(description="How many have the conditions and label of a tested rule; the median over repeats.")
    message: str

    @classmethod
    def of(cls, rules: int, same_by_test: Sequence[int]) -> Self:
        same, tests = median_low(same_by_test), " in a typical test" * (len(same_by_test) > 1)
        verb = "is" if same == 1 else "are"
        message = (
            "The figures are of rules that were learned without the tested rows. The stored rules were then fitted"
            f" again on all rows: {same} of their {rules} {verb} the same{tests}, weights apart."
        )
        return cls(rules=rules, same=same, message=message)


class Evaluation(Performance):
    """How the training procedure did on held-out rows."""

    kind: Literal["cv", "holdout", "time"]
    folds: int = Field(description="How many times rules were learned and tested.")
    group: str | None
    weight: str | None
    conditions: Figure = Field(description="The size of the folds' rule sets.")
    stability: dict[str, int] = Field(description="By rule id, the number of folds that found a rule like it.")
    baselines: list[Baseline]
    note: str | None = Field(default=None, description="What these describe, where the training had a start.")
    leaves_out: list[str] = Field(default=[], description="What of a derived model could not be worked into these.")
    design_effects: dict[str, float] = Field(
        default={}, description="By figure, how many times groups, weights and repeats multiply its variance."
    )
    refit: Refit | None = Field(default=None, description="After a time or hold-out test.")
    fairness: Fairness | None = Field(default=None, description="For the request's `protected` columns.")
