"""Errors that users can act on. Each message says what is wrong, where, and what to do."""

from evorules.remedies import Remedy, worded


class InputError(ValueError):
    """A file, record, rule set or request that cannot be used as it is.

    `field` is the option at fault, and `fact` names none. As text, the error is in the API's terms.
    """

    def __init__(self, fact: str, *remedies: Remedy, field: str | None = None) -> None:
        super().__init__(worded(f"{field}: {fact}" if field else fact, remedies))
        self.fact, self.remedies, self.field = fact, remedies, field


class LimitError(InputError):
    """Input that is past a stated limit."""


class SizeError(LimitError):
    """Input of more bytes than a limit allows."""
