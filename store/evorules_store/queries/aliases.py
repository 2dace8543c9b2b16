"""Aliases and their histories. A change locks the alias's row, so changes to one alias take turns."""

from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import func, insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from evorules_store.errors import ConflictError, NotFoundError
from evorules_store.queries import calls, models
from evorules_store.tables import Alias, AliasChange


def get(session: Session, name: str, *, lock: bool = False) -> Alias:
    alias = session.get(Alias, name, with_for_update=lock or None)
    if alias is None:
        raise NotFoundError(f"There is no alias {name[:100]!r}. It may have been deleted; GET /v1/aliases lists them.")
    return alias


def held_model(session: Session, name: str) -> str | None:
    """The id that an alias points to, if it exists. Nobody else can move it until the transaction ends."""
    return session.scalar(select(Alias.model_id).where(Alias.name == name).with_for_update())


def by_name(session: Session, limit: int, after: str | None = None) -> list[Alias]:
    query = select(Alias) if after is None else select(Alias).where(Alias.name > after)
    return list(session.scalars(query.order_by(Alias.name).limit(limit)))


def names_beyond(session: Session, known: Collection[str], limit: int) -> list[str]:
    return list(session.scalars(select(Alias.name).where(Alias.name.not_in(known)).limit(limit)))


def names_by_model(session: Session, model_ids: Collection[str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {model_id: [] for model_id in model_ids}
    for alias in session.scalars(select(Alias).where(Alias.model_id.in_(model_ids)).order_by(Alias.name)):
        names[alias.model_id].append(alias.name)
    return names


def history(session: Session, name: str, limit: int, before: int | None = None) -> list[AliasChange]:
    """Newest first. `before` is a change's id."""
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


def point(session: Session, name: str, ref: str, changed_by: str | None, expected: str | None = None) -> Alias:
    """Makes the alias if it is new. Pointing it where it points already is no change, so a call can be repeated."""
    model_id = models.get(session, ref, keep=True).id
    created = False
    while (alias := session.get(Alias, name, with_for_update=True)) is None:
        with suppress(IntegrityError), session.begin_nested():  # another transaction may make it first
            session.execute(insert(Alias).values(name=name, model_id=model_id))
            created = True
    if created or alias.model_id != model_id:
        _check_expected(name, None if created else alias.model_id, expected)
        _change(session, alias, "set", model_id, changed_by)
    return alias


def challenge(session: Session, alias: Alias, ref: str | None) -> None:
    """Sets the challenger of an alias that is locked, or removes it."""
    alias.challenger_id = None if ref is None else models.get(session, ref, keep=True).id


def challenged(session: Session, model_id: str) -> Alias | None:
    """The first of a model's aliases that has a challenger."""
    query = select(Alias).where(Alias.model_id == model_id, Alias.challenger_id.is_not(None))
    return session.scalar(query.order_by(Alias.name).limit(1))


def roll_back(session: Session, name: str, changed_by: str | None, expected: str | None = None) -> Alias:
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
    latest.undone = True
    _change(session, alias, "rollback", model_id, changed_by)
    return alias


def delete(session: Session, name: str) -> None:
    """Its history goes with it."""
    session.delete(get(session, name, lock=True))
    calls.unname(session, name)


def _standing(session: Session, name: str) -> list[AliasChange]:
    """The latest two `set`s that no rollback has undone."""
    query = select(AliasChange).filter_by(alias=name, action="set", undone=False)
    return list(session.scalars(query.order_by(AliasChange.id.desc()).limit(2)))


def _check_expected(name: str, model_id: str | None, expected: str | None) -> None:
    if expected is not None and expected != model_id:
        state = "does not exist" if model_id is None else f"points to {model_id}"
        raise ConflictError(f"The alias {name!r} {state}, but you expected {expected[:100]!r}. Nothing was changed.")


def _change(session: Session, alias: Alias, action: str, model_id: str, changed_by: str | None) -> None:
    alias.model_id = model_id
    if alias.challenger_id == model_id:
        alias.challenger_id = None
    session.add(AliasChange(alias=alias.name, action=action, model_id=model_id, changed_by=changed_by))
    session.flush()
