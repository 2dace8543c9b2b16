"""Errors that users can act on. Each message says what is wrong, where, and what to do."""


class InputError(ValueError):
    """A file, record, rule set or request that cannot be used as it is."""


class LimitError(InputError):
    """Input that is past a stated limit."""


class SizeError(LimitError):
    """Input of more bytes than a limit allows."""
