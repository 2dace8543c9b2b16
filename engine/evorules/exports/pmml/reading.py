"""PMML that declares a column and reads its cells as the API does."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from evorules.exports.pmml.elements import (
    DataType,
    apply,
    constant,
    derived,
    element,
    look_up,
    ref,
    typed,
    unless_missing,
)
from evorules.exports.spellings import ISO_TAIL, sentinels, spellings
from evorules.names import Names
from evorules.rules.phrases import number_text
from evorules.tables.values.columns import CategorySpec, DateSpec, NumberSpec, Spec
from evorules.tables.values.scalars import (
    BOUND,
    COUNTED_SECONDS,
    LEAST_SIZE,
    MARK,
    NEXT_FLOAT,
    NO_DATE,
    NO_NUMBER,
    NO_TIME,
    SMALL_COUNT,
    UNITS,
    UTC,
    moment,
    zone_mark,
)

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
    field.attrib |= typed("double" if isinstance(spec, NumberSpec) and not spec.bounds else "string")
    if isinstance(spec, NumberSpec) and not spec.bounds:
        largest = repr(sys.float_info.max)
        field.append(element("Interval", closure="closedClosed", leftMargin=f"-{largest}", rightMargin=largest))
        markers = dict.fromkeys(("", "NaN", *spec.missing_markers, *map(number_text, sentinels(spec))))
        field.extend([element("Value", value=marker, property="missing") for marker in markers])
    return field


class _Steps:
    """The derived fields through which one column is read. `text` is trimmed, and missing where it says so."""

    def __init__(self, spec: NumberSpec | DateSpec, names: Names) -> None:
        self._column, self._names, self.fields = spec.name, names, list[Element]()
        words = {*(NO_DATE if isinstance(spec, DateSpec) else NO_NUMBER), *map(str.lower, spec.missing_markers)} - {""}
        trimmed = self.add("trimmed", "string", _replace(ref(spec.name), _TRIMMED, "$1"))
        is_word = apply("isIn", apply("lowercase", trimmed), *map(constant, sorted(words)))
        is_empty = apply("lessThan", apply("stringLength", trimmed), constant(1))
        present = apply("if", apply("not", apply("or", is_word, is_empty)), trimmed)
        self.text = self.add("text", "string", unless_missing(ref(spec.name), present))

    def add(self, step: str, data_type: DataType, expression: Element) -> Element:
        name = self._names.fresh(f"{self._column} ({step})")
        self.fields.append(derived(name, data_type, expression))
        return ref(name)

    def ending_in(self, value: Element) -> Derived:
        return Derived(self.add("as read", "double", value).attrib["field"], self.fields)


def read_bounded(spec: NumberSpec, names: Names) -> Derived:
    """A number from text that may start with a bound. The evaluator refuses what is no plain number after that."""
    steps = _Steps(spec, names)
    number = steps.add(
        "number", "double", unless_missing(steps.text, _replace(steps.text, rf"\A(?:{BOUND})?(.)", "$1"))
    )
    side = _by_pattern(steps.text, {r"\A<[^=]": constant(-1), r"\A>[^=]": constant(1)}, constant(0))
    hair = apply("*", apply("max", apply("abs", number), constant(LEAST_SIZE)), constant(NEXT_FLOAT))
    value = apply("+", number, apply("*", side, hair))
    if gaps := sentinels(spec):
        value = apply("if", apply("isNotIn", number, *map(constant, gaps)), value)
    return steps.ending_in(unless_missing(number, value))


def read_date(spec: DateSpec, names: Names) -> Derived:
    """A moment, from ISO text or a count in the spec's unit. The evaluator refuses what is neither."""
    steps, own = _Steps(spec, names), zone_mark(spec.zone)
    text, counted = steps.text, None
    if spec.unit:
        counted, text = _counted(spec.unit, steps)
    iso = _replace(text, r"\A(.{10})\z", "$1T00:00")
    iso = _replace(iso, rf"\A(.{{10}})[ T](\d\d:\d\d(?::\d\d)?){ISO_TAIL}\z", "$1T$2")
    written = steps.add("as written", "dateTime", unless_missing(text, _replace(iso, r"\A(.{16})\z", "$1:00")))
    # dateSecondsSinceYear gives an integer of 32 bits, which ends in 2038.
    days = apply("dateDaysSinceYear", written, element("Constant", text="1970", dataType="integer"))
    seconds = apply("+", apply("*", days, constant(86_400)), apply("dateSecondsSinceMidnight", written))
    padded = _replace(_replace(text, r"Z\z", "+00"), r"\A.{16}[^-+]*([-+])(\d\d):?(\d*)\z", "$1$2:$1$30")
    is_zoned = apply("matches", text, constant(r"\A.{16}.*[-+Z]"))
    hours, tenths = (
        steps.add(step, "double", unless_missing(written, apply("if", is_zoned, _replace(padded, "(.*):(.*)", part))))
        for step, part in (("zone's hours", "$1"), ("zone's tenths of minutes", "$2"))
    )
    mark = apply("sum", constant(UTC), apply("*", hours, constant(60)), apply("/", tenths, constant(10)))
    moved = apply("+", apply("*", apply("-", constant(own), mark), constant(60)), constant(own * MARK))
    plain = _by_pattern(text, {r"\A.{10}\z": constant(NO_TIME * MARK)}, constant(own * MARK))
    beyond = apply("if", is_zoned, moved if own else apply("*", mark, constant(MARK)), plain)
    value = unless_missing(written, apply("+", seconds, beyond))
    if counted is not None:
        start = moment(0, 0 if spec.unit == "excel" else UTC, own)
        value = apply("if", apply("isNotMissing", counted), apply("+", counted, constant(start)), value)
    return steps.ending_in(value)


def _counted(unit: str, steps: _Steps) -> tuple[Element, Element]:
    """Returns the whole seconds of a count in the unit, and the text of a cell that is no such count."""
    (times, per, start), text = UNITS[unit], steps.text
    is_number = apply("matches", text, constant(r"\A-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?\z"))
    number = steps.add("count", "double", unless_missing(text, apply("if", is_number, text)))
    scaled = apply("+", apply("/", apply("*", number, constant(times)), constant(per)), constant(start))
    seconds, (first, last) = steps.add("seconds", "double", scaled), map(constant, COUNTED_SECONDS)
    tests = [apply("greaterThan", seconds, first), apply("lessThan", seconds, last)]
    if not start:
        is_small = apply("greaterOrEqual", seconds, constant(0)), apply("lessThan", seconds, constant(SMALL_COUNT))
        tests.append(apply("not", apply("and", *is_small)))
    # An evaluator's floor has 32 bits, so the days and the rest each get their own.
    days = apply("*", apply("floor", apply("/", seconds, constant(86_400))), constant(86_400))
    whole = apply("+", days, apply("floor", apply("-", seconds, days)))
    counted = steps.add("whole seconds", "double", unless_missing(seconds, apply("if", apply("and", *tests), whole)))
    return counted, steps.add("no count", "string", apply("if", apply("isMissing", counted), text))


def _by_pattern(text: Element, values: dict[str, Element], otherwise: Element) -> Element:
    for pattern, value in values.items():
        otherwise = apply("if", apply("matches", text, constant(pattern)), value, otherwise)
    return otherwise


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
