"""Whether an alias's callers could go on if it moved to another model, and whether its log would lose decisions."""

import time

from sqlalchemy.orm import Session

from evorules.monitoring.calls import hashed, in_common
from evorules.remedies import Remedy, worded
from evorules_store.decision_log import deployments, entries
from evorules_store.errors import ConflictError
from evorules_store.queries import calls, models
from evorules_store.queries.calls import DAY, HOURLY_DAYS

_MOST_NAMED = 10


class UnsafeSwitchError(ConflictError):
    """The change would break the alias's callers, or remove decisions from its log."""

    def __init__(self, fact: str) -> None:
        self.fact, self.remedies = fact, (Remedy("To do it all the same", "force", True),)
        super().__init__(worded(fact, self.remedies))


def check_switch(session: Session, name: str, old_id: str, new_id: str) -> None:
    old, new = (models.to_rule_set(models.get(session, each)) for each in (old_id, new_id))
    if new.target != old.target:
        fault = f"predicts {new.target!r}, and the present one {old.target!r}"
    elif set(new.labels) != set(old.labels):
        fault = f"has the labels {_some(new.labels)}, and the present one {_some(old.labels)}"
    else:
        sent, used = _always_sent(session, name), {spec.name for spec in old.used_columns}
        added = (spec.name for spec in new.used_columns if spec.name not in used)
        if not (unsent := tuple(column for column in added if sent is not None and hashed(column) not in sent)):
            return
        fault = f"needs {_some(unsent)}, which some of the last day's records did not have"
    raise UnsafeSwitchError(f"The alias {name!r} was not moved: the new model {fault}.")


def check_log(session: Session, name: str, days: int) -> None:
    if entries.has_older(session, list(deployments.of_alias(session, name)), days):
        raise UnsafeSwitchError(
            f"The alias {name!r} was not changed: its log has decisions that are more than {days:,} days old, and"
            " they would be removed for good."
        )


def _always_sent(session: Session, name: str) -> frozenset[str] | None:
    """Returns the hashed keys of every record on the last day that the alias had calls.

    So a quiet weekend hides nothing. One caller that has begun to send a column says nothing of the others.
    """
    now = time.time()
    found = [pair for pair in calls.between(session, now - HOURLY_DAYS * DAY, now + DAY, alias=name) if pair[1].calls]
    return in_common(own.common_keys for slot, own in found if slot.start >= found[-1][0].start - DAY)


def _some(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(repr(name[:100]) for name in names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
