"""Why the store refuses. The service gives each its HTTP status."""

import sqlite3

from sqlalchemy import exc


class DiskFullError(Exception):
    """The database's disk has no room for a write, or none outside its reserve."""

    def __str__(self) -> str:
        return (
            "The database's disk is too full for this. Delete datasets, or jobs with large results,"
            " or give the disk more room."
        )


UNAVAILABLE = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.InternalError,
    exc.ProgrammingError,
    exc.TimeoutError,
    DiskFullError,
)
"""The database is down, busy, full or not migrated (which PostgreSQL calls a ProgrammingError): try again later."""

# SQLSTATEs, or their starts: a lost connection, a standby, an idle session that was ended, a deadlock, too many
# clients, a lock that is taken, a shutdown.
_OUTAGE_STATES = ("08", "25006", "25P03", "40", "53300", "55P03", "57P")
_OUTAGE_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_FULL_STATE, _FULL_CODES = "53100", (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


class NotFoundError(Exception):
    """No such thing is stored."""

    @classmethod
    def of(cls, what: str, name: str) -> "NotFoundError":
        return cls(f"There is no {what} {name[:100]!r}. It may have been deleted; GET /v1/{what}s lists them.")


class ConflictError(Exception):
    """The thing's present state forbids the change."""


class ForbiddenError(Exception):
    """The thing's present state reserves the change for an admin."""


class UnloggedError(Exception):
    """A call's decisions could not be logged, so it gets no answer."""

    def __str__(self) -> str:
        return "This alias answers only what it has logged, and its database did not take that in time. Try again."


class QueueFullError(Exception):
    """Too many jobs are waiting."""


def is_disk_full(driver_error: BaseException) -> bool:
    code, state = getattr(driver_error, "sqlite_errorcode", None), getattr(driver_error, "sqlstate", None)
    return code in _FULL_CODES or state == _FULL_STATE


def is_refusal(error: Exception) -> bool:
    """Whether the database was there and would not do it, as with a full disk, rather than down or busy."""
    if isinstance(error, DiskFullError):
        return True
    driver_error = getattr(error, "orig", None)
    if code := getattr(driver_error, "sqlite_errorcode", None):
        return code & 0xFF not in _OUTAGE_CODES  # the higher bytes only refine it
    state: str | None = getattr(driver_error, "sqlstate", None)
    return state is not None and not state.startswith(_OUTAGE_STATES)


def cause(error: Exception) -> str:
    """The first line of the driver's own message, without the statement, for logs."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
