"""PMML that declares a column and reads its cells as the API does."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from evorules.exports.names import Names
from evorules.exports.pmml.elements import apply, constant, derived, element, ref, typed
from evorules.exports.spellings import sentinels, spellings
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import number_text
from evorules.tables.values.columns import CategorySpec, NumberSpec

# trimBlanks leaves a no-break space where it is.
_SPACES = r"[\p{Z}\t-\r\x1C-\x1F\x85]*"
_TRIMMED = rf"(?s)\A{_SPACES}(.*?){_SPACES}\z"


@dataclass(frozen=True)
class Category:
    """`fields` end with the one called `name`. It is never missing: it holds the text `missing` in its place."""

    name: str
    missing: str
    fields: list[Element]


def data_field(spec: NumberSpec | CategorySpec) -> Element:
    """A category lists no values here, since that would make every other value invalid."""
    field = element("DataField", name=spec.name)
    field.attrib |= typed("double" if isinstance(spec, NumberSpec) else "string")
    if isinstance(spec, NumberSpec):
        largest = repr(sys.float_info.max)
        field.append(element("Interval", closure="closedClosed", leftMargin=f"-{largest}", rightMargin=largest))
        markers = dict.fromkeys(("", "NaN", *spec.missing_markers, *map(number_text, sentinels(spec))))
        field.extend([element("Value", value=marker, property="missing") for marker in markers])
    return field


def read_category(rule_set: RuleSet, spec: CategorySpec, names: Names) -> Category:
    table = spellings(rule_set, spec, str.lower)
    tokens = Names(spec.values)
    missing, other = tokens.fresh("(missing)"), tokens.fresh("(other)")
    exact = {text: missing if value is None else value for text, value in table.exact.items()}
    folded = {text: missing if value is None else value for text, value in table.folded.items()}
    del exact[""]  # told by its length, since an empty cell in a table may count as absent

    trimmed = apply("replace", ref(spec.name), constant(_TRIMMED), constant("$1"))
    if table.padded:
        trimmed = apply("if", apply("isIn", ref(spec.name), *map(constant, table.padded)), ref(spec.name), trimmed)
    text = names.fresh(f"{spec.name} (trimmed)")
    fields = [derived(text, "string", trimmed)]

    value = constant(other)
    if folded:
        lower = names.fresh(f"{spec.name} (lower case)")
        fields.append(derived(lower, "string", apply("lowercase", ref(text))))
        value = _look_up(lower, folded, other)
    if exact:
        value = apply("if", apply("isIn", ref(text), *map(constant, exact)), _look_up(text, exact, other), value)
    value = apply("if", apply("lessThan", apply("stringLength", ref(text)), constant(1)), constant(missing), value)
    value = apply("if", apply("isMissing", ref(spec.name)), constant(missing), value)
    name = names.fresh(f"{spec.name} (as read)")
    return Category(name, missing, [*fields, derived(name, "string", value)])


def _look_up(field: str, table: Mapping[str, str], other: str) -> Element:
    rows = [element("row", element("from", text=text), element("to", text=value)) for text, value in table.items()]
    source = element("FieldColumnPair", field=field, column="from")
    return element(
        "MapValues", source, element("InlineTable", *rows), outputColumn="to", dataType="string", defaultValue=other
    )
