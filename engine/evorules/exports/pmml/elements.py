"""Builders for PMML's elements and expressions."""

from typing import Literal
from xml.etree.ElementTree import Element

from evorules.rules.text import number_text

DataType = Literal["boolean", "double", "string"]


def element(tag: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    made = Element(tag, attributes)
    made.extend(children)
    made.text = text
    return made


def typed(data_type: DataType) -> dict[str, str]:
    return {"optype": "continuous" if data_type == "double" else "categorical", "dataType": data_type}


def derived(name: str, data_type: DataType, expression: Element, shown: str | None = None) -> Element:
    field = element("DerivedField", expression)
    field.attrib = {"name": name, **({} if shown is None else {"displayName": shown}), **typed(data_type)}
    return field


def ref(name: str) -> Element:
    return element("FieldRef", field=name)


def constant(value: str | float) -> Element:
    if isinstance(value, str):
        return element("Constant", text=value, dataType="string")
    return element("Constant", text=number_text(value), dataType="double")


def apply(function: str, *arguments: Element) -> Element:
    return element("Apply", *arguments, function=function)


def combined(function: str, arguments: list[Element]) -> Element:
    """For `and`, `or`, `sum` and `max`, which evaluators refuse with a single argument."""
    return arguments[0] if len(arguments) == 1 else apply(function, *arguments)
