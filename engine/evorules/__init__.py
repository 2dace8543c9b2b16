"""Evolves a few readable if-then rules from a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evorules.estimator import RuleClassifier
    from evorules.rules.rule_set import RuleSet

__all__ = ["RuleClassifier", "RuleSet"]

_HOMES = {"RuleClassifier": "evorules.estimator", "RuleSet": "evorules.rules.rule_set"}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and the service and the command line do without it.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
