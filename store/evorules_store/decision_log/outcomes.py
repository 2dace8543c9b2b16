"""Giving logged decisions their outcomes, a few hundred to a transaction, so that calls go on meanwhile."""

from collections.abc import Sequence
from functools import cache

from pydantic import BaseModel, Field
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules.progress import Progress, Step, silent
from evorules.tables.labels import find_label, listed
from evorules_store.database import Database
from evorules_store.decision_log import deployments, entries
from evorules_store.decision_log.entries import among
from evorules_store.decision_log.months import AliasCounts, Counted
from evorules_store.errors import ConflictError
from evorules_store.queries import aliases
from evorules_store.tables import Alias, LogEntry, LogOutcome, Model

MOST_SHOWN = 20
_AT_ONCE = 500
_OUTCOME_BYTES = 100


class Matching(BaseModel):
    """What came of some outcomes. Each is counted once, and of two for one id the later stands."""

    matched: int = Field(description="Those whose id has a logged decision.")
    unknown: int = Field(description="Those whose id has none. They are not kept.")
    blank: int = Field(description="Those without a label, which change nothing.")
    unknown_ids: list[str] = Field(description=f"The first {MOST_SHOWN} of the unknown ids.")


def logging_alias(session: Session, name: str) -> Alias:
    """Returns an alias that has a log, or has had one."""
    alias = aliases.get(session, name)
    if alias.log_days is None:
        raise ConflictError(f"The alias {name!r} has no log, so it has kept no decisions. An admin can turn one on.")
    return alias


def record_outcomes(
    database: Database, alias: str, ids: Sequence[str], labels: Sequence[str], progress: Progress = silent
) -> Matching:
    """Gives each id's latest decision its label. Doing it again changes nothing.

    An empty label is blank. An unknown one raises InputError, before anything is changed.
    """
    with database.read() as session:
        known, own = _labels(session, logging_alias(session, alias)), list(deployments.of_alias(session, alias))
    spelled = cache(lambda label: _spelled(label, known))
    given = [(asked, spelled(label)) for asked, label in zip(ids, labels, strict=True) if label]
    outcomes: dict[int, str] = {}
    unknown: list[str] = []
    for start in range(0, len(given), _AT_ONCE):
        progress(Step(0.3 * start / len(given)))
        some = given[start : start + _AT_ONCE]
        with database.read() as session:
            numbers = entries.latest(session, own, {asked for asked, _ in some})
        outcomes.update((numbers[asked], label) for asked, label in some if asked in numbers)
        unknown += (asked for asked, _ in some if asked not in numbers)
    counts, in_order = AliasCounts(alias), sorted(outcomes)  # so that a transaction touches few pages and months
    for start in range(0, len(in_order), _AT_ONCE):
        progress(Step(0.3 + 0.7 * start / len(in_order)))
        with database.read() as session:
            counted = counts.read(session, among(LogEntry.number, in_order[start : start + _AT_ONCE]))
        with database.in_turn(database.write()) as session:
            database.require_room(session, len(counted) * _OUTCOME_BYTES)
            _write(session, counts, counted, outcomes)
    shown = list(dict.fromkeys(unknown))[:MOST_SHOWN]
    return Matching(
        matched=len(given) - len(unknown), unknown=len(unknown), blank=len(ids) - len(given), unknown_ids=shown
    )


def _labels(session: Session, alias: Alias) -> list[str]:
    """Returns the labels of the alias's model, and then any others of the models that its log names."""
    model_ids = [alias.model_id, *(each.model_id for each in deployments.of_alias(session, alias.name).values())]
    found = dict(session.execute(select(Model.id, Model.rule_set["labels"]).where(Model.id.in_(model_ids))).all())
    return list(dict.fromkeys(label for model_id in model_ids for label in found.get(model_id, ())))


def _spelled(label: str, known: list[str]) -> str:
    if (found := find_label(label, known)) is None:
        raise InputError(f"There is no label {label[:100]!r}. The labels are {listed(known)}. Nothing was changed.")
    return found


def _write(session: Session, counts: AliasCounts, counted: dict[int, Counted], outcomes: dict[int, str]) -> None:
    counts.take_turn(session)
    # Not a join, for which PostgreSQL may choose to read all the outcomes.
    still_there = session.scalars(select(LogEntry.number).where(among(LogEntry.number, counted))).all()
    known = dict(
        session.execute(select(LogOutcome.entry, LogOutcome.label).where(among(LogOutcome.entry, counted))).all()
    )
    changed = [number for number in still_there if known.get(number) != outcomes[number]]
    if replaced := [number for number in changed if number in known]:
        session.execute(delete(LogOutcome).where(among(LogOutcome.entry, replaced)))
    if changed:
        rows = [{"entry": number, "label": outcomes[number]} for number in changed]
        session.connection().execute(insert(LogOutcome), rows)
    lost = [(counted[number], known[number], -1) for number in replaced]
    counts.change(session, [*lost, *((counted[number], outcomes[number], 1) for number in changed)])
