"""How a model's logged decisions came out, in all and month by month."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy.orm import Session

from evorules.assessment.calibration import calibration_warnings
from evorules.assessment.logged import LoggedModel, LoggedPerformance
from evorules.monitoring.outcomes import OutcomeCounts
from evorules.warnings import DataWarning
from evorules_service.monitor.schemas import Month, Performance
from evorules_store import references
from evorules_store.decision_log import months
from evorules_store.queries import calls, models
from evorules_store.tables import Model

_MOST_CELLS = 50_000  # of all the months together


class Outcomes(NamedTuple):
    """`earlier` counts, by model, the outcomes of the decisions that the alias's other models made."""

    performance: Performance | None
    warnings: list[DataWarning]
    earlier: dict[str, int]


def measure_outcomes(
    session: Session, model: Model, alias: str | None, challenger_id: str | None, since: float, until: float
) -> Outcomes:
    """Measures the model's decisions through the alias, or without one through every alias."""
    own: dict[int, list[OutcomeCounts]] = defaultdict(list)
    challenged: dict[int, list[OutcomeCounts]] = defaultdict(list)
    earlier = Counter[str]()
    for deployment, start, counts in months.between(session, since, until, model_id=model.id, alias=alias):
        if deployment.model_id != model.id:
            earlier[deployment.model_id] += counts.rows
            continue
        own[start].append(counts)
        if challenger_id and deployment.challenger_id == challenger_id:
            challenged[start].append(counts)
    if not own:
        return Outcomes(None, [], earlier)

    rule_set, reference = models.to_rule_set(model), references.in_force(model)
    positive = (reference.positive if reference else None) or rule_set.label_of_interest
    # The counts of calls are kept for less long than a log may be, and then the reference must tell what is usual.
    usual = calls.answers(session, min(own), months.month_after(max(own)), model.id, alias)
    whole = _total([counts for month in own.values() for counts in month])
    if sum(usual.values()) < whole.rows and reference:
        usual = dict(reference.predicted)
    logged = LoggedModel(rule_set, positive, usual, whole)
    rival = models.to_rule_set(models.get(session, str(challenger_id))) if challenged else None

    def measured(counts: OutcomeCounts, tried: list[OutcomeCounts]) -> LoggedPerformance:
        trial = logged.trial(_total(tried), str(challenger_id), rival) if rival and tried else None
        return logged.performance(counts, trial)

    periods = [
        Month(**dict(measured(_total(month), challenged.get(start, []))), since=start, until=months.month_after(start))
        for start, month in own.items()
    ]
    in_all = measured(whole, [counts for month in challenged.values() for counts in month])
    warnings = [*logged.warnings, *calibration_warnings(in_all)]
    return Outcomes(Performance(**dict(in_all), periods=periods), warnings, earlier)


def _total(parts: list[OutcomeCounts]) -> OutcomeCounts:
    return parts[0] if len(parts) == 1 else OutcomeCounts.total(parts, _MOST_CELLS)
