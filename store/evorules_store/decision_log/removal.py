"""Erasing an id's decisions, and those whose days are up. Their outcomes leave the counts with them."""

from collections.abc import Callable
from itertools import accumulate, groupby

from sqlalchemy import ColumnElement, delete, func, select

from evorules_store.clock import now
from evorules_store.database import Database
from evorules_store.decision_log import deployments, entries
from evorules_store.decision_log.entries import among
from evorules_store.decision_log.months import AliasCounts
from evorules_store.queries import aliases
from evorules_store.queries.calls import DAY
from evorules_store.settings import MB
from evorules_store.tables import Alias, Deployment, LogEntry, LogOutcome

_AT_ONCE = 250
_LENGTH = (
    func.length(LogEntry.record)
    + func.length(LogEntry.prediction)
    + func.coalesce(func.length(LogEntry.challenger_prediction), 0)
)


def erase(database: Database, alias: str, record_id: str) -> int:
    """Returns how many decisions there were."""
    with database.read() as session:
        aliases.get(session, alias)
        own = entries.with_id(session, list(deployments.of_alias(session, alias)), record_id)
    erased, counts = 0, AliasCounts(alias)
    while removed := _remove_some(database, counts, own):
        erased += removed
    database.erase_deleted(with_files=False)
    return erased


def expire(database: Database, should_stop: Callable[[], bool] = lambda: False) -> int:
    """Removes the entries whose days are up, in all aliases, and returns how many. Any number may do so at once."""
    with database.read() as session:
        kept = session.execute(select(Deployment.id, Deployment.alias)).all()
        today = session.execute(select(now())).scalar_one()
    expired = 0
    for deployment_id, alias in kept:
        # The days are read again for each part, so that raising them stops what is under way.
        days = select(Alias.log_days).where(Alias.name == alias).scalar_subquery()
        due, counts = (
            [LogEntry.deployment_id == deployment_id, LogEntry.at < today - days * float(DAY)],
            AliasCounts(alias),
        )
        while not should_stop() and (removed := _remove_some(database, counts, due)):
            expired += removed
    return expired


def _remove_some(database: Database, counts: AliasCounts, conditions: list[ColumnElement[bool]]) -> int:
    """Removes the oldest of the entries that meet the conditions, and returns how many.

    A transaction takes about a megabyte of them, since on a full disk it must fit in the reserve.
    """
    with database.read() as session:
        oldest = select(LogEntry.number, _LENGTH).where(*conditions).order_by(LogEntry.at).limit(_AT_ONCE)
        lengths: dict[int, int] = dict(session.execute(oldest).all())
        counted = counts.read(session, among(LogEntry.number, lengths)) if lengths else {}
    ends = dict(zip(lengths, accumulate(lengths.values()), strict=True))
    for _, part in groupby(ends, lambda number: ends[number] // MB):
        numbers = list(part)
        with database.in_turn(database.essential_write(sum(lengths[number] for number in numbers))) as session:
            counts.take_turn(session)
            own = delete(LogOutcome).where(among(LogOutcome.entry, numbers))
            taken = session.execute(own.returning(LogOutcome.entry, LogOutcome.label)).all()
            counts.change(session, [(counted[number], label, -1) for number, label in taken])
            session.connection().execute(delete(LogEntry).where(among(LogEntry.number, numbers)))
    return len(counted)
