"""Why the store refuses. The service gives each its HTTP status."""

from sqlalchemy import exc

UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.ProgrammingError, exc.TimeoutError)
"""The database is down, busy, full or not migrated (which PostgreSQL calls a ProgrammingError): try again later."""


class NotFoundError(Exception):
    """No such thing is stored."""

    @classmethod
    def of(cls, what: str, name: str) -> "NotFoundError":
        return cls(f"There is no {what} {name[:100]!r}. It may have been deleted; GET /v1/{what}s lists them.")


class ConflictError(Exception):
    """The thing's present state forbids the change."""


class QueueFullError(Exception):
    """Too many jobs are waiting."""


def cause(error: Exception) -> str:
    """The first line of the driver's own message, without the statement, for logs."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
