"""Moments as a request gives them."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BeforeValidator

_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def _compact_date(given: object) -> object:
    """Reads a few digits as a date. Pydantic takes any for a Unix time, which would put 20270102 and 2027 in 1970."""
    is_short = isinstance(given, str) and given.isdigit() and len(given) < 9 and given != "0"
    return datetime.fromisoformat(str(given)) if is_short else given


Moment = Annotated[datetime | None, BeforeValidator(_compact_date)]
"""In UTC, unless it has an offset."""


def seconds_of(moment: datetime) -> float:
    """Returns it as times are stored."""
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0), _LAST_SECOND)
