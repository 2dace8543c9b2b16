"""A lowered rule set as PMML's derived fields and outputs."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from evorules.exports.pmml.elements import DataType, apply, combined, constant, derived, element, look_up, ref, typed
from evorules.exports.pmml.expressions import NO_TOKEN, Doubles, Expressions
from evorules.exports.pmml.reading import read_bounded, read_category, read_date
from evorules.exports.reasons import Slots
from evorules.names import Names
from evorules.scoring.factors import MOST_FACTORS
from evorules.scoring.formulas import work_out_formula
from evorules.scoring.lowering import Program
from evorules.scoring.outputs import REASON_COLUMNS, Output
from evorules.scoring.reasons import Reasons
from evorules.tables.values.columns import CategorySpec, DateSpec


class Choice(NamedTuple):
    """Of a list of these, the first whose field is true gives its value: a position."""

    field: str
    value: int
    id: str | None = None


class Fields:
    """`derived` grows as outputs are asked for. `choices` pick the label.

    Where an override can refuse a record, `answered` is the field that is true of the others.
    """

    def __init__(self, program: Program, names: Names, rule_texts: Sequence[str], reasons: Reasons | None) -> None:
        """`reasons` are needed if they are to be an output."""
        self._program, self._names, self._reasons = program, names, reasons
        self.derived: list[Element] = []
        self._values = {spec.name: spec.name for spec in program.inputs}
        self._missing: dict[str, str] = {}  # by category column, the text that stands for a missing value
        self._say = Expressions(self._values, self._missing, self._derive)
        self._read()
        present = [apply("not", self._say.is_missing(name)) for name in program.required]
        self.answered = self._derive("answered", "boolean", combined("and", present)) if present else None
        self._held = [
            self._derive(
                f"rule {program.rule_ids[term.rule]}", "boolean", self._say.holds(term.tests), rule_texts[term.rule]
            )
            for term in program.terms
        ]
        self._ruled = [
            self._derive(f"override {each.id}", "boolean", self._say.holds(each.tests)) for each in program.rulings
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
            return [self._output(output, "double", apply("/", own, ref(self._all_odds)))]
        if output == "score":
            return [self._output(output, "double", apply("/", ref(self._score), constant(program.per_point)))]
        if output == "band":
            named = constant(program.bands[0])
            for at, band in enumerate(program.bands[1:], 1):
                named = apply("if", _equals(self._band, at), constant(band), named)
            return [self._output(output, "string", named)]
        return self._reason_outputs()

    def probabilities(self) -> list[Element]:
        return [
            self._output(
                self._names.fresh(f"probability({label})"), "double", apply("/", ref(own), ref(self._all_odds))
            )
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
            elif isinstance(spec, DateSpec) or spec.bounds:
                read = read_date(spec, self._names) if isinstance(spec, DateSpec) else read_bounded(spec, self._names)
                self._values[spec.name] = read.name
                self.derived += read.fields
        for feature in self._program.features:
            value = work_out_formula(
                feature, [ref(self._values[name]) for name in feature.of], Doubles(feature.name, self._derive)
            )
            self._values[feature.name] = self._derive(feature.name, "double", value)

    def _output(self, name: str, data_type: DataType, expression: Element) -> Element:
        value = apply("if", ref(self.answered), expression) if self.answered else expression
        field = element("OutputField", value, name=name, feature="transformedValue")
        field.attrib |= typed(data_type)
        return field

    def _by_rules(self) -> list[Choice]:
        """Returns the choices that the rules make, of which the first to hold gives the label.

        Where totals decide, there is one for each label, in order, so that a tie goes to the first label.
        """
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
            is_reached = apply("greaterOrEqual", lead, constant(least))
            rungs.append(Choice(self._derive(f"reaches({program.bands[at]})", "boolean", is_reached), at))
        own = self._first("band's position", rungs[::-1], 0)
        if not program.rulings:
            return own
        reached: dict[bool, list[Element]] = {True: [ref(own)], False: [ref(own)]}
        for field, ruling in zip(self._ruled, program.rulings, strict=True):
            reached[ruling.raises].append(apply("if", ref(field), constant(ruling.band), ref(own)))
        ways = [Choice(field, int(ruling.raises)) for field, ruling in zip(self._ruled, program.rulings, strict=True)]
        raised = _equals(self._first("override's way", ways, 0), 1)
        moved = apply("if", raised, combined("max", reached[True]), combined("min", reached[False]))
        return self._derive("band's position after overrides", "double", moved)

    @cached_property
    def _first_match(self) -> str:
        return self._first("first match", [Choice(field, at) for at, field in enumerate(self._held)], len(self._held))

    def _first(self, wish: str, choices: Sequence[Choice], otherwise: int) -> str:
        """Derives a field with the value of the first choice that holds, or `otherwise`, and returns its name.

        Rank and value are packed into one number, of which the least is taken, since a thousand nested `if`s overflow
        an evaluator's stack.
        """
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

    def _reason_outputs(self) -> list[Element]:
        program, side = self._program, ref(self._label)
        assert self._reasons is not None
        if program.bands:
            explained = apply("if", _equals(self._band, 0), side, constant(program.positive or 0))
            side = ref(self._derive("explained label's position", "double", explained))
        first_match = ref(self._first_match) if program.exclusive else None
        slots = Slots(program, self._reasons, self._say, ref(self._label), side, first_match)
        joined = apply("concat", slots.tokens, constant("_" * slots.width * MOST_FACTORS))
        causes = self._derive("causes", "string", apply("replace", joined, constant(f"{NO_TOKEN}+(.)"), constant("$1")))
        outputs = []
        for at, name in enumerate(REASON_COLUMNS):
            bounds = (
                element("Constant", text=str(each), dataType="integer") for each in (slots.start(at), slots.width)
            )
            slot = self._derive(f"cause {at + 1}", "string", apply("substring", ref(causes), *bounds))
            outputs.append(self._output(name, "string", look_up(slot, slots.names or {"none": "none"})))
        return outputs


def _equals(field: str, value: str | int) -> Element:
    return apply("equal", ref(field), constant(value))
