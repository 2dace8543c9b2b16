"""Whether an alias's callers could go on if it moved to another model."""

import time

from sqlalchemy.orm import Session

from evorules.monitoring.calls import Shapes, always_sent, joined_shapes
from evorules.remedies import Remedy, worded
from evorules_store.errors import ConflictError
from evorules_store.queries import calls, models
from evorules_store.queries.calls import DAY, HOURLY_DAYS

_MOST_NAMED = 10


class UnsafeSwitchError(ConflictError):
    """The move would break the alias's callers."""

    def __init__(self, fact: str) -> None:
        self.fact, self.remedies = fact, (Remedy("To move it all the same", "force", True),)
        super().__init__(worded(fact, self.remedies))


def check_switch(session: Session, name: str, old_id: str, new_id: str) -> None:
    old, new = (models.to_rule_set(models.get(session, each)) for each in (old_id, new_id))
    if new.target != old.target:
        fault = f"predicts {new.target!r}, and the present one {old.target!r}"
    elif set(new.labels) != set(old.labels):
        fault = f"has the labels {_some(new.labels)}, and the present one {_some(old.labels)}"
    else:
        shapes, used = _recent_shapes(session, name), {spec.name for spec in old.used_columns}
        added = (spec.name for spec in new.used_columns if spec.name not in used)
        if not (unsent := tuple(column for column in added if shapes and not always_sent(column, shapes))):
            return
        fault = f"needs {_some(unsent)}, which recent calls did not send"
    raise UnsafeSwitchError(f"The alias {name!r} was not moved: the new model {fault}.")


def _recent_shapes(session: Session, name: str) -> Shapes:
    """Of the last day on which the alias had calls, so that a quiet weekend hides nothing."""
    now = time.time()
    found = list(calls.between(session, now - HOURLY_DAYS * DAY, now + DAY, alias=name))
    return joined_shapes(own.shapes for slot, own in found if slot.start >= found[-1][0].start - DAY)


def _some(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(repr(name[:100]) for name in names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
