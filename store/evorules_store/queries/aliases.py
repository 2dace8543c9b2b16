"""Aliases and their histories. A change locks the alias's row, so changes to one alias take turns."""

from collections.abc import Collection
from contextlib import suppress
from itertools import takewhile
from typing import Literal, NamedTuple

from sqlalchemy import func, insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from evorules_store.decision_log import deployments
from evorules_store.errors import ConflictError, NotFoundError
from evorules_store.queries import calls, models
from evorules_store.tables import Alias, AliasChange, Deployment, Document


class Author(NamedTuple):
    """Who makes a change, and why. `key_id` is empty where the service asks for no key."""

    key_id: str = ""
    note: str | None = None


NOBODY = Author()


def get(session: Session, name: str, *, lock: bool = False) -> Alias:
    alias = session.get(Alias, name, with_for_update=lock or None)
    if alias is None:
        raise NotFoundError(f"There is no alias {name[:100]!r}. It may have been deleted; GET /v1/aliases lists them.")
    return alias


def held(session: Session, name: str) -> tuple[str | None, Document | None]:
    """Returns the model's id and the log of an alias, if it exists. Nobody else can change it in this transaction."""
    alias = session.get(Alias, name, with_for_update=True)
    return (alias.model_id, alias.log) if alias else (None, None)


def by_name(session: Session, limit: int, after: str | None = None) -> list[Alias]:
    query = select(Alias) if after is None else select(Alias).where(Alias.name > after)
    return list(session.scalars(query.order_by(Alias.name).limit(limit)))


def names_by_model(session: Session, model_ids: Collection[str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {model_id: [] for model_id in model_ids}
    for alias in session.scalars(select(Alias).where(Alias.model_id.in_(model_ids)).order_by(Alias.name)):
        names[alias.model_id].append(alias.name)
    return names


def history(session: Session, name: str, limit: int, before: int | None = None) -> list[AliasChange]:
    """Returns an alias's changes, newest first. `before` is a change's id."""
    query = select(AliasChange).where(AliasChange.alias == name)
    if before is not None:
        query = query.where(AliasChange.id < before)
    return list(session.scalars(query.order_by(AliasChange.id.desc()).limit(limit)))


def spelled_like(session: Session, name: str) -> list[str]:
    """The names that are the same but for letter case."""
    return list(session.scalars(select(Alias.name).where(func.lower(Alias.name) == name.lower())))


def earlier_model(session: Session, name: str) -> str | None:
    """The id that a rollback would go to."""
    return next((change.model_id for change in _standing(session, name)[1:]), None)


def rolling_back_to(session: Session, model_id: str) -> list[str]:
    once = select(AliasChange.alias).filter_by(model_id=model_id, action="set", undone=False).distinct()
    return [name for name in sorted(session.scalars(once)) if earlier_model(session, name) == model_id]


def point(
    session: Session,
    name: str,
    ref: str,
    author: Author = NOBODY,
    expected: str | None = None,
    challenger: str | None = None,
    log: Document | Literal["keep"] | None = "keep",
) -> Alias:
    """Makes the alias if it is new. Asking for what holds already is no change, so a call can be repeated.

    Without a move, the history gets an entry only for a change of the log or for a note.
    """
    model_id = models.get(session, ref, keep=True).id
    challenger_id = None if challenger is None else models.get(session, challenger, keep=True).id
    created = False
    while (alias := session.get(Alias, name, with_for_update=True)) is None:
        with suppress(IntegrityError), session.begin_nested():  # another transaction may make it first
            session.execute(insert(Alias).values(name=name, model_id=model_id))
            created = True
    moves, logs_otherwise = created or alias.model_id != model_id, log not in ("keep", alias.log)
    if moves:
        _check_expected(name, None if created else alias.model_id, expected)
    alias.model_id, alias.challenger_id = model_id, challenger_id
    if log != "keep":
        alias.log_id, alias.log_days = (log["id"], log["days"]) if log else (None, alias.log_days)
    if moves or logs_otherwise or _is_news(session, alias, author.note):
        _record(session, alias, "set" if moves else "amend", author)
    return alias


def last_log_id(session: Session, name: str) -> str:
    """Returns the key that holds a record's id, also after the log has ended. The alias must have had a log."""
    logs = select(AliasChange.log).filter_by(alias=name).where(AliasChange.log.is_not(None))
    return str((session.scalar(logs.order_by(AliasChange.id.desc()).limit(1)) or {})["id"])


def put_live(session: Session, name: str, model_id: str, moment: float) -> AliasChange | None:
    """Returns the last change before that moment that pointed the alias to the model."""
    query = select(AliasChange).filter_by(alias=name, model_id=model_id).where(AliasChange.created_at <= moment)
    return session.scalar(query.where(AliasChange.action.in_(("set", "rollback"))).order_by(AliasChange.id.desc()))


def challenged(session: Session, model_id: str) -> Alias | None:
    """The first of a model's aliases that has a challenger."""
    query = select(Alias).where(Alias.model_id == model_id, Alias.challenger_id.is_not(None))
    return session.scalar(query.order_by(Alias.name).limit(1))


def roll_back(session: Session, name: str, author: Author = NOBODY, expected: str | None = None) -> Alias:
    """Undoes the latest `set` that stands."""
    alias = get(session, name, lock=True)
    _check_expected(name, alias.model_id, expected)
    latest, *earlier = _standing(session, name)
    if not earlier:
        raise ConflictError(f"The alias {name!r} is at the start of its history, so there is nothing to go back to.")
    model_id = earlier[0].model_id
    try:
        models.get(session, model_id, keep=True)
    except NotFoundError:
        raise ConflictError(
            f"The alias {name!r} would go back to the model {model_id}, which has been deleted. Choose a model from"
            f" its history, and PUT it to /v1/aliases/{name}."
        ) from None
    latest.undone, alias.model_id = True, model_id
    if alias.challenger_id == model_id:
        alias.challenger_id = None
    _record(session, alias, "rollback", author)
    return alias


def delete(session: Session, name: str, author: Author = NOBODY) -> None:
    """Deletes an alias, and keeps its history."""
    alias = get(session, name, lock=True)
    deployments.release(session, Deployment.alias == name, f"The alias {name!r}")
    _record(session, alias, "delete", author)
    session.delete(alias)
    calls.unname(session, name)


def _standing(session: Session, name: str) -> list[AliasChange]:
    """The latest two `set`s that no rollback has undone, but none from before the alias was last deleted."""
    query = select(AliasChange).filter_by(alias=name, undone=False).where(AliasChange.action.in_(("set", "delete")))
    latest = session.scalars(query.order_by(AliasChange.id.desc()).limit(2))
    return list(takewhile(lambda change: change.action == "set", latest))


def _is_news(session: Session, alias: Alias, note: str | None) -> bool:
    """Whether there is a note, other than that of the same call when it was last sent."""
    said = [(last.note, last.challenger_id) for last in history(session, alias.name, 1)]
    return note is not None and (note, alias.challenger_id) not in said


def _check_expected(name: str, model_id: str | None, expected: str | None) -> None:
    if expected is not None and expected != model_id:
        state = "does not exist" if model_id is None else f"points to {model_id}"
        raise ConflictError(f"The alias {name!r} {state}, but you expected {expected[:100]!r}. Nothing was changed.")


def _record(session: Session, alias: Alias, action: str, author: Author) -> None:
    state = {"model_id": alias.model_id, "challenger_id": alias.challenger_id, "log": alias.log}
    session.add(
        AliasChange(alias=alias.name, action=action, **state, changed_by=author.key_id or None, note=author.note)
    )
    session.flush()
