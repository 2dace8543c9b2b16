"""Words pydantic's validation errors, for the API, the pages, the command line and the library alike."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from evorules.errors import InputError

Fault = Mapping[str, Any]
"""One entry of a ValidationError's `errors()`."""

_SHOWN = 10
# pydantic speaks of tuples, dictionaries and tags, where the writer of JSON sees lists, objects and fields.
_DEMANDS = {
    "missing": "is required",
    "extra_forbidden": "is not a known field: mend its spelling, or remove it",
    **dict.fromkeys(("tuple_type", "list_type"), "must be a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "must be an object"),
    "string_type": "must be a string, in quotes",
    "float_type": "must be a number, without quotes",
    "float_parsing": "must be a number, such as 0.5",
    "finite_number": "must be a finite number",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "must be true or false"),
    "literal_error": "must be {expected}",
    **dict.fromkeys(("too_short", "string_too_short"), "must not be empty"),
    "too_long": "must have at most {max_length} items",
    "string_too_long": "must have at most {max_length} characters",
    "string_pattern_mismatch": "has a form that is not allowed here, such as a line break in a name",
    "greater_than": "must be above {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be below {lt}",
    "less_than_equal": "must be at most {le}",
    "union_tag_not_found": "needs the field {discriminator}",
    "union_tag_invalid": "{discriminator} must be one of {expected_tags}",
}


def demand(fault: Fault) -> str:
    """Returns what one value must be, as in `must be at least 1`. It never repeats the value."""
    if wording := _DEMANDS.get(fault["type"]):
        return wording.format(**{name: _in_digits(own) for name, own in fault.get("ctx", {}).items()})
    return str(fault["msg"]).removeprefix("Value error, ").replace("Input should", "must").removesuffix(".")


def _in_digits(bound: object) -> object:
    """Returns a number without an exponent, and with commas between its thousands."""
    return f"{Decimal(repr(bound)).normalize():,f}" if type(bound) in (int, float) else bound


def describe(faults: ValidationError | Iterable[Fault], within: Sequence[str] = ()) -> str:
    """Returns the first few faults, each after its place, such as `rules[0].conditions[1].value`.

    `within` is the place of the object that was validated, if that is a part of something larger.
    """
    found = faults.errors(include_url=False) if isinstance(faults, ValidationError) else faults
    # A list whose only item is faulty is also reported as empty, which it is not.
    real = [fault for fault in found if not (fault["type"] == "too_short" and fault.get("input"))]
    said = (": ".join(filter(None, (_place([*within, *fault["loc"]]), demand(fault)))) for fault in real[:_SHOWN])
    return "; ".join([*said, *[f"and {len(real) - _SHOWN:,} more"] * (len(real) > _SHOWN)])


def refusal(error: ValidationError, within: Sequence[str] = (), hint: str = "") -> InputError:
    """Returns an InputError that names all the faults, and whose `field` is the place of the first."""
    field = _place([*within, *error.errors(include_url=False, include_input=False)[0]["loc"]])
    return InputError(describe(error, within).removeprefix(f"{field}: ") + hint, field=field or None)


def _place(steps: Sequence[int | str]) -> str:
    place = ""
    for at, step in enumerate(steps):
        # After a column's or a condition's position, pydantic puts its `type` or `op`, which is no field.
        is_tag = at >= 2 and isinstance(steps[at - 1], int) and steps[at - 2] in ("columns", "conditions")
        is_tag |= at >= 1 and steps[at - 1] == "features" and step in ("word", "list")  # likewise, which of its forms
        if not is_tag:
            place += f"[{step}]" if isinstance(step, int) else f".{step[:100]}"
    return place.removeprefix(".")
