"""An estimator's parameters as a training request. They name labels by the values of `y`, and a request by text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from evorules.errors import InputError
from evorules.estimator.frame_table import FrameTable
from evorules.faults import refusal
from evorules.rules.rule_set import RuleSet
from evorules.training.request import TrainingRequest
from evorules.training.spec import Parent


def request_for(
    table: FrameTable, options: Mapping[str, Any], params: Mapping[str, Any]
) -> tuple[TrainingRequest, Parent | None]:
    """Returns the request, and the model that it starts from. An option that is no field of it is the method's."""
    named = {name: _as_text(name, value, table) for name, value in {**options, **params}.items() if value is not None}
    parent = _parent(named.get("start_from"))
    if parent:
        del named["start_from"]
    fields = {name: named.pop(name) for name in options if name in named and name in TrainingRequest.model_fields}
    fields |= {"target": table.target, "weight": table.weight, "evaluation": {"kind": "none"}, "params": named}
    try:
        return TrainingRequest.model_validate(fields), parent
    except ValidationError as error:
        raise refusal(error) from None


def _parent(start: Any) -> Parent | None:
    if hasattr(start, "fit") or (isinstance(start, str) and len(start.split()) < 2):
        raise InputError("Give a rule set, such as a fitted `rule_set_`, or some rules.", field="start_from")
    start = RuleSet.from_dict(start) if isinstance(start, Mapping) else start
    return Parent.imported(start) if isinstance(start, RuleSet) else None


def _as_text(name: str, value: Any, table: FrameTable) -> Any:
    """Returns an option with its labels and columns as text, and with Python's own numbers."""
    match name, value:
        case "positive", _:
            return table.label(value)
        case "costs", Mapping():
            return {table.label(label): _plain(cost) for label, cost in value.items()}
        case "cutoff", Mapping():
            return {key: _as_text(key, own, table) for key, own in value.items()}
        case "monotone", Mapping():
            name_at = dict(enumerate(table.names))
            return {name_at.get(column, column): table.label(label) for column, label in value.items()}
        case "overrides", list() | tuple():
            return [
                {**each, "label": table.label(each.get("label"))} if isinstance(each, Mapping) else each
                for each in value
            ]
    return _plain(value)


def _plain(value: Any) -> Any:
    """Grids of parameters are often made with NumPy."""
    return value.item() if isinstance(value, np.generic) else value
