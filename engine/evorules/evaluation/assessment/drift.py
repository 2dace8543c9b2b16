"""How far the rows have moved from those that a rule set was trained on."""

import math
from collections.abc import Mapping

from evorules.evaluation.assessment.result import Drift, Shift
from evorules.evaluation.reference import Reference
from evorules.warnings import DataWarning

# Many shares are tested at once, and in a large table the slightest change is significant. So a change must pass
# both: standard errors, and Cohen's h, where 0.1 is the step from 50% to 55% or from 1% to 2.2%.
_STANDARD_ERRORS = 3.3
_EFFECT = 0.1


def measure_drift(
    reference: Reference, matched: Mapping[str, int], predicted: Mapping[str, int], actual: Mapping[str, int]
) -> Drift:
    """From the counts of rows that each rule matches now, that get each label, and that have it."""

    def shifts(then: Mapping[str, int], now: Mapping[str, int], rows: int) -> dict[str, Shift]:
        return {name: _shift(then.get(name, 0), reference.rows, count, rows) for name, count in now.items()}

    rows, labelled = sum(predicted.values()), sum(actual.values())
    return Drift(
        rules=shifts(reference.matched, matched, rows),
        predicted=shifts(reference.predicted, predicted, rows),
        actual=shifts(reference.actual, actual, labelled) if labelled else None,
    )


def drift_warnings(drift: Drift) -> list[DataWarning]:
    kinds = (("rule", drift.rules), ("predictions of", drift.predicted), ("rows labelled", drift.actual or {}))
    moved = [
        f"{kind} {name!r} from {shift.training:.1%} to {shift.now:.1%}"
        for kind, shifts in kinds
        for name, shift in shifts.items()
        if shift.drifted
    ]
    if not moved:
        return []
    more = f", and {len(moved) - 5} more" if len(moved) > 5 else ""
    message = f"Shares of the rows have moved since training: {', '.join(moved[:5])}{more}. Consider training again."
    return [DataWarning(code="drift", message=message)]


def _shift(then: int, then_rows: int, now: int, now_rows: int) -> Shift:
    before, after = then / then_rows, now / now_rows
    effect = 2 * abs(math.asin(math.sqrt(after)) - math.asin(math.sqrt(before)))
    pooled = (then + now) / (then_rows + now_rows)
    error = math.sqrt(pooled * (1 - pooled) * (1 / then_rows + 1 / now_rows))
    # Half a row of slack (Yates), or a single row of a rare kind in a small batch would count as drift.
    excess = abs(after - before) - (1 / then_rows + 1 / now_rows) / 2
    drifted = effect >= _EFFECT and excess > _STANDARD_ERRORS * error
    return Shift(training=before, now=after, change=after - before, drifted=drifted)
