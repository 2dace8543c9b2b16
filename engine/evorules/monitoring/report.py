"""What a comparison with the reference finds. Shares run from 0 to 1."""

from pydantic import Field

from evorules.evaluation.estimates import ReportPart


class Movement(ReportPart):
    """A figure, then and now."""

    training: float
    now: float
    change: float


class Shift(Movement):
    """A share of the rows, then and now. It has `drifted` when the change is neither chance nor slight."""

    drifted: bool


class RuleShift(Shift):
    """A rule's coverage."""

    score_change: float | None = Field(default=None, description="Its exact part of the change in `mean_score`.")
    column: str | None = Field(default=None, description="The column that moved it, if one did.")


class Precision(Shift):
    """The share of a rule's labelled rows that have its label. It has `drifted` if it is surely too low."""

    expected: float | None = Field(default=None, description="What the scores of these rows lead one to expect.")


class Bin(ReportPart):
    """Its share of the rows, then and now."""

    text: str = Field(description="Such as `missing`, or `10 to 20` for above 10 and at most 20.")
    training: float
    now: float


class Spread(ReportPart):
    """How rows fall into bins. It has `drifted` when `psi` is at least 0.1, and chance does not explain that.

    Where most numbers are in one bin, the same test is also made of the others alone.
    """

    psi: float = Field(description="The population stability index. In few rows it is high by chance.")
    drifted: bool
    moved: Bin = Field(description="The bin, or the side of an edge, whose share changed most.")
    bins: list[Bin]


class Drift(ReportPart):
    """What the reference lacks is left out, and a warning says so."""

    columns: dict[str, Spread] = Field(default={}, description="Each column and feature that the model uses.")
    unchecked: list[str] = Field(default=[], description="Those that the reference has no counts for.")
    score: Spread | None = Field(default=None, description="The probability of `positive`, or else the label.")
    mean_score: Movement | None = Field(default=None, description="With two labels and weights.")
    expected_error: Movement | None = Field(default=None, description="If the probabilities are right. Not measured.")
    rules: dict[str, RuleShift] = Field(description="By id.")
    overrides: dict[str, Shift] = Field(default={}, description="The share that each matches, by id.")
    predicted: dict[str, Shift] = Field(description="Each label's share of the predictions.")
    bands: dict[str, Shift] = Field(default={}, description="Each band's share.")
    actual: dict[str, Shift] | None = Field(description="Each label's share of the labelled rows, if there are any.")
    precision: dict[str, Precision] = Field(default={}, description="By rule id.")
