"""Lists, newest first, in pages that stay right while rows are added and deleted."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Select, tuple_
from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules_store.tables import Dataset, Job, Model

Row = TypeVar("Row", Dataset, Job, Model)

_CURSOR = re.compile(r"([0-9]{1,12}\.[0-9]{1,20})-([a-z]+_[0-9a-f]+)")


@dataclass(frozen=True)
class Page(Generic[Row]):
    items: list[Row]
    next: str | None


def page(session: Session, table: type[Row], query: Select[Row], limit: int, cursor: str | None) -> Page[Row]:
    if cursor is not None:
        last = _CURSOR.fullmatch(cursor)
        if last is None:
            raise InputError("cursor: this is no cursor. Pass the `next` of the page before, unchanged.")
        query = query.where(tuple_(table.created_at, table.id) < (float(last[1]), last[2]))
    rows = list(session.scalars(query.order_by(table.created_at.desc(), table.id.desc()).limit(limit + 1)))
    items = rows[:limit]
    return Page(items, f"{items[-1].created_at!r}-{items[-1].id}" if len(rows) > limit else None)
