"""Calls that were refused, and when there are enough of them to warn of."""

from pydantic import Field

from evorules.evaluation.estimates import ReportPart
from evorules.monitoring.calls import Calls
from evorules.scoring.records import Cause
from evorules.warnings import DataWarning

# A few refusals are normal: a model may refuse a blank by design, and people try things by hand.
_LEAST_CALLS, _LEAST_SHARE, _LEAST_IN_A_ROW = 5, 0.05, 10
_REASONS: dict[Cause, str] = {
    "absent_column": "a record lacks {!r}",
    "unreadable_value": "a value of {!r} cannot be read",
    "missing_value": "{!r} is null, and an override needs it",
    "unusable_id": "a record has no id in {!r} that the log can use",
    "malformed_call": "the body is no list of records within the limits",
}


class Refusal(ReportPart):
    """The calls that were refused for one cause."""

    cause: Cause
    column: str | None = Field(description="The first of the model's columns that was at fault.")
    calls: int

    @property
    def reason(self) -> str:
        return _REASONS[self.cause].format(self.column)


def refusals(called: Calls) -> list[Refusal]:
    """Returns the commonest first."""
    found = (
        Refusal(cause=cause, column=column or None, calls=calls)
        for cause, by_column in called.refused.items()
        for column, calls in by_column.items()
    )
    return sorted(found, key=lambda refusal: -refusal.calls)


def refusal_warnings(called: Calls) -> list[DataWarning]:
    """Returns a warning if many of the calls were refused, or all of the latest."""
    found = refusals(called)
    refused = sum(refusal.calls for refusal in found)
    if refused >= max(_LEAST_CALLS, _LEAST_SHARE * (refused + called.calls)):
        lead = f"{refused:,} of {refused + called.calls:,} calls were refused"
    elif called.refused_in_a_row >= _LEAST_IN_A_ROW:
        lead = f"The last {called.refused_in_a_row:,} calls were all refused"
    else:
        return []
    fact = f"{lead}. The commonest cause is that {found[0].reason}."
    return [DataWarning.of("refused_calls", fact, column=found[0].column, calls=refused)]
