"""The methods by name, and what each can do. A method is a folder with a light `params.py` and a `learner.py`."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from pydantic import ValidationError

from evorules.errors import InputError
from evorules.faults import refusal
from evorules.methods.method import Method, Params
from evorules.rules.definition import Policy


@dataclass(frozen=True)
class Declaration:
    """What a method can do. Other code asks this, and never goes by a method's name or its parameters' names."""

    params: str
    """The name of its class of parameters."""
    policy: Policy
    """How its rules decide. Only `weighted` rules have steps, probabilities, costs and points."""
    finds_features: bool
    starts_from: Literal["any rules", "locked rules", "no rules"]

    @property
    def weighted(self) -> bool:
        return self.policy == "weighted"


METHODS = {
    "weighted": Declaration("WeightedParams", "weighted", finds_features=True, starts_from="any rules"),
    "entropy": Declaration("EntropyParams", "majority", finds_features=False, starts_from="no rules"),
    "covering": Declaration("CoveringParams", "first_match", finds_features=False, starts_from="locked rules"),
}
DEFAULT_METHOD = "weighted"


def declared(name: str) -> Declaration:
    """Raises InputError if there is no such method."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.", field="method")
    return METHODS[name]


def params_type(name: str) -> type[Params]:
    class_name = declared(name).params
    found: type[Params] = getattr(import_module(f"evorules.methods.{name}.params"), class_name)
    return found


def parse_params(name: str, params: Mapping[str, Any]) -> Params:
    """Checks a method's parameters without loading its kernels."""
    model = params_type(name)
    try:
        return model.model_validate(params)
    except ValidationError as error:
        is_unknown = any(fault["type"] == "extra_forbidden" for fault in error.errors())
        takes = f" The method {name!r} takes: {', '.join(model.model_fields)}."
        raise refusal(error, ["params"], "." + takes * is_unknown) from None


def load_method(name: str) -> Method[Any]:
    method: Method[Any] = import_module(f"evorules.methods.{name}.learner").METHOD
    return method
