"""The document: derived fields for the rules and the scores, and a RuleSetModel that picks the label.

A RegressionModel would leave ties to the evaluator, and could not keep costs out of the probabilities.
"""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from evorules.errors import InputError
from evorules.exports.pmml.elements import element, typed, xml_text
from evorules.exports.pmml.fields import Choice, Fields
from evorules.exports.pmml.reading import data_field
from evorules.names import Names
from evorules.rules.rule_set import RuleSet
from evorules.rules.text import rule_text
from evorules.scoring.lowering import lower
from evorules.scoring.outputs import Output, choose_outputs, output_columns
from evorules.scoring.reasons import lower_reasons

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def pmml_document(rule_set: RuleSet, asked: Sequence[Output] | None) -> str:
    program = lower(rule_set)
    outputs = choose_outputs(program, asked)
    _check(rule_set, output_columns(outputs))
    names = Names([*output_columns(outputs), *(spec.name for spec in program.inputs)])
    target_name = names.fresh(rule_set.target or "target")
    reasons = lower_reasons(rule_set, program) if "reasons" in outputs else None
    fields = Fields(program, names, [rule_text(rule, rule_set) for rule in rule_set.rules], reasons)
    shown = [field for output in outputs for field in fields.output(output)]
    if asked is None and program.calibrated:
        shown += fields.probabilities()

    target = element("DataField", *(element("Value", value=label) for label in program.labels), name=target_name)
    target.attrib |= typed("string")
    refusing = {"missingValueTreatment": "returnInvalid"}
    inputs = [
        element("MiningField", text=None, name=spec.name, **(refusing if spec.name in program.required else {}))
        for spec in program.inputs
    ]
    choices = [_choice(choice, program.labels) for choice in fields.choices]
    otherwise = element("SimpleRule", element("True"), score=program.labels[program.fallback or 0])
    rules = [*choices, otherwise]
    if fields.answered:  # blank text and features are missing only once they are read, and then no rule may fire
        rules = [element("CompoundRule", _is_true(fields.answered), *rules)]
    model = element(
        "RuleSetModel",
        element("MiningSchema", *inputs, element("MiningField", name=target_name, usageType="target")),
        element("Output", *shown),
        element("LocalTransformations", *fields.derived),
        element("RuleSet", element("RuleSelectionMethod", criterion="firstHit"), *rules),
        functionName="classification",
    )
    notes = [element("Annotation", text=line) for line in str(rule_set).splitlines()]
    header = element("Header", element("Application", name="evorules"), *notes)
    dictionary = element("DataDictionary", *map(data_field, program.inputs), target)
    return xml_text(element("PMML", header, dictionary, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"))


def _check(rule_set: RuleSet, answers: list[str]) -> None:
    for text in filter(_NOT_XML.search, rule_set.texts()):
        raise InputError(f"XML cannot hold the control character in {text[:100]!r}. Remove it, or export as python.")
    for name in (spec.name for spec in rule_set.used_columns if spec.name in answers):
        raise InputError(
            f"The rules use a column named {name!r}, which is the name of one of the model's outputs."
            " Rename that column in the rule set, leave that output out, or export as python."
        )


def _choice(choice: Choice, labels: Sequence[str]) -> Element:
    named = {} if choice.id is None else {"id": choice.id}
    return element("SimpleRule", _is_true(choice.field), text=None, score=labels[choice.value], **named)


def _is_true(field: str) -> Element:
    return element("SimplePredicate", field=field, operator="equal", value="true")
