"""The document: a derived field for each rule and each score, and a RuleSetModel that picks the label.

A RegressionModel would leave ties to the evaluator, and could not keep costs out of the probabilities.
"""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from evorules.errors import InputError
from evorules.exports.pmml.elements import DataType, apply, combined, constant, derived, element, ref, typed, xml_text
from evorules.exports.pmml.reading import Category, data_field, read_category
from evorules.names import Names
from evorules.rules.checks import Check, ValueTest
from evorules.rules.rule_set import RuleSet
from evorules.scoring.lowering import lower
from evorules.tables.values.columns import CategorySpec

_FUNCTIONS = {">": "greaterThan", "<=": "lessOrEqual", "in": "isIn", "not in": "isNotIn"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def pmml_document(rule_set: RuleSet) -> str:
    _check(rule_set)
    return xml_text(_Document(rule_set).root())


def _check(rule_set: RuleSet) -> None:
    for text in filter(_NOT_XML.search, rule_set.texts()):
        raise InputError(f"XML cannot hold the control character in {text[:100]!r}. Remove it, or export as python.")
    if any(spec.name == "prediction" for spec in rule_set.used_columns):
        raise InputError(
            "The rules use a column named 'prediction', which is the name of the model's answer."
            " Rename that column in the rule set, or export as python."
        )


class _Document:
    def __init__(self, rule_set: RuleSet) -> None:
        self._rule_set, self._program = rule_set, lower(rule_set)
        self._columns, self._labels = self._program.inputs, self._program.labels
        self._names = Names(["prediction", *(spec.name for spec in self._columns)])
        self._target = self._names.fresh(rule_set.target or "target")
        self._fields: list[Element] = []
        self._outputs = [element("OutputField", name="prediction", feature="predictedValue")]
        self._outputs[0].attrib |= typed("string")

    def root(self) -> Element:
        rule_set = self._rule_set
        held = self._held()
        if self._program.exclusive:
            choices = [
                _choice(self._labels[term.label], field, id=self._program.rule_ids[term.rule])
                for term, field in zip(self._program.terms, held, strict=True)
            ]
        else:
            choices = self._vote(held)
        target = element("DataField", *(element("Value", value=label) for label in rule_set.labels), name=self._target)
        target.attrib |= typed("string")
        notes = [element("Annotation", text=line) for line in str(rule_set).splitlines()]
        return element(
            "PMML",
            element("Header", element("Application", name="evorules"), *notes),
            element("DataDictionary", *map(data_field, self._columns), target),
            self._model(choices),
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )

    def _model(self, choices: list[Element]) -> Element:
        inputs = [element("MiningField", name=spec.name) for spec in self._columns]
        otherwise = element("SimpleRule", element("True"), score=self._labels[self._program.fallback or 0])
        return element(
            "RuleSetModel",
            element("MiningSchema", *inputs, element("MiningField", name=self._target, usageType="target")),
            element("Output", *self._outputs),
            element("LocalTransformations", *self._fields),
            element("RuleSet", element("RuleSelectionMethod", criterion="firstHit"), *choices, otherwise),
            functionName="classification",
        )

    def _derive(self, wish: str, data_type: DataType, expression: Element, shown: str | None = None) -> str:
        name = self._names.fresh(wish)
        self._fields.append(derived(name, data_type, expression, shown))
        return name

    def _held(self) -> list[str]:
        """For each term, the field that is true where it holds."""
        program, specs = self._program, [spec for spec in self._columns if isinstance(spec, CategorySpec)]
        categories = {spec.name: read_category(spec, program.named(spec.name), self._names) for spec in specs}
        self._fields += [field for category in categories.values() for field in category.fields]
        held, lines = [], self._rule_set.with_coverage({}).listing().rules
        for term in program.terms:
            test = combined("and", [_test(test, categories) for test in term.tests])
            held.append(self._derive(f"rule {program.rule_ids[term.rule]}", "boolean", test, str(lines[term.rule])))
        return held

    def _vote(self, held: list[str]) -> list[Element]:
        """A choice for each label, in order, so that the first hit is the first label of a tie."""
        program, unit = self._program, self._program.unit
        parts = {total.label: [constant(total.base)] for total in program.totals}
        for term, field in zip(program.terms, held, strict=True):
            parts[self._labels[term.label]].append(apply("if", ref(field), constant(term.points), constant(0)))
        scores = [self._derive(f"{unit}({label})", "double", combined("sum", own)) for label, own in parts.items()]
        best = self._derive(f"most {unit}", "double", combined("max", [ref(score) for score in scores]))
        choices = []
        if program.calibrated:
            self._add_probabilities(scores, best)
        if program.fallback is not None:
            unmatched = self._derive("no rule matches", "boolean", apply("equal", ref(best), constant(0)))
            choices.append(_choice(self._labels[program.fallback], unmatched))
        if any(total.cost for total in program.totals):
            scores = [
                self._derive(f"with cost({total.label})", "double", apply("+", ref(score), constant(total.cost)))
                for total, score in zip(program.totals, scores, strict=True)
            ]
            best = self._derive("most with cost", "double", combined("max", [ref(score) for score in scores]))
        for label, score in zip(self._labels, scores, strict=True):
            leads = self._derive(f"leads({label})", "boolean", apply("equal", ref(score), ref(best)))
            choices.append(_choice(label, leads))
        return choices

    def _add_probabilities(self, scores: list[str], best: str) -> None:
        odds = {}
        for label, score in zip(self._labels, scores, strict=True):
            behind = apply("/", apply("-", ref(score), ref(best)), constant(self._program.per_score))
            odds[label] = self._derive(f"odds({label})", "double", apply("exp", behind))
        total = self._derive("sum of odds", "double", combined("sum", [ref(name) for name in odds.values()]))
        for label, own in odds.items():
            name = self._names.fresh(f"probability({label})")
            output = element("OutputField", apply("/", ref(own), ref(total)), name=name, feature="transformedValue")
            output.attrib |= typed("double")
            self._outputs.append(output)


def _choice(label: str, field: str, **attributes: str) -> Element:
    is_true = element("SimplePredicate", field=field, operator="equal", value="true")
    return element("SimpleRule", is_true, text=None, score=label, **attributes)


def _test(test: ValueTest, categories: Mapping[str, Category]) -> Element:
    """True or false, and never missing."""
    if category := categories.get(test.column):
        name, missing = category.name, apply("equal", ref(category.name), constant(category.missing))
    else:
        name, missing = test.column, apply("isMissing", ref(test.column))
    options = [combined("and", [_passes(name, check) for check in option]) for option in test.options]
    return apply("if", missing, constant(test.passes_missing), combined("or", options))


def _passes(name: str, check: Check) -> Element:
    """For a value that is not missing."""
    if check.op not in _FUNCTIONS:
        return constant(check.op == "present")
    return apply(_FUNCTIONS[check.op], ref(name), *map(constant, check.values or [check.threshold]))
