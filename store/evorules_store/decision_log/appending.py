"""Adding entries to the log. Calls wait for this, so a commit is one statement on a connection that is at hand."""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import orjson
from sqlalchemy import BigInteger, Connection, Insert, Text, bindparam, cast, column, func, insert, select
from sqlalchemy.dialects.postgresql import JSONB

from evorules_store.database import Database
from evorules_store.decision_log import deployments
from evorules_store.tables import LogEntry

# How long a connection and the disk's room are trusted before they are checked again.
_TRUST_SECONDS = 1
_ROOM_AHEAD = 512 * 1024


class Entry(NamedTuple):
    """The columns that differ between the entries of one call."""

    id_hash: int
    record_id: str
    record: str
    prediction: str
    challenger_prediction: str | None

    @property
    def size(self) -> int:
        """About the bytes that it takes, in memory and on disk."""
        return 400 + len(self.record) + len(self.prediction) + len(self.challenger_prediction or "")


Deployed = tuple[str, str, str | None]
"""An alias, its model's id and its challenger's."""


class Appender:
    """Commits entries on a connection that it keeps open. Only one thread may use it."""

    def __init__(self, database: Database) -> None:
        self._database, self._statement = database, _statement(database.engine.dialect.name)
        self._deployments: dict[Deployed, int] = {}
        self._connection: Connection | None = None
        self._trusted_until, self._room = -math.inf, 0

    def append(self, calls: Iterable[tuple[Deployed, str | None, list[Entry]]], size: int) -> None:
        """Commits all the calls' entries, or none. Each call comes with the id of its key.

        Raises IntegrityError if an alias or a model has been deleted.
        """
        try:
            connection = self._with_room(size)
            rows = [(self._id_of(deployed), key_id, *entry) for deployed, key_id, entries in calls for entry in entries]
            connection.execute(self._statement, {"rows": orjson.dumps(rows).decode()})
            connection.commit()
        except BaseException:
            self._deployments.clear()
            self.close()
            raise

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def _with_room(self, size: int) -> Connection:
        if self._connection is None or size > self._room or time.monotonic() > self._trusted_until:
            self.close()
            with self._database.read() as session:  # only what is lacking, as PostgreSQL proves room by writing a file
                self._database.require_room(session, size + _ROOM_AHEAD - self._room)
            self._connection = self._database.connect_for_statements()
            self._trusted_until, self._room = time.monotonic() + _TRUST_SECONDS, size + _ROOM_AHEAD
        self._room -= size
        return self._connection

    def _id_of(self, deployed: Deployed) -> int:
        if deployed not in self._deployments:
            with self._database.write() as session:
                found = deployments.id_of(session, *deployed)
            self._deployments[deployed] = found
        return self._deployments[deployed]


def _statement(dialect: str) -> Insert:
    """Returns an insert whose rows come as one JSON list of lists, as `executemany` takes several times as long."""
    names, rows = ("deployment_id", "key_id", *Entry._fields), bindparam("rows", type_=Text)
    if dialect == "sqlite":
        row = func.json_each(rows).table_valued("value").c.value
        cells = [func.json_extract(row, f"$[{at}]") for at in range(len(names))]
    else:
        row = func.jsonb_array_elements(cast(rows, JSONB)).table_valued(column("value", JSONB)).c.value
        cells = [row[at].astext for at in range(len(names))]
    typed = (
        cast(cell, BigInteger) if name in ("deployment_id", "id_hash") else cell
        for name, cell in zip(names, cells, strict=True)
    )
    return insert(LogEntry).from_select(names, select(*typed))
