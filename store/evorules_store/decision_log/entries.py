"""Finding logged decisions, by their records' ids and by time. No query here reads more as the log grows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, bindparam, exists, func, select, tuple_
from sqlalchemy.orm import QueryableAttribute, Session

from evorules.tables.ids import id_hash, matching_ids
from evorules_store.clock import now
from evorules_store.database import Database
from evorules_store.moments import Moment, seconds_of
from evorules_store.queries.calls import DAY
from evorules_store.queries.paging import Page, cursor_of, position_of
from evorules_store.tables import LogEntry, LogOutcome

_READ_AT_ONCE = 5000


class Logged(NamedTuple):
    """An entry, and its outcome if that is known."""

    entry: LogEntry
    outcome: str | None


class Span(BaseModel):
    since: Moment = Field(default=None, description="Only decisions from then on. In UTC, unless it has an offset.")
    until: Moment = Field(default=None, description="Only those before then.")

    def conditions(self) -> list[ColumnElement[bool]]:
        after = [] if self.since is None else [LogEntry.at >= seconds_of(self.since)]
        return after + ([] if self.until is None else [LogEntry.at < seconds_of(self.until)])


def among(column: QueryableAttribute[int], numbers: Iterable[int]) -> ColumnElement[bool]:
    """Returns `IN` for many whole numbers, written into the statement, as binding each takes longer than the query."""
    return column.in_(bindparam(None, list(numbers), expanding=True, literal_execute=True))


def latest(session: Session, deployments: Collection[int], ids: Collection[str]) -> dict[str, int]:
    """Returns the number of the latest entry for each of the ids that has one."""
    return {asked: max(found.values()) for asked, found in _spellings(session, deployments, ids).items() if found}


def with_id(session: Session, deployments: Collection[int], record_id: str) -> list[ColumnElement[bool]]:
    """Returns the conditions that an id's entries meet."""
    spellings = _spellings(session, deployments, [record_id])[record_id]
    return [LogEntry.id_hash == id_hash(record_id), LogEntry.record_id.in_(spellings), _made_by(deployments)]


def has_older(session: Session, deployments: Collection[int], days: int) -> bool:
    edge = session.execute(select(now())).scalar_one() - days * DAY
    older = (exists().where(LogEntry.deployment_id == each, LogEntry.at < edge) for each in deployments)
    return any(session.scalar(select(query)) for query in older)


def numbered(session: Session, deployments: Collection[int], number: int) -> Logged | None:
    found = session.execute(_WITH_OUTCOMES.where(LogEntry.number == number)).first()
    return Logged(*found) if found and found[0].deployment_id in deployments else None


def newest(
    session: Session, deployments: Collection[int], record_id: str | None, span: Span, limit: int, cursor: str | None
) -> Page[Logged]:
    query = select(LogEntry.at, LogEntry.number).where(*span.conditions())
    if cursor is not None:
        at, number = position_of(cursor, "[0-9]{1,18}")
        query = query.where(tuple_(LogEntry.at, LogEntry.number) < (at, int(number)))
    query = query.order_by(LogEntry.at.desc(), LogEntry.number.desc()).limit(limit + 1)
    if record_id is None:  # the index has each deployment's entries in order, but not all of them together
        parts = [query.where(LogEntry.deployment_id == each) for each in deployments]
    else:
        parts = [query.where(*with_id(session, deployments, record_id))]
    found = sorted((tuple(row) for part in parts for row in session.execute(part)), reverse=True)
    shown = _WITH_OUTCOMES.where(LogEntry.number.in_([number for _, number in found[:limit]]))
    rows = session.execute(shown.order_by(LogEntry.at.desc(), LogEntry.number.desc()))
    return Page([Logged(*row) for row in rows], cursor_of(*found[limit - 1]) if len(found) > limit else None)


def with_outcomes(
    database: Database, deployments: Collection[int], span: Span
) -> Iterator[tuple[float, list[tuple[float, str, str]]]]:
    """Yields the time, the record and the outcome of each entry that has one, oldest first and some at a time.

    With each part comes the share of the work that is done. Each has its own transaction, so none lasts long.
    """
    with database.read() as session:
        first, last = (session.scalar(select(end(LogOutcome.entry))) or 0 for end in (func.min, func.max))
    reached = first - 1
    while reached < last:
        with database.read() as session:
            ahead = select(LogOutcome.entry).where(LogOutcome.entry > reached).order_by(LogOutcome.entry)
            end = min(session.scalar(ahead.offset(_READ_AT_ONCE).limit(1)) or last, last)
            rows = session.execute(
                select(LogEntry.at, LogEntry.record, LogOutcome.label)
                .join_from(LogOutcome, LogEntry)
                .where(LogOutcome.entry.between(reached + 1, end), LogEntry.number.between(reached + 1, end))
                .where(_made_by(deployments), *span.conditions())
                .order_by(LogOutcome.entry)
            )
            part = [(at, record, label) for at, record, label in rows]
        reached = end
        yield (reached - first + 1) / (last - first + 1), part


_WITH_OUTCOMES: Select[LogEntry, str] = select(LogEntry, LogOutcome.label).outerjoin(LogOutcome)


def _made_by(deployments: Collection[int]) -> ColumnElement[bool]:
    """Returns the condition that an entry is of one of these deployments, for a query that has a better index.

    Adding 0 keeps the database from using the index of times, which would have it read the whole log.
    """
    return (LogEntry.deployment_id + 0).in_(deployments)


def _spellings(session: Session, deployments: Collection[int], ids: Collection[str]) -> dict[str, dict[str, int]]:
    """Returns for each id the ways in which it was logged, each with the number of its latest entry."""
    hashes = {asked: id_hash(asked) for asked in ids}
    query = (
        select(LogEntry.id_hash, LogEntry.record_id, func.max(LogEntry.number))
        .where(among(LogEntry.id_hash, hashes.values()), _made_by(deployments))
        .group_by(LogEntry.id_hash, LogEntry.record_id)
    )
    alike: dict[int, dict[str, int]] = defaultdict(dict)
    for hashed, spelling, number in session.execute(query):
        alike[hashed][spelling] = number
    return {
        asked: {each: alike[own][each] for each in matching_ids(asked, alike[own])} for asked, own in hashes.items()
    }
