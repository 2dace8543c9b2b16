"""Connections to PostgreSQL that give up on a server that has fallen silent.

A frozen server's host still acknowledges every packet, so no TCP timeout ever fires, and its own `statement_timeout`
is frozen with it. A plain deadline would also end honest waits, for a lock or a migration. So a statement that has
gone unanswered for a while asks whether the server still answers a new connection, and waits on while it does.

A pooler lets a new connection in, and then leaves it unanswered, both when its server is frozen and when its pool is
merely full. It has a separate pool for each database, so the maintenance database tells the two apart.

Nothing is kept in a session, neither a setting nor a prepared statement, so a pooler may hand each transaction to
another one.
"""

import math
import threading
import time
from contextlib import closing
from typing import Any, Literal, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy import Connection as Transaction

T = TypeVar("T")

# The URL may set other values. psycopg raises a lower `connect_timeout` to 2.
_DEFAULTS = {"application_name": "evorules", "connect_timeout": 2, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
_PATIENCE_SECONDS = 1.0
_LONGEST_PATIENCE_SECONDS = 8.0
# How long a finding, that the server answers or that it does not, is taken on trust.
_TRUST_SECONDS = 1.0
# How long a pooler may answer nothing at all, where it does not offer the maintenance database.
_QUEUE_SECONDS = 30
_MAINTENANCE_DATABASE = "postgres"
_BOUND_IDLING = "SET LOCAL idle_in_transaction_session_timeout = '10s'"


def connect(url: URL, **options: Any) -> Engine:
    engine = create_engine(url, pool_pre_ping=True, **options)
    server = Server(dict(engine.dialect.create_connect_args(url)[1]))
    event.listen(engine, "do_connect", lambda *_: server.connect())
    event.listen(engine, "begin", _begin)
    return engine


def _begin(transaction: Transaction) -> None:
    # A process that is frozen inside a transaction must not keep its job's row locked.
    if transaction.get_execution_options().get("writes"):
        transaction.exec_driver_sql(_BOUND_IDLING)


class Server:
    """While it is silent, one thread at a time tries it and the others fail at once, so requests do not pile up."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = {**_DEFAULTS, **parameters}
        self._silent, self._tried_at = False, -math.inf
        self._trying = threading.Lock()
        self.queued_since = math.inf
        """Since when a pooler has answered nothing."""

    def connect(self) -> "Connection":
        if self._silent and self.is_silent() is not False:
            raise ConnectionTimeout("the server does not answer")
        try:
            connection = Connection.connect(**self._parameters, prepare_threshold=None)
        except ConnectionTimeout:
            self._silent, self._tried_at = True, time.monotonic()
            raise
        connection.server = self
        return connection

    def is_silent(self) -> bool | None:
        """Returns None while another thread is finding out."""
        if not self._trying.acquire(blocking=False):
            return None
        try:
            if time.monotonic() > self._tried_at + _TRUST_SECONDS:
                self._silent, self._tried_at = self._probe(), time.monotonic()
            return self._silent
        finally:
            self._trying.release()

    def _probe(self) -> bool:
        """Returns whether the server is silent. Even a refusal, such as "too many clients", is an answer."""
        own = self._ask(self._parameters.get("dbname"))
        if own != "queued":
            self.queued_since = math.inf
            return own == "unreachable"
        self.queued_since = min(self.queued_since, time.monotonic())
        is_apart = self._parameters.get("dbname") not in (None, _MAINTENANCE_DATABASE)
        other = self._ask(_MAINTENANCE_DATABASE) if is_apart else "refused"
        return time.monotonic() > self.queued_since + _QUEUE_SECONDS if other == "refused" else other != "answered"

    def _ask(self, database: str | None) -> Literal["answered", "refused", "queued", "unreachable"]:
        is_in = False
        try:
            parameters: dict[str, Any] = {**self._parameters, "dbname": database}
            with closing(Connection.connect(**parameters, prepare_threshold=None, autocommit=True)) as connection:
                is_in = True
                connection.deadline = time.monotonic() + (float(self._parameters["connect_timeout"]) or math.inf)
                connection.execute("SELECT 1")
        except ConnectionTimeout:
            return "queued" if is_in else "unreachable"
        except psycopg.OperationalError:
            return "refused"
        return "answered"


class Connection(psycopg.Connection[Any]):
    server: Server | None = None  # a connection that only probes the server has none
    deadline = math.inf

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        try:
            return super().wait(self._watch(gen), *arguments, **options)
        except ConnectionTimeout:
            self.pgconn.finish()  # it is in mid-statement, and SQLAlchemy discards a closed one
            raise

    def _watch(self, steps: PQGen[T]) -> PQGen[T]:
        """Passes on psycopg's steps, and raises ConnectionTimeout once the server has stopped answering.

        psycopg resumes them ten times a second, and tells them whether the socket is ready.
        """
        since, patience = time.monotonic(), _PATIENCE_SECONDS
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if not ready and time.monotonic() > self.deadline:
                    raise ConnectionTimeout("the server does not answer")
                if not ready and self.server and time.monotonic() > since + patience:
                    if is_silent := self.server.is_silent():
                        raise ConnectionTimeout("the server stopped answering")
                    if is_silent is False:  # less and less often: a busy server has no need of more connections
                        since, patience = time.monotonic(), min(2 * patience, _LONGEST_PATIENCE_SECONDS)
                wanted = steps.send(ready)
        except StopIteration as end:
            if self.server:
                self.server.queued_since = math.inf
            result: T = end.value
            return result
