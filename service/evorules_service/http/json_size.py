"""How much a JSON body holds, counted without parsing it.

Bytes are too loose a limit: 32 MB of `{},` parse into a gigabyte, and as unknown fields take half a minute to refuse.
"""

import numpy as np

from evorules.errors import LimitError
from evorules_store.settings import Settings, variable


def check_values(body: bytes, settings: Settings) -> None:
    """Refuses a body with too many values, where it is validated value by value, as a job or a rule set is."""
    limit = settings.max_json_values
    if _has_more(body, b",[{", limit):  # one of these comes before each value
        raise LimitError(f"The body has more values than the limit of {limit:,} ({variable('max_json_values')}).")


def check_records(body: bytes, settings: Settings) -> None:
    """Refuses a predict call with too many objects and lists.

    Plain values are cheap, and wide records have millions.
    """
    records, nested = settings.max_predict_records, settings.max_json_values
    if _has_more(body, b"[{", records + nested):
        raise LimitError(
            f"The limit is {records:,} records ({variable('max_predict_records')}), with {nested:,} objects and lists"
            f" inside them ({variable('max_json_values')}). Split the call, or submit a `score` job."
        )


def count_marks(body: bytes, marks: bytes) -> int:
    """How many of the body's bytes outside its strings are among `marks`."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    kept = unescaped.translate(None, bytes(set(range(256)) - set(marks + b'"')))
    is_quote = np.frombuffer(kept, np.uint8) == ord('"')
    return len(kept) - int(np.count_nonzero(np.logical_xor.accumulate(is_quote) | is_quote))


def _has_more(body: bytes, marks: bytes, limit: int) -> bool:
    """The cheaper counts come first. They can only be too high."""
    if len(body) <= limit:
        return False
    counts = (np.count_nonzero(np.frombuffer(body, np.uint8) == mark) for mark in marks)  # quicker than bytes.count
    return sum(map(int, counts)) > limit and count_marks(body, marks) > limit
