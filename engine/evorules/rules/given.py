"""The rules that a method starts from."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from evorules.rules.conditions import Condition
from evorules.rules.definition import Rule
from evorules.rules.features import Feature

_NUMBERED = re.compile(r"r([0-9]{1,18})")


@dataclass(frozen=True)
class Given:
    """A rule that stays keeps all but its weight and its points, and one whose id is `locked` always stays.

    `features` are those that the rules test. No new rule is numbered `last_number` or less.
    """

    rules: tuple[Rule, ...] = ()
    locked: frozenset[str] = frozenset()
    features: tuple[Feature, ...] = ()
    last_number: int = 0
    prior: Mapping[str, float] = field(default_factory=dict)
    """By id, the weights of the rules that the rows cannot judge. Such a rule stays, with about that weight."""

    @property
    def locked_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.id in self.locked)

    @property
    def conditions(self) -> Iterator[Condition]:
        return (condition for rule in self.rules for condition in rule.conditions)

    def keeping(self, rules: Iterable[Rule]) -> "Given":
        kept = replace(self, rules=tuple(rules))
        tested = {condition.column for condition in kept.conditions}
        return replace(kept, features=tuple(feature for feature in self.features if feature.name in tested))

    def new_ids(self) -> Iterator[str]:
        return (f"r{number}" for number in count(self.last_number + 1))


def last_number(ids: Iterable[str]) -> int:
    """The highest among ids such as `r7`, or 0."""
    return max((int(found[1]) for found in map(_NUMBERED.fullmatch, ids) if found), default=0)


def override_ids(taken: Container[object]) -> Iterator[str]:
    """Yields those of `k1`, `k2` and so on that are free."""
    return (name for name in map("k{}".format, count(1)) if name not in taken)
