"""Reading the counts of calls. These block, so call them from a thread."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from evorules.errors import InputError
from evorules.monitoring.alarms import drift_warnings, reference_warnings
from evorules.monitoring.calls import Calls, Trial
from evorules.monitoring.counts import Counts
from evorules.monitoring.drift import measure_drift
from evorules.monitoring.refusals import refusal_warnings, refusals
from evorules.remedies import Remedy
from evorules.scoring.lowering import lower
from evorules.warnings import DataWarning
from evorules_service.monitor.performance import measure_outcomes
from evorules_service.monitor.schemas import Challenger, Monitor, Period, Window
from evorules_service.resources import Resources
from evorules_store import references, tables
from evorules_store.moments import seconds_of
from evorules_store.queries import aliases, calls, models
from evorules_store.queries.calls import DAY, HOUR

_REMEDY = Remedy("To give it a dataset as one, in an evaluate job", "keep_reference", True)
# Recent rows are checked on top of a whole window, and again at every look, so each check may seldom be wrong.
_RECENT_TOLERANCE = 0.05


class Watched:
    """A stored model, ready to have its calls compared with its reference."""

    def __init__(self, model: tables.Model, challenger_id: str | None = None) -> None:
        rule_set = models.to_rule_set(model)
        self.program, self.reference = lower(rule_set), references.in_force(model)
        self.positive = (self.reference.positive if self.reference else None) or rule_set.label_of_interest
        self._challenger_id = challenger_id

    def over(self, since: float, until: float, called: Calls) -> Period:
        counts, challenger = called.counts, None
        drift = measure_drift(self.program, self.reference, counts) if self.reference and counts.rows else None
        if self._challenger_id:
            trial = called.trials.get(self._challenger_id, Trial())
            challenger = Challenger(**dict(trial), model_id=self._challenger_id)

        def shares(rows: Mapping[str, int]) -> dict[str, float]:
            return {name: own / counts.rows for name, own in rows.items()}

        return Period(
            since=datetime.fromtimestamp(since, UTC),
            until=datetime.fromtimestamp(until, UTC),
            calls=called.calls,
            refused=refusals(called),
            rows=counts.rows,
            predicted=shares(counts.predicted),
            bands=shares(counts.bands),
            flagged=None if self.positive is None else shares(counts.predicted).get(self.positive),
            expected_error=counts.expected_error,
            drift=drift,
            warnings=[*refusal_warnings(called), *(drift_warnings(self.program, drift) if drift else ())],
            challenger=challenger,
        )

    def until_now(self, since: float, until: float, parts: Sequence[Calls]) -> Period:
        """Returns the summary of calls in several periods, with warnings of drift in the latest of them too.

        A fresh break would be lost among many calls.
        """
        called = sum(parts, Calls())
        whole, latest = self.over(since, until, called), sum((each.counts for each in called.latest), Counts())
        for counts in (*(last.counts for last in parts[-1:]), latest):
            if self.reference and 0 < counts.rows < whole.rows:
                said = {warning.column for warning in whole.warnings if warning.code == "drift"}
                drift = measure_drift(self.program, self.reference, counts, _RECENT_TOLERANCE)
                whole.warnings += [
                    DataWarning.of("drift", f"In the latest {counts.rows:,} records: {own.fact}", column=own.column)
                    for own in drift_warnings(self.program, drift)
                    if own.column not in said
                ]
        return whole


def monitor(resources: Resources, ref: str, window: Window, *, all_outcomes: bool = False) -> Monitor:
    """Returns the calls to a model or an alias in a window, what has drifted in them, and how they turned out.

    With `all_outcomes`, as without a `since`, performance is measured on the whole log.
    """
    until = time.time() if window.until is None else seconds_of(window.until)
    since = max(until - 7 * DAY, 0) if window.since is None else seconds_of(window.since)
    if since > until:
        raise InputError("This must not be after the end, which by default is now.", field="since")
    length = window.period or ("hour" if until - since <= 3 * DAY else "day")
    resources.counter.write()  # so that at least this process's calls show at once
    with resources.database.read() as session:
        model = models.get(session, ref)
        name = None if ref == model.id else ref
        alias = aliases.get(session, name) if name else aliases.challenged(session, model.id)
        found = list(calls.between(session, since, until, alias=name, model_id=None if name else model.id))
        challenger_id = alias.challenger_id if alias else None
        # Outcomes come months after their decisions, so the last week would seldom have any.
        first = 0 if all_outcomes or window.since is None else since
        outcomes = measure_outcomes(session, model, name, challenger_id, first, until)
    watched, earlier = Watched(model, challenger_id), Counter[str]()
    periods: dict[tuple[int, int], Calls] = defaultdict(Calls)
    for slot, own in found:
        if slot.model_id == model.id:
            seconds = max(slot.seconds, HOUR if length == "hour" else DAY)
            start = slot.start - slot.start % seconds
            periods[start, start + seconds] += own
        else:
            earlier[slot.model_id] += own.counts.rows
    whole = watched.until_now(since, until, list(periods.values()))
    whole.warnings += [*outcomes.warnings, *reference_warnings(watched.program, watched.reference, _REMEDY)]
    return Monitor(
        **dict(whole),
        model_id=model.id,
        alias=name,
        positive=watched.positive,
        period=length,
        periods=[_without_bins(watched.over(*ends, own)) for ends, own in periods.items()],
        earlier_models=earlier,
        performance=outcomes.performance,
        earlier_outcomes=outcomes.earlier,
    )


def _without_bins(period: Period) -> Period:
    """Takes the histograms' bins out of a period, as they would be most of the answer."""
    for spread in [*period.drift.columns.values(), period.drift.score] if period.drift else ():
        if spread:
            spread.bins.clear()
    return period
