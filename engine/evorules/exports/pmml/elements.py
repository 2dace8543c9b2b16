"""Builders for PMML's elements and expressions."""

import re
from collections.abc import Mapping
from html import unescape
from typing import Literal
from xml.etree.ElementTree import Element, indent, tostring

from evorules.rules.phrases import number_text

DataType = Literal["boolean", "double", "string", "dateTime"]

_BEYOND_CDATA = re.compile(r"(\r)|(?<=\]\])(?=>)")
_CONSTANT = re.compile(r"(<Constant [^>]*>)([^<\r]+)")


def xml_text(root: Element) -> str:
    indent(root)
    # Of a constant that its parser hands over in parts, as at `&` or at the end of a buffer, PMML4S keeps only the
    # last. A CDATA section comes in one part.
    text = _CONSTANT.sub(lambda found: f"{found[1]}<![CDATA[{unescape(found[2])}]]>", tostring(root, "unicode"))
    # A parser would turn a bare carriage return into a line feed.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + text.replace("\r", "&#13;") + "\n"


def element(tag: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    made = Element(tag, attributes)
    made.extend(children)
    made.text = text
    return made


def typed(data_type: DataType) -> dict[str, str]:
    optype = {"double": "continuous", "dateTime": "ordinal"}.get(data_type, "categorical")
    return {"optype": optype, "dataType": data_type}


def derived(name: str, data_type: DataType, expression: Element, shown: str | None = None) -> Element:
    field = element("DerivedField", expression)
    field.attrib = {"name": name, **({} if shown is None else {"displayName": shown}), **typed(data_type)}
    return field


def ref(name: str) -> Element:
    return element("FieldRef", field=name)


def constant(value: str | float) -> Element:
    if isinstance(value, bool):
        return element("Constant", text=str(value).lower(), dataType="boolean")
    if not isinstance(value, str):
        return element("Constant", text=number_text(value), dataType="double")
    pieces = filter(None, _BEYOND_CDATA.split(value))
    return combined("concat", [element("Constant", text=piece, dataType="string") for piece in pieces])


def apply(function: str, *arguments: Element) -> Element:
    return element("Apply", *arguments, function=function)


def unless_missing(value: Element, expression: Element) -> Element:
    """Evaluators stop where a function other than + - * / meets a missing value."""
    return apply("if", apply("isNotMissing", value), expression)


def look_up(field: str, table: Mapping[str, str], other: str | None = None) -> Element:
    """Returns an element that maps a field by a table. Text that is not in it gives `other`, or a missing value."""
    rows = [element("row", element("from", text=text), element("to", text=value)) for text, value in table.items()]
    source = element("FieldColumnPair", field=field, column="from")
    found = element("MapValues", source, element("InlineTable", *rows), outputColumn="to", dataType="string")
    found.attrib |= {} if other is None else {"defaultValue": other}
    return found


def combined(function: str, arguments: list[Element]) -> Element:
    """Applies a function such as `and` or `sum`. A single argument is returned as it is, as evaluators refuse that."""
    return arguments[0] if len(arguments) == 1 else apply(function, *arguments)
