"""The counts of predict calls: a row for each model, alias and hour, and later for each day."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from evorules.monitoring.calls import Calls
from evorules.monitoring.histograms import added
from evorules_store.clock import now
from evorules_store.tables import Alias, Base, CallCounts, CountWriter, Model

HOUR, DAY = 3600, 86_400
HOURLY_DAYS = 8
"""For so long the hours stay apart: a week, and the day that is under way."""
BY_ID = ""
"""The alias of calls that named the model itself."""


class Slot(NamedTuple):
    model_id: str
    alias: str
    start: int
    seconds: int = HOUR


def add(session: Session, writer: str, batch: int, counted: Mapping[Slot, Calls]) -> None:
    """A writer numbers its batches. One whose commit went unanswered can be sent again, and still counts once."""
    _insert_if_new(session, CountWriter, id=writer, batch=0)
    advance = update(CountWriter).where(CountWriter.id == writer, CountWriter.batch < batch)
    if session.scalar(advance.values(batch=batch, seen_at=now()).returning(CountWriter.id)) is None:
        return
    kept = _keep_models(session, {slot.model_id for slot in counted})
    aliases = set(session.scalars(select(Alias.name).where(Alias.name.in_({slot.alias for slot in counted}))))
    for slot in sorted(counted):  # in one order everywhere, so that writers never wait in a circle
        if slot.model_id in kept:
            _add(session, slot if slot.alias in aliases else slot._replace(alias=BY_ID), counted[slot])


def between(
    session: Session, since: float, until: float, *, model_id: str | None = None, alias: str | None = None
) -> Iterator[tuple[Slot, Calls]]:
    """The hours and days that reach into that time, earliest first."""
    named = {name: own for name, own in (("model_id", model_id), ("alias", alias)) if own is not None}
    query = select(*_COLUMNS).filter_by(**named).where(*_reaching(since, until)).order_by(CallCounts.start)
    return map(_parsed, session.execute(query).all())


def answers(session: Session, since: float, until: float, model_id: str, alias: str | None) -> dict[str, int]:
    """Returns how many records got each label. Only that is read, so a year takes little time."""
    query = (
        select(CallCounts.calls[("counts", "predicted")]).filter_by(model_id=model_id).where(*_reaching(since, until))
    )
    return added(list(filter(None, session.scalars(query if alias is None else query.filter_by(alias=alias)))))


def hours_called(session: Session, since: float, until: float) -> dict[str, list[tuple[int, int]]]:
    """Returns, by alias, the start of each hour in which its present model had calls, and that hour's `writes`."""
    query = select(Alias.name, CallCounts.start, CallCounts.writes).where(*_reaching(since, until))
    query = query.join(CallCounts, (CallCounts.alias == Alias.name) & (CallCounts.model_id == Alias.model_id))
    found = defaultdict(list)
    for name, start, writes in session.execute(query.order_by(Alias.name, CallCounts.start)):
        found[name].append((start, writes))
    return found


def unname(session: Session, alias: str) -> None:
    """An alias's calls stay with their models, and a later alias of its name starts afresh."""
    _keep_models(session, set(session.scalars(select(CallCounts.model_id).filter_by(alias=alias))))
    for slot, calls in _take(session, CallCounts.alias == alias):
        _add(session, slot._replace(alias=BY_ID), calls)


def expire(session: Session, days: int) -> None:
    session.execute(delete(CallCounts).where(CallCounts.start + CallCounts.seconds <= now() - days * DAY))
    session.execute(delete(CountWriter).where(CountWriter.seen_at <= now() - days * DAY))


def fold_some(session: Session) -> bool:
    """Folds one model's old hours of one day into that day. False if there were none."""
    due = select(CallCounts.model_id, CallCounts.start).filter_by(seconds=HOUR)
    oldest = session.execute(due.where(CallCounts.start < now() - HOURLY_DAYS * DAY).limit(1)).first()
    if oldest is None:
        return False
    day = oldest.start - oldest.start % DAY
    _keep_models(session, [oldest.model_id])
    hours = CallCounts.seconds == HOUR, CallCounts.start >= day, CallCounts.start < day + DAY
    for slot, calls in _take(session, CallCounts.model_id == oldest.model_id, *hours):
        _add(
            session, slot._replace(start=day, seconds=DAY), calls.model_copy(update={"common_keys": None, "latest": ()})
        )
    return True


_COLUMNS = CallCounts.model_id, CallCounts.alias, CallCounts.start, CallCounts.seconds, CallCounts.calls


def _parsed(row: Sequence[Any]) -> tuple[Slot, Calls]:
    return Slot(*row[:-1]), Calls.model_validate(row[-1])


def _reaching(since: float, until: float) -> list[ColumnElement[bool]]:
    # The first follows from the second, but can use the index.
    return [CallCounts.start > since - DAY, CallCounts.start + CallCounts.seconds > since, CallCounts.start < until]


def _keep_models(session: Session, ids: Collection[str]) -> set[str]:
    """Returns the ids of those models that are still there. Nobody can delete them until the transaction ends."""
    return set(session.scalars(select(Model.id).where(Model.id.in_(ids)).with_for_update(read=True, key_share=True)))


def _take(session: Session, *where: ColumnElement[bool]) -> list[tuple[Slot, Calls]]:
    """Deletes rows and returns them, so that of two who try, only one gets each."""
    taken = session.execute(delete(CallCounts).where(*where).returning(*_COLUMNS))
    return sorted(map(_parsed, taken), key=lambda pair: pair[0])


def _add(session: Session, slot: Slot, calls: Calls) -> None:
    row = select(CallCounts.calls).filter_by(**slot._asdict()).with_for_update()
    while (stored := session.scalar(row)) is None:
        _insert_if_new(session, CallCounts, **slot._asdict(), calls={})
    total = (Calls.model_validate(stored) + calls).model_dump(mode="json", exclude_defaults=True)
    session.execute(update(CallCounts).filter_by(**slot._asdict()).values(calls=total, writes=CallCounts.writes + 1))


def _insert_if_new(session: Session, table: type[Base], **values: Any) -> None:
    dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
    session.execute(dialect.insert(table).values(values).on_conflict_do_nothing())
