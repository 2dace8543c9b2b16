"""Words the faults of a rule set's JSON for the person who edited it."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

_SHOWN = 10

# pydantic speaks of tuples, dictionaries and tags, where the writer of JSON sees lists, objects and fields.
_WORDING = {
    "missing": "is required",
    "extra_forbidden": "is not a known field: mend its spelling, or remove it",
    "tuple_type": "must be a list",
    "dict_type": "must be an object",
    "model_type": "must be an object",
    "model_attributes_type": "must be an object",
    "string_type": "must be a string, in quotes",
    "float_type": "must be a number, without quotes",
    "int_type": "must be a whole number, without quotes",
    "less_than": "must be below {lt:g}",
    "finite_number": "must be a finite number",
    "bool_type": "must be true or false",
    "literal_error": "must be {expected}",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
    "too_long": "must have at most {max_length:,} items",
    "string_too_long": "must have at most {max_length:,} characters",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "union_tag_not_found": "needs the field {discriminator}",
    "union_tag_invalid": "{discriminator} must be one of {expected_tags}",
    "value_error": "{error}",
}


def describe(error: ValidationError) -> str:
    """The first few faults, each after its place, such as `rules[0].conditions[1].value`."""
    # A list whose only item is faulty is also reported as empty, which it is not.
    faults = [fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])]
    more = [f"and {len(faults) - _SHOWN:,} more"] if len(faults) > _SHOWN else []
    return "; ".join([*map(_sentence, faults[:_SHOWN]), *more])


def _sentence(fault: Mapping[str, Any]) -> str:
    wording = _WORDING.get(fault["type"])
    message: str = wording.format(**fault.get("ctx", {})) if wording else fault["msg"]
    if not fault["loc"] and fault["type"] == "value_error":
        return message
    return f"{_place(fault['loc'])}: {message}"


def _place(steps: Sequence[int | str]) -> str:
    place = ""
    for at, step in enumerate(steps):
        # After a column's or a condition's position, pydantic puts its `type` or `op`, which is no field.
        is_tag = at >= 2 and isinstance(steps[at - 1], int) and steps[at - 2] in ("columns", "conditions")
        if not is_tag:
            place += f"[{step}]" if isinstance(step, int) else f".{step[:100]}"
    return place.removeprefix(".") or "the rule set"
