"""Reading, moving and deleting aliases. These block, so call them from a thread."""

import re
import time

from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules_service.aliases.schemas import LISTED_CHANGES, Alias, AliasSummary, AliasTarget, Change, Expectation
from evorules_service.aliases.switching import check_log, check_switch
from evorules_service.http.shapes import Listing, Paging
from evorules_service.predictions.cache import FOLLOW_SECONDS
from evorules_service.resources import Resources
from evorules_store import tables
from evorules_store.database import Database
from evorules_store.queries import aliases

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
_CHANGE_ID = re.compile(r"[0-9]{1,18}")


def point(resources: Resources, name: str, target: AliasTarget, caller: str = "") -> Alias:
    """Points an alias at a model, and creates it if it is new. `caller` is the id of an API key."""
    _check_name(name)
    resources.counter.write()  # so that this process's latest calls are among the recent ones
    author, log = aliases.Author(caller, target.note), target.log.model_dump() if target.log else None
    with resources.database.write() as session:
        old_id, old_log = aliases.held(session, name)
        row = aliases.point(
            session,
            name,
            target.model_id,
            author,
            target.expected_model_id,
            target.challenger_id,
            log if "log" in target.model_fields_set else "keep",
        )
        if not target.force:
            if old_id not in (None, row.model_id):
                check_switch(session, name, str(old_id), row.model_id)
            if target.log and row.log != old_log:
                check_log(session, name, target.log.days)
        alias = _with_history(session, row)
    resources.predictors.refresh(name)
    if old_id and row.log_id not in (None, old_log and old_log["id"]):
        time.sleep(2 * FOLLOW_SECONDS)  # so that once this is answered, every process of the service logs its calls
    return alias


def roll_back(resources: Resources, name: str, asked: Expectation, caller: str = "") -> Alias:
    with resources.database.write() as session:
        row = aliases.roll_back(session, name, aliases.Author(caller, asked.note), asked.expected_model_id)
        alias = _with_history(session, row)
    resources.predictors.refresh(name)
    return alias


def remove(resources: Resources, name: str, caller: str = "") -> None:
    resources.counter.write()  # or its last calls would count for a later alias of the same name
    with resources.database.essential_write() as session:
        aliases.delete(session, name, aliases.Author(caller))
    resources.predictors.refresh(name)


def describe(database: Database, name: str) -> Alias:
    with database.read() as session:
        return _with_history(session, aliases.get(session, name))


def by_name(database: Database, paging: Paging) -> Listing[AliasSummary]:
    with database.read() as session:
        rows = aliases.by_name(session, paging.limit + 1, paging.cursor)
    items = [AliasSummary.model_validate(row) for row in rows[: paging.limit]]
    return Listing[AliasSummary](items=items, next=items[-1].name if len(rows) > len(items) else None)


def history(database: Database, name: str, paging: Paging) -> Listing[Change]:
    if paging.cursor is not None and not _CHANGE_ID.fullmatch(paging.cursor):
        raise InputError("cursor: this is no cursor. Pass the `next` of the page before, unchanged.")
    with database.read() as session:
        if not aliases.history(session, name, 1):  # a deleted alias still has one
            aliases.get(session, name)
        rows = aliases.history(session, name, paging.limit + 1, None if paging.cursor is None else int(paging.cursor))
    items = [Change.model_validate(row) for row in rows[: paging.limit]]
    return Listing[Change](items=items, next=str(rows[-2].id) if len(rows) > len(items) else None)


def _with_history(session: Session, alias: tables.Alias) -> Alias:
    changes = [Change.model_validate(row) for row in aliases.history(session, alias.name, LISTED_CHANGES)]
    # On PostgreSQL a reader may see a change that came after it read the alias. The answer must agree with itself.
    model_id = changes[0].model_id if changes else alias.model_id
    return Alias(**dict(AliasSummary.model_validate(alias)) | {"model_id": model_id}, history=changes)


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name[:100]!r} cannot be an alias. Use up to 100 of the characters A-Z, a-z, 0-9, '.', '_' and '-', and"
            " begin with a letter or a digit."
        )
    if name.startswith(tables.MODEL_PREFIX):
        raise InputError(f"An alias cannot begin with {tables.MODEL_PREFIX!r}, as models' ids do. Choose another name.")
