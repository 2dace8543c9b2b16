"""The counts of outcomes by the month of their decisions, from which performance is measured."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

import orjson
from sqlalchemy import ColumnElement, delete, insert, select, update
from sqlalchemy.orm import Session

from evorules.monitoring.outcomes import Answered, AnswerReader, OutcomeCounts
from evorules_store.decision_log import deployments
from evorules_store.queries import models
from evorules_store.queries.calls import DAY
from evorules_store.tables import Alias, Deployment, LogEntry, MonthOfOutcomes

Month = tuple[int, int]
"""A deployment's id, and when the month starts."""


class Counted(NamedTuple):
    """An entry as the counts have it. `reader` knows the labels of its model."""

    month: Month
    answered: Answered
    reader: AnswerReader


class AliasCounts:
    """Keeps one alias's counts in step with its outcomes."""

    def __init__(self, alias: str) -> None:
        self._alias = alias
        self._readers: dict[int, AnswerReader] = {}

    def read(self, session: Session, *conditions: ColumnElement[bool]) -> dict[int, Counted]:
        """Returns some of the alias's entries by number. They never change, so no lock is needed for this."""
        columns = LogEntry.number, LogEntry.at, LogEntry.deployment_id, LogEntry.prediction
        found = {}
        for number, at, deployment_id, own, rival in session.execute(
            select(*columns, LogEntry.challenger_prediction).where(*conditions)
        ).all():
            reader = self._readers.get(deployment_id) or self._new_reader(session, deployment_id)
            answered = reader.read(orjson.loads(own), orjson.loads(rival) if rival else None)
            found[number] = Counted((deployment_id, month_of(at)), answered, reader)
        return found

    def take_turn(self, session: Session) -> None:
        """Call it before outcomes are changed. It holds up all others who would, but no call."""
        session.execute(select(Alias.name).where(Alias.name == self._alias).with_for_update(key_share=True))

    def change(self, session: Session, changes: Iterable[tuple[Counted, str, int]]) -> None:
        """Updates the months' counts.

        Each change is an entry, an outcome, and 1 if it gets that or -1 if it loses it.
        """
        by_month: dict[Month, list[tuple[int, Answered, int]]] = defaultdict(list)
        for entry, label, sign in changes:
            if (outcome := entry.reader.position(label)) >= 0:  # or it is a label of another of the alias's models
                by_month[entry.month].append((outcome, entry.answered, sign))
        for (deployment_id, start), own in by_month.items():
            month = {"deployment_id": deployment_id, "start": start}
            stored = session.scalar(select(MonthOfOutcomes.counts).filter_by(**month))
            counts = OutcomeCounts.total(
                [OutcomeCounts.of(own), *([OutcomeCounts.from_json(stored)] if stored else [])]
            )
            if not counts.rows:
                session.execute(delete(MonthOfOutcomes).filter_by(**month))
            elif stored:
                session.execute(update(MonthOfOutcomes).filter_by(**month).values(counts=counts.to_json()))
            else:
                session.execute(insert(MonthOfOutcomes).values(**month, counts=counts.to_json()))

    def _new_reader(self, session: Session, deployment_id: int) -> AnswerReader:
        model = models.get(session, deployments.of_alias(session, self._alias)[deployment_id].model_id)
        reader = self._readers[deployment_id] = AnswerReader(models.to_rule_set(model))
        return reader


def between(
    session: Session, since: float, until: float, *, model_id: str | None = None, alias: str | None = None
) -> Iterator[tuple[Deployment, int, OutcomeCounts]]:
    """Yields the months that reach into that time, earliest first, each with its deployment and its start."""
    query = select(Deployment, MonthOfOutcomes.start, MonthOfOutcomes.counts).join(MonthOfOutcomes)
    query = query.where(Deployment.model_id == model_id if alias is None else Deployment.alias == alias)
    query = query.where(MonthOfOutcomes.start >= month_of(since), MonthOfOutcomes.start < until)
    for deployment, start, counts in session.execute(query.order_by(MonthOfOutcomes.start)):
        yield deployment, start, OutcomeCounts.from_json(counts)


def month_of(moment: float) -> int:
    """Returns the start of the moment's month, in UTC."""
    return _month_of_day(int(moment // DAY))


def month_after(start: int) -> int:
    return month_of(start + 31 * DAY)


@lru_cache(maxsize=4096)
def _month_of_day(day: int) -> int:
    return int(datetime.fromtimestamp(day * DAY, UTC).replace(day=1).timestamp())
