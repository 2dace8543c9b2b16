"""A lowered rule set as PMML's derived fields and outputs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element

from evorules.exports.pmml.elements import DataType, apply, combined, constant, derived, element, look_up, ref, typed
from evorules.exports.pmml.reading import read_category, read_date
from evorules.exports.reasons import Slots
from evorules.names import Names
from evorules.rules.checks import Check, ValueTest
from evorules.scoring.features import Arithmetic, formula
from evorules.scoring.lowering import MOST_FACTORS, Cause, Program, Tests
from evorules.scoring.outputs import REASON_COLUMNS, Output
from evorules.tables.values.columns import CategorySpec, DateSpec

_FUNCTIONS = {">": "greaterThan", "<=": "lessOrEqual", "in": "isIn", "not in": "isNotIn"}
_ARITHMETIC: Arithmetic[Element] = Arithmetic(
    constant,
    apply,
    # Evaluators make an integer of 32 bits from a floor, which holds the hours of 200,000 years.
    lambda value: apply("*", apply("floor", value), constant(1)),
    lambda value: apply("if", apply("greaterThan", value, constant(0)), value),
)


class Choice(NamedTuple):
    """Of a list of these, the first whose field is true gives its value: a position."""

    field: str
    value: int
    id: str | None = None


class Fields:
    """`derived` grows as outputs are asked for. `choices` pick the label."""

    def __init__(self, program: Program, names: Names, rule_texts: Sequence[str]) -> None:
        self._program, self._names = program, names
        self.derived: list[Element] = []
        self._values = {spec.name: spec.name for spec in program.inputs}
        self._missing: dict[str, str] = {}  # by category column, the text that stands for a missing value
        self._read()
        self._held = [
            self._derive(
                f"rule {program.rule_ids[term.rule]}", "boolean", self._holds(term.tests), rule_texts[term.rule]
            )
            for term in program.terms
        ]
        self._ruled = [
            self._derive(f"override {each.id}", "boolean", self._holds(each.tests)) for each in program.rulings
        ]
        rulings = zip(self._ruled, program.rulings, strict=True)
        self.choices = [Choice(field, ruling.label, ruling.id) for field, ruling in rulings] + self._by_rules()

    def output(self, output: Output) -> list[Element]:
        program = self._program
        if output == "prediction":
            predicted = element("OutputField", name=output, feature="predictedValue")
            predicted.attrib |= typed("string")
            return [predicted]
        if output == "probability":
            own = self._pick(self._label, self._odds) if program.positive is None else ref(self._odds[program.positive])
            return [_output(output, "double", apply("/", own, ref(self._all_odds)))]
        if output == "score":
            return [_output(output, "double", apply("/", ref(self._score), constant(program.per_point)))]
        if output == "band":
            named = constant(program.bands[0])
            for at, band in enumerate(program.bands[1:], 1):
                named = apply("if", _equals(self._band, at), constant(band), named)
            return [_output(output, "string", named)]
        return self._reasons()

    def probabilities(self) -> list[Element]:
        return [
            _output(self._names.fresh(f"probability({label})"), "double", apply("/", ref(own), ref(self._all_odds)))
            for label, own in zip(self._program.labels, self._odds, strict=True)
        ]

    def _derive(self, wish: str, data_type: DataType, expression: Element, shown: str | None = None) -> str:
        name = self._names.fresh(wish)
        self.derived.append(derived(name, data_type, expression, shown))
        return name

    def _read(self) -> None:
        for spec in self._program.inputs:
            if isinstance(spec, CategorySpec):
                category = read_category(spec, self._program.named(spec.name), self._names)
                self._values[spec.name], self._missing[spec.name] = category.name, category.missing
                self.derived += category.fields
            elif isinstance(spec, DateSpec):
                date = read_date(spec, self._names)
                self._values[spec.name] = date.name
                self.derived += date.fields
        for feature in self._program.features:
            inputs = [ref(self._values[name]) for name in feature.of]
            present = combined("and", [apply("isNotMissing", each) for each in inputs])
            value = apply("if", present, formula(feature, inputs, _ARITHMETIC))
            self._values[feature.name] = self._derive(feature.name, "double", value)

    def _holds(self, tests: Tests) -> Element:
        return combined("and", [self._test(test) for test in chain(*tests.values())])

    def _test(self, test: ValueTest) -> Element:
        """True or false, and never missing."""
        name = self._values[test.column]
        missing = (
            _equals(name, self._missing[test.column]) if test.column in self._missing else apply("isMissing", ref(name))
        )
        options = [combined("and", [_passes(name, check) for check in option]) for option in test.options]
        return apply("if", missing, constant(test.passes_missing), combined("or", options))

    def _by_rules(self) -> list[Choice]:
        """Where totals decide, a choice for each label, in order, so that the first hit is the first label of a tie."""
        program = self._program
        if program.exclusive:
            terms = zip(self._held, program.terms, strict=True)
            return [Choice(field, term.label, program.rule_ids[term.rule]) for field, term in terms]
        with_costs = [
            apply("+", ref(field), constant(total.cost)) if total.cost else ref(field)
            for field, total in zip(self._totals, program.totals, strict=True)
        ]
        best, choices = self._derive(f"most {program.unit}", "double", combined("max", with_costs)), []
        if program.fallback is not None:
            choices.append(Choice(self._derive("no rule matches", "boolean", _equals(best, 0)), program.fallback))
        for at, (label, own) in enumerate(zip(program.labels, with_costs, strict=True)):
            choices.append(Choice(self._derive(f"leads({label})", "boolean", apply("equal", own, ref(best))), at))
        return choices

    @cached_property
    def _totals(self) -> list[str]:
        program = self._program
        parts = [[constant(total.base)] for total in program.totals]
        for term, field in zip(program.terms, self._held, strict=True):
            parts[term.label].append(apply("if", ref(field), constant(term.points), constant(0)))
        sums = zip(program.labels, parts, strict=True)
        return [self._derive(f"{program.unit}({label})", "double", combined("sum", own)) for label, own in sums]

    @cached_property
    def _odds(self) -> list[str]:
        program = self._program
        scores = [
            apply("+", apply("/", ref(field), constant(program.per_score)), constant(total.offset))
            for field, total in zip(self._totals, program.totals, strict=True)
        ]
        best = self._derive("highest score", "double", combined("max", scores))
        odds = zip(program.labels, (apply("exp", apply("-", score, ref(best))) for score in scores), strict=True)
        return [self._derive(f"odds({label})", "double", own) for label, own in odds]

    @cached_property
    def _all_odds(self) -> str:
        return self._derive("sum of odds", "double", combined("sum", [*map(ref, self._odds)]))

    @cached_property
    def _score(self) -> str:
        """In the totals' unit."""
        scale = self._program.scale
        assert scale is not None
        lead = apply("-", ref(self._totals[scale.positive]), ref(self._totals[1 - scale.positive]))
        return self._derive(self._program.unit, "double", apply("*", constant(scale.sign), lead))

    @cached_property
    def _label(self) -> str:
        return self._first("label's position", self.choices, self._program.fallback or 0)

    @cached_property
    def _band(self) -> str:
        program = self._program
        assert program.scale is not None
        lead, rungs = apply("*", constant(program.scale.sign), ref(self._score)), []
        for at, least in enumerate(program.band_leads, 1):
            reached = apply("greaterOrEqual", lead, constant(least))
            rungs.append(Choice(self._derive(f"reaches({program.bands[at]})", "boolean", reached), at))
        ruled = [Choice(field, ruling.band) for field, ruling in zip(self._ruled, program.rulings, strict=True)]
        return self._first("band's position", ruled + rungs[::-1], 0)

    @cached_property
    def _first_match(self) -> str:
        return self._first("first match", [Choice(field, at) for at, field in enumerate(self._held)], len(self._held))

    def _first(self, wish: str, choices: Sequence[Choice], otherwise: int) -> str:
        """By the least of rank and value in one number, since a thousand nested `if`s overflow an evaluator's stack."""
        size = 1 + max([otherwise, *(choice.value for choice in choices)])
        last = constant(len(choices) * size + otherwise)
        ranked = [
            apply("if", ref(each.field), constant(at * size + each.value), last) for at, each in enumerate(choices)
        ]
        least = ref(self._derive(f"{wish} (ranked)", "double", combined("min", [*ranked, last])))
        ranks = apply("*", constant(size), apply("floor", apply("/", least, constant(size))))
        return self._derive(wish, "double", apply("-", least, ranks))

    def _pick(self, position: str, fields: Sequence[str]) -> Element:
        return combined(
            "sum", [apply("if", _equals(position, at), ref(own), constant(0)) for at, own in enumerate(fields)]
        )

    def _reasons(self) -> list[Element]:
        program, slots = self._program, Slots(self._program)
        side = self._label
        if program.bands:
            explained = apply("if", _equals(self._band, 0), ref(side), constant(program.positive or 0))
            side = self._derive("explained label's position", "double", explained)
        ruling = self._first("override", [Choice(field, at) for at, field in enumerate(self._ruled)], len(self._ruled))
        applying = [(_equals(ruling, at), slots.token(each)) for at, each in enumerate(program.rulings)]
        applying += [
            (apply("and", _equals(side, each.side), *self._cause(each)), slots.token(each)) for each in program.causes
        ]
        # Evaluators take an empty constant for a missing one, so a dash stands for no token until all are joined.
        tokens = [apply("if", applies, constant(token), constant("-")) for applies, token in applying]
        joined = combined("concat", [*tokens, constant("_" * slots.width * MOST_FACTORS)])
        causes = self._derive("causes", "string", apply("replace", joined, constant("-+(.)"), constant("$1")))
        outputs = []
        for at, name in enumerate(REASON_COLUMNS):
            bounds = (
                element("Constant", text=str(each), dataType="integer") for each in (slots.start(at), slots.width)
            )
            slot = self._derive(f"cause {at + 1}", "string", apply("substring", ref(causes), *bounds))
            outputs.append(_output(name, "string", look_up(slot, slots.codes or {"none": "none"})))
        return outputs

    def _cause(self, cause: Cause) -> list[Element]:
        if self._program.exclusive:
            return [apply("greaterThan" if cause.missed else "equal", ref(self._first_match), constant(cause.term))]
        held = [] if cause.held is None else [ref(self._held[cause.held])]
        return held if cause.failed is None else [*held, apply("not", ref(self._held[cause.failed]))]


def _output(name: str, data_type: DataType, expression: Element) -> Element:
    field = element("OutputField", expression, name=name, feature="transformedValue")
    field.attrib |= typed(data_type)
    return field


def _equals(field: str, value: str | int) -> Element:
    return apply("equal", ref(field), constant(value))


def _passes(name: str, check: Check) -> Element:
    """For a value that is not missing."""
    if check.op not in _FUNCTIONS:
        return constant(check.op == "present")
    return apply(_FUNCTIONS[check.op], ref(name), *map(constant, check.values or [check.threshold]))
