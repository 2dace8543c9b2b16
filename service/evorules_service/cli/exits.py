"""How a command gives up."""

from typing import NoReturn


class CommandError(Exception):
    """Ends the command with status 1, and its message on standard error."""


class ServiceError(CommandError):
    """A call that failed. `status` is None if no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def fail(message: str) -> NoReturn:
    raise CommandError(message)
