"""Lists, newest first, in pages that stay right while rows are added and deleted."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Select, tuple_
from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules_store.tables import Dataset, Job, Model

Row = TypeVar("Row", Dataset, Job, Model)
Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None


def page(session: Session, table: type[Row], query: Select[Row], limit: int, cursor: str | None) -> Page[Row]:
    if cursor is not None:
        query = query.where(tuple_(table.created_at, table.id) < position_of(cursor, "[a-z]+_[0-9a-f]+"))
    rows = list(session.scalars(query.order_by(table.created_at.desc(), table.id.desc()).limit(limit + 1)))
    items = rows[:limit]
    return Page(items, cursor_of(items[-1].created_at, items[-1].id) if len(rows) > limit else None)


def cursor_of(time: float, row_id: object) -> str:
    """Returns the cursor that leads on from a row."""
    return f"{time!r}-{row_id}"


def position_of(cursor: str, id_pattern: str) -> tuple[float, str]:
    """Returns the time and the id in a cursor."""
    if not (found := re.fullmatch(rf"([0-9]{{1,12}}\.[0-9]{{1,20}})-({id_pattern})", cursor)):
        raise InputError("cursor: this is no cursor. Pass the `next` of the page before, unchanged.")
    return float(found[1]), found[2]
