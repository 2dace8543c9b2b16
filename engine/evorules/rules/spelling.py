"""A rule may spell a category otherwise than the table does, or name one that it lacks."""

from collections.abc import Iterable, Mapping

from evorules.rules.conditions import Condition, Membership
from evorules.tables.values.columns import UNLISTED, CategorySpec, Spec
from evorules.tables.values.readers import category_reader


def spelled(condition: Condition, specs: Mapping[str, Spec]) -> tuple[Condition, list[str]]:
    """Returns the condition as the table spells it, and those of its values that the table lacks, which stay in it.

    A spec without values lacks none.
    """
    spec = specs.get(condition.column)
    if not (isinstance(condition, Membership) and isinstance(spec, CategorySpec) and spec.values):
        return condition, []
    if set(condition.value).issubset(spec.values):
        return condition, []
    codes = dict(zip(condition.value, map(category_reader(spec), condition.value), strict=True))
    values = dict.fromkeys(value if code < 0 else spec.values[code] for value, code in codes.items())
    return condition.model_copy(update={"value": tuple(values)}), [value for value in codes if codes[value] < 0]


def with_new_values(spec: CategorySpec, values: Iterable[str]) -> CategorySpec:
    """The spec with those of the values that it reads as no other, so that every cell keeps its category."""
    listed = set(spec.values)
    if not (others := [value for value in values if value not in listed]):
        return spec
    read = category_reader(spec)
    return spec.model_copy(update={"values": (*spec.values, *dict.fromkeys(v for v in others if read(v) == UNLISTED))})


def reads_alike(before: Spec, after: Spec) -> bool:
    """Whether they are of one type, and no value that `after` adds is one that `before` reads as another."""
    if isinstance(before, CategorySpec) and isinstance(after, CategorySpec):
        return set(with_new_values(before, after.values).values).issuperset(after.values)
    return before.type == after.type
