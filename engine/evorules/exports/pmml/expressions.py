"""The pieces from which tests, features and reasons are put together, as PMML."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from xml.etree.ElementTree import Element

from evorules.exports.pmml.elements import DataType, apply, combined, constant, ref, unless_missing
from evorules.rules.checks import Check, ValueTest
from evorules.scoring.formulas import SCALES, SIZES
from evorules.scoring.lowering import Tests

Deriver = Callable[[str, DataType, Element], str]
"""Adds a derived field, and gives its name."""

NO_TOKEN = "-"
"""Evaluators take an empty constant for a missing one, so this stands for the empty text until all are joined."""
_FUNCTIONS = {
    **{">": "greaterThan", ">=": "greaterOrEqual", "<": "lessThan", "<=": "lessOrEqual", "=": "equal"},
    **{"in": "isIn", "not in": "isNotIn"},
    **{"sum": "sum", "product": "product", "greatest": "max", "all": "and", "join": "concat"},
}


class Expressions:
    """`fields` has that of each column and feature, and `missing` the text that stands for a missing category."""

    def __init__(self, fields: Mapping[str, str], missing: Mapping[str, str], derive: Deriver) -> None:
        self._fields, self._missing, self._derive = fields, missing, derive

    def number(self, value: int) -> Element:
        return constant(value)

    def holds(self, tests: Tests) -> Element:
        return combined("and", [self._test(test) for test in chain(*tests.values())])

    def is_missing(self, column: str) -> Element:
        field = ref(self._fields[column])
        return (
            self.compare(field, "=", constant(self._missing[column]))
            if column in self._missing
            else apply("isMissing", field)
        )

    def compare(self, one: Element, sign: str, other: Element) -> Element:
        return apply(_FUNCTIONS[sign], one, other)

    def combine(self, operation: str, values: Sequence[Element]) -> Element:
        return combined(_FUNCTIONS[operation], list(values))

    def when(self, condition: Element, then: Element, otherwise: Element) -> Element:
        return apply("if", condition, then, otherwise)

    def text(self, token: str) -> Element:
        return constant(token or NO_TOKEN)

    def named(self, stage: str, name: str, number: Element) -> Element:
        return ref(self._derive(name, "double", number))

    def _test(self, test: ValueTest) -> Element:
        """Returns the test as an expression that is true or false, and never missing."""
        name = self._fields[test.column]
        options = [combined("and", [_passes(name, check) for check in option]) for option in test.options]
        return apply("if", self.is_missing(test.column), constant(test.passes_missing), combined("or", options))


class Doubles:
    """The arithmetic of the feature called `name`."""

    def __init__(self, name: str, derive: Deriver) -> None:
        self._name, self._derive = name, derive

    def number(self, value: float) -> Element:
        return constant(value)

    def apply(self, sign: str, one: Element, other: Element) -> Element:
        return apply(sign, one, other)

    def floor(self, value: Element) -> Element:
        # Evaluators make an integer of 32 bits from a floor, which holds the hours of 200,000 years.
        return unless_missing(value, apply("*", apply("floor", value), constant(1)))

    def size(self, value: Element) -> Element:
        return unless_missing(value, apply("abs", value))

    def filled(self, value: Element, fill: Element) -> Element:
        return apply("if", apply("isMissing", value), fill, value)

    def when(self, value: Element, test: str, then: Element) -> Element:
        return unless_missing(value, apply("if", apply(_FUNCTIONS[test], value, constant(0)), then))

    def scale(self, size: Element) -> Element:
        chosen = constant(SCALES[-1])
        for limit, own in reversed(list(zip(SIZES, SCALES, strict=False))):
            chosen = apply("if", apply("lessThan", size, constant(limit)), constant(own), chosen)
        return unless_missing(size, chosen)

    def kept(self, step: str, value: Element) -> Element:
        return ref(self._derive(f"{self._name} ({step})", "double", value))


def _passes(name: str, check: Check) -> Element:
    """Returns an expression for whether a value that is not missing passes the check."""
    if check.op not in _FUNCTIONS:
        return constant(check.op == "present")
    return apply(_FUNCTIONS[check.op], ref(name), *map(constant, check.values or [check.threshold]))
