"""The document: a derived field for each rule and each score, and a RuleSetModel that picks the label.

A RegressionModel would leave ties to the evaluator, and could not keep costs out of the probabilities.
"""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from evorules.errors import InputError
from evorules.exports.names import Names
from evorules.exports.pmml.elements import DataType, apply, combined, constant, derived, element, ref, typed, xml_text
from evorules.exports.pmml.reading import Category, data_field, read_category
from evorules.rules.conditions import Comparison, Condition, Interval, Membership, Presence
from evorules.rules.rule_set import RuleSet, thousandths
from evorules.rules.text import rule_text
from evorules.tables.values.columns import CategorySpec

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
        self._rule_set, self._columns = rule_set, rule_set.used_columns
        self._names = Names(["prediction", *(spec.name for spec in self._columns)])
        self._target = self._names.fresh(rule_set.target or "target")
        self._fields: list[Element] = []
        self._outputs = [element("OutputField", name="prediction", feature="predictedValue")]
        self._outputs[0].attrib |= typed("string")

    def root(self) -> Element:
        rule_set = self._rule_set
        matches = self._matches()
        if rule_set.policy == "first_match":
            choices = [_choice(rule.label, matches[rule.id], id=rule.id) for rule in rule_set.rules]
        else:
            choices = self._vote(matches)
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
        otherwise = element("SimpleRule", element("True"), score=self._rule_set.fallback)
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

    def _matches(self) -> dict[str, str]:
        """For each rule's id, the field that is true where it matches."""
        specs = [spec for spec in self._columns if isinstance(spec, CategorySpec)]
        categories = {spec.name: read_category(spec, spec.values, self._names) for spec in specs}
        self._fields += [field for category in categories.values() for field in category.fields]
        matches = {}
        for rule in self._rule_set.rules:
            test = combined("and", [_test(condition, categories) for condition in rule.conditions])
            matches[rule.id] = self._derive(f"rule {rule.id}", "boolean", test, rule_text(rule))
        return matches

    def _vote(self, matches: Mapping[str, str]) -> list[Element]:
        """A choice for each label, in order, so that the first hit is the first label of a tie."""
        rule_set = self._rule_set
        terms = {label: [constant(base)] for label, base in zip(rule_set.labels, rule_set.base_points(), strict=True)}
        for rule in rule_set.rules:
            points = 1 if rule.weight is None else thousandths(rule.weight)
            terms[rule.label].append(apply("if", ref(matches[rule.id]), constant(points), constant(0)))
        unit = "thousandths" if rule_set.policy == "weighted" else "votes"
        scores = [self._derive(f"{unit}({label})", "double", combined("sum", own)) for label, own in terms.items()]
        best = self._derive(f"most {unit}", "double", combined("max", [ref(score) for score in scores]))
        choices = []
        if rule_set.policy == "weighted":
            self._add_probabilities(scores, best)
        else:
            unmatched = self._derive("no rule matches", "boolean", apply("equal", ref(best), constant(0)))
            choices.append(_choice(rule_set.fallback, unmatched))
        if any(rule_set.cost_points()):
            scores = [
                self._derive(f"with cost({label})", "double", apply("+", ref(score), constant(cost)))
                for label, score, cost in zip(rule_set.labels, scores, rule_set.cost_points(), strict=True)
            ]
            best = self._derive("most with cost", "double", combined("max", [ref(score) for score in scores]))
        for label, score in zip(rule_set.labels, scores, strict=True):
            leads = self._derive(f"leads({label})", "boolean", apply("equal", ref(score), ref(best)))
            choices.append(_choice(label, leads))
        return choices

    def _add_probabilities(self, scores: list[str], best: str) -> None:
        odds = {}
        for label, score in zip(self._rule_set.labels, scores, strict=True):
            behind = apply("/", apply("-", ref(score), ref(best)), constant(1000))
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


def _test(condition: Condition, categories: Mapping[str, Category]) -> Element:
    """True or false, and never missing."""
    name = condition.column
    if isinstance(condition, Membership):
        lists_missing = condition.or_missing == (condition.op == "in")
        values = [*condition.value, *[categories[name].missing] * lists_missing]
        return apply("isIn" if condition.op == "in" else "isNotIn", ref(categories[name].name), *map(constant, values))
    if isinstance(condition, Presence):
        if name in categories:
            function = "equal" if condition.op == "missing" else "notEqual"
            return apply(function, ref(categories[name].name), constant(categories[name].missing))
        return apply("isMissing" if condition.op == "missing" else "isNotMissing", ref(name))
    if isinstance(condition, Comparison):
        test = _interval(name, (condition.value, None) if condition.op == ">" else (None, condition.value))
    else:
        test = combined("or", [_interval(name, interval) for interval in condition.value])
    return apply("if", apply("isMissing", ref(name)), constant(condition.or_missing), test)


def _interval(name: str, interval: Interval) -> Element:
    ends = zip(("greaterThan", "lessOrEqual"), interval, strict=True)
    return combined("and", [apply(function, ref(name), constant(end)) for function, end in ends if end is not None])
