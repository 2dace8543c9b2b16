"""Tracebacks that are safe to log."""

import traceback

# The text of any other error may quote a cell, as in "could not convert string to float: 'Ann'".
_QUOTABLE = (OSError, ImportError, MemoryError, RecursionError, AttributeError, NameError)


def describe_error(error: BaseException) -> str:
    """A traceback, with those of its causes, that has the errors' types but not their texts."""
    parts: list[str] = []
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if id(error) in seen:
            continue
        seen.add(id(error))
        text = f": {error}" if isinstance(error, _QUOTABLE) else ""
        parts.append("".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__ + text)
        if cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
            waiting.append(cause)
        if isinstance(error, BaseExceptionGroup):
            waiting.extend(error.exceptions)
    return "Traceback (most recent call last):\n" + "\nwhich led to:\n".join(reversed(parts))
