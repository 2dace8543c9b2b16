"""Connections to PostgreSQL that give up on a server that has fallen silent.

A frozen server's host still acknowledges every packet, so no TCP timeout ever fires, and its own `statement_timeout`
is frozen with it. A plain deadline would also end honest waits, for a lock or a migration. So a statement that has
gone unanswered for a while asks whether the server still answers a new connection, and waits on while it does.

Nothing is kept in a session, neither a setting nor a prepared statement, so a pooler may hand each transaction to
another one.
"""

import math
import threading
import time
from contextlib import suppress
from typing import Any, TypeVar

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

    def connect(self) -> "Connection":
        return self._retry() if self._silent else self._open()

    def is_silent(self) -> bool:
        with self._trying:
            if time.monotonic() > self._tried_at + _TRUST_SECONDS:
                with suppress(psycopg.OperationalError):  # even a refusal, such as "too many clients", is an answer
                    self._open().close()
            return self._silent

    def _retry(self) -> "Connection":
        if time.monotonic() < self._tried_at + _TRUST_SECONDS or not self._trying.acquire(blocking=False):
            raise ConnectionTimeout("the server does not answer")
        try:
            return self._open()
        finally:
            self._trying.release()

    def _open(self) -> "Connection":
        silent = False
        try:
            connection = Connection.connect(**self._parameters, prepare_threshold=None, autocommit=True)
            # A pooler takes connections even while its server is silent.
            connection.deadline = time.monotonic() + (float(self._parameters["connect_timeout"]) or math.inf)
            connection.execute("SELECT 1")
        except ConnectionTimeout:
            silent = True
            raise
        finally:
            self._silent, self._tried_at = silent, time.monotonic()
        connection.deadline, connection.autocommit, connection.server = math.inf, False, self
        return connection


class Connection(psycopg.Connection[Any]):
    server: Server | None = None  # once it has answered
    deadline = math.inf

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        try:
            return super().wait(self._watch(gen), *arguments, **options)
        except ConnectionTimeout:
            self.pgconn.finish()  # it is in mid-statement, and SQLAlchemy discards a closed one
            raise

    def _watch(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg resumes these ten times a second, and tells them whether the socket is ready."""
        since, patience = time.monotonic(), _PATIENCE_SECONDS
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if not ready and time.monotonic() > self.deadline:
                    raise ConnectionTimeout("the server does not answer")
                if not ready and self.server and time.monotonic() > since + patience:
                    if self.server.is_silent():
                        raise ConnectionTimeout("the server stopped answering")
                    # Less and less often: a server that is only busy has no need of more connections.
                    since, patience = time.monotonic(), min(2 * patience, _LONGEST_PATIENCE_SECONDS)
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
