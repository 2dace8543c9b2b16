"""The methods by name. Each is a folder with `params.py`, which is light, and `learner.py` with its METHOD."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from evorules.errors import InputError
from evorules.methods.method import Method, Params

METHODS = {
    "weighted": "WeightedParams",
    "entropy": "EntropyParams",
    "covering": "CoveringParams",
}
DEFAULT_METHOD = "weighted"


def params_type(name: str) -> type[Params]:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose one of: {', '.join(METHODS)}.", field="method")
    found: type[Params] = getattr(import_module(f"evorules.methods.{name}.params"), METHODS[name])
    return found


def parse_params(name: str, params: Mapping[str, Any]) -> Params:
    """Checks a method's parameters without loading its kernels."""
    model = params_type(name)
    try:
        return model.model_validate(params)
    except ValidationError as error:
        (field, first), *more = [(".".join(map(str, ["params", *e["loc"]])), e["msg"]) for e in error.errors()]
        fact = "; ".join([first, *map(": ".join, more)]) + "."
        if any(fault["type"] == "extra_forbidden" for fault in error.errors()):
            fact += f" The method {name!r} takes: {', '.join(model.model_fields)}."
        raise InputError(fact, field=field) from None


def load_method(name: str) -> Method[Any]:
    method: Method[Any] = import_module(f"evorules.methods.{name}.learner").METHOD
    return method
