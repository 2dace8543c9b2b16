"""Erasing an id's decisions, and those whose days are up. Their outcomes leave the counts with them."""

from collections.abc import Callable

from sqlalchemy import ColumnElement, delete, select

from evorules_store.clock import now
from evorules_store.database import Database
from evorules_store.decision_log import deployments, entries
from evorules_store.decision_log.entries import among
from evorules_store.decision_log.months import AliasCounts
from evorules_store.queries import aliases
from evorules_store.queries.calls import DAY
from evorules_store.tables import Alias, Deployment, LogEntry, LogOutcome

_AT_ONCE = 250
_ENTRY_BYTES = 2048  # as a rule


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
    with database.read() as session:
        numbers = session.scalars(
            select(LogEntry.number).where(*conditions).order_by(LogEntry.at).limit(_AT_ONCE)
        ).all()
        counted = counts.read(session, among(LogEntry.number, numbers)) if numbers else {}
    if not counted:
        return 0
    with database.in_turn(database.essential_write(len(counted) * _ENTRY_BYTES)) as session:
        counts.take_turn(session)
        taken = delete(LogOutcome).where(among(LogOutcome.entry, counted)).returning(LogOutcome.entry, LogOutcome.label)
        counts.change(session, [(counted[number], label, -1) for number, label in session.execute(taken).all()])
        session.connection().execute(delete(LogEntry).where(among(LogEntry.number, counted)))
    return len(counted)
