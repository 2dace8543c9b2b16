"""How a request names the rules that training starts from."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, WrapValidator, field_validator

from evorules.rules.definition import Name, Rule
from evorules.rules.given import Given, last_number
from evorules.rules.language.lists import typed_lines
from evorules.tables.labels import label_text

MAX_GIVEN = 500


class GivenRule(Rule):
    """A rule to start from. Without an `id`, the first is `r1`, and so on. Its weight is fitted, whatever is given."""

    model_config = ConfigDict(from_attributes=True)

    id: Name | None = None  # type: ignore[assignment]

    @field_validator("label", mode="before", json_schema_input_type=str | float | bool)
    @classmethod
    def _as_text(cls, label: object) -> object:
        return label_text(label)


def _either(text: Any, items: Any) -> WrapValidator:
    """A union would put the name of its member into each fault's place, as in `start_from.list[0]`."""
    adapters = TypeAdapter(items), TypeAdapter(text)
    return WrapValidator(lambda given, _: adapters[isinstance(given, str)].validate_python(given))


def _with_lines_read(start: object) -> object:
    """A model's id or alias is one word, and a rule has several."""
    is_model = isinstance(start, str) and len(start.split(maxsplit=1)) < 2
    return start if is_model else typed_lines(start, "rule", MAX_GIVEN)


GivenRules = Annotated[list[GivenRule], Field(min_length=1, max_length=MAX_GIVEN)]
_Ids = Annotated[list[Name], Field(max_length=MAX_GIVEN)]
StartFrom = Annotated[
    Name | GivenRules,
    _either(Name, GivenRules),
    BeforeValidator(_with_lines_read, json_schema_input_type=str | list[GivenRule | str]),
]
Locked = Annotated[Literal["all"] | _Ids, _either(Literal["all"], _Ids)]


def numbered(rules: Sequence[GivenRule]) -> list[Rule]:
    """A rule without an id gets that of its place in the list, unless another rule has it."""
    taken = {rule.id for rule in rules if rule.id}
    spare = Given(last_number=max(last_number(taken), len(rules))).new_ids()
    ids = (rule.id or (next(spare) if f"r{at}" in taken else f"r{at}") for at, rule in enumerate(rules, 1))
    return [Rule(**{**dict(rule), "id": own}) for rule, own in zip(rules, ids, strict=True)]
