"""PMML that declares a column and reads its cells as the API does."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from evorules.exports.pmml.elements import apply, constant, derived, element, look_up, ref, typed
from evorules.exports.spellings import ISO_TAIL, sentinels, spellings
from evorules.names import Names
from evorules.rules.phrases import number_text
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.scalars import NO_DATE

# trimBlanks leaves a no-break space where it is.
_SPACES = r"[\p{Z}\t-\r\x1C-\x1F\x85]*"
_TRIMMED = rf"(?s)\A{_SPACES}(.*?){_SPACES}\z"


@dataclass(frozen=True)
class Category:
    """`fields` end with the one called `name`. It is never missing: it holds the text `missing` in its place."""

    name: str
    missing: str
    fields: list[Element]


@dataclass(frozen=True)
class Derived:
    """`fields` end with the one called `name`."""

    name: str
    fields: list[Element]


def data_field(spec: Spec) -> Element:
    """A category lists no values here, since that would make every other value invalid."""
    field = element("DataField", name=spec.name)
    field.attrib |= typed("double" if isinstance(spec, NumberSpec) else "string")
    if isinstance(spec, NumberSpec):
        largest = repr(sys.float_info.max)
        field.append(element("Interval", closure="closedClosed", leftMargin=f"-{largest}", rightMargin=largest))
        markers = dict.fromkeys(("", "NaN", *spec.missing_markers, *map(number_text, sentinels(spec))))
        field.extend([element("Value", value=marker, property="missing") for marker in markers])
    return field


def read_date(spec: DateSpec, names: Names) -> Derived:
    """`DateColumn.seconds` from ISO text. Missing stays missing, and the evaluator refuses what is no such date."""
    text, written, name = (names.fresh(f"{spec.name} ({step})") for step in ("trimmed", "as written", "seconds"))
    words = sorted({*NO_DATE, *map(str.lower, spec.missing_markers)} - {""})
    is_word = apply("isIn", apply("lowercase", ref(text)), *map(constant, words))
    is_empty = apply("lessThan", apply("stringLength", ref(text)), constant(1))
    iso = _replace(ref(text), r"\A(.{10})\z", "$1T00:00")
    iso = _replace(iso, rf"\A(.{{10}})[ T](\d\d:\d\d(?::\d\d)?){ISO_TAIL}\z", "$1T$2")
    iso = _replace(iso, r"\A(.{16})\z", "$1:00")
    present = apply(
        "if", apply("isNotMissing", ref(spec.name)), apply("if", apply("not", apply("or", is_word, is_empty)), iso)
    )
    # dateSecondsSinceYear gives an integer of 32 bits, which ends in 2038.
    days = apply("dateDaysSinceYear", ref(written), element("Constant", text="1970", dataType="integer"))
    seconds = apply("+", apply("*", days, constant(86_400)), apply("dateSecondsSinceMidnight", ref(written)))
    fields = [
        derived(text, "string", _replace(ref(spec.name), _TRIMMED, "$1")),
        element("DerivedField", present, name=written, optype="ordinal", dataType="dateTime"),
        derived(name, "double", apply("if", apply("isNotMissing", ref(written)), seconds)),
    ]
    return Derived(name, fields)


def read_category(spec: CategorySpec, named: Collection[str], names: Names) -> Category:
    table = spellings(spec, named, str.lower)
    tokens = Names(spec.values)
    missing, other = tokens.fresh("(missing)"), tokens.fresh("(other)")
    exact = {text: missing if value is None else value for text, value in table.exact.items()}
    folded = {text: missing if value is None else value for text, value in table.folded.items()}
    del exact[""]  # told by its length, since an empty cell in a table may count as absent

    trimmed = _replace(ref(spec.name), _TRIMMED, "$1")
    if table.padded:
        trimmed = apply("if", apply("isIn", ref(spec.name), *map(constant, table.padded)), ref(spec.name), trimmed)
    text = names.fresh(f"{spec.name} (trimmed)")
    fields = [derived(text, "string", trimmed)]

    value = constant(other)
    if folded:
        lower = names.fresh(f"{spec.name} (lower case)")
        key = apply("lowercase", ref(text))
        if table.loose:
            key = _replace(_replace(key, r"(?s)(.?)[\u200B\uFEFF]+", "$1"), r"[ \xA0]+", " ")
        fields.append(derived(lower, "string", key))
        value = look_up(lower, folded, other)
    if exact:
        value = apply("if", apply("isIn", ref(text), *map(constant, exact)), look_up(text, exact, other), value)
    value = apply("if", apply("lessThan", apply("stringLength", ref(text)), constant(1)), constant(missing), value)
    value = apply("if", apply("isMissing", ref(spec.name)), constant(missing), value)
    name = names.fresh(f"{spec.name} (as read)")
    return Category(name, missing, [*fields, derived(name, "string", value)])


def _replace(text: Element, pattern: str, by: str) -> Element:
    return apply("replace", text, constant(pattern), constant(by))
