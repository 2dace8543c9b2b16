"""Connections to PostgreSQL that give up on a server that has fallen silent.

A frozen server's host still acknowledges every packet, so no TCP timeout ever fires, and its own `statement_timeout`
is frozen with it. A plain deadline would also end honest waits, for a lock or a migration. So a statement that has
gone unanswered for a while asks whether the server still takes a new connection, and waits on for as long as it does.
"""

import math
import threading
import time
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

T = TypeVar("T")

# The URL may set other values. psycopg raises a lower `connect_timeout` to 2.
_DEFAULTS = {"application_name": "evorules", "connect_timeout": 2, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
_PATIENCE_SECONDS = 1.0
_LONGEST_PATIENCE_SECONDS = 8.0
# How long a finding, that the server answers or that it does not, is taken on trust.
_TRUST_SECONDS = 1.0
_IDLE_IN_TRANSACTION_SECONDS = 10


class Server:
    """While it is silent, one thread at a time tries it and the others fail at once, so requests do not pile up."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = {**_DEFAULTS, **parameters}
        self._silent, self._tried_at = False, -math.inf
        self._trying = threading.Lock()

    def connect(self) -> "Connection":
        connection = self._retry() if self._silent else self._open()
        # A process that is frozen inside a transaction must not keep its job's row locked.
        connection.execute(f"SET idle_in_transaction_session_timeout = '{_IDLE_IN_TRANSACTION_SECONDS}s'")
        connection.commit()
        return connection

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
            connection = Connection.connect(**self._parameters)
        except ConnectionTimeout:
            silent = True
            raise
        finally:
            self._silent, self._tried_at = silent, time.monotonic()
        connection.server = self
        return connection


class Connection(psycopg.Connection[Any]):
    server: Server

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
                if not ready and time.monotonic() > since + patience:
                    if self.server.is_silent():
                        raise ConnectionTimeout("the server stopped answering")
                    # Less and less often: a server that is only busy has no need of more connections.
                    since, patience = time.monotonic(), min(2 * patience, _LONGEST_PATIENCE_SECONDS)
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
