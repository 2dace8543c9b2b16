"""Evolves a few readable if-then rules from a table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evorules.decisions.deriving import Derivation, derive
    from evorules.estimator.classifier import RuleClassifier
    from evorules.exports.formats import export
    from evorules.rules.language.reading import read_rules
    from evorules.rules.rule_set import RuleSet
    from evorules.tables.reading import read_dataset
    from evorules.training.request import TrainingRequest
    from evorules.training.run import train

__all__ = [
    "Derivation",
    "RuleClassifier",
    "RuleSet",
    "TrainingRequest",
    "derive",
    "export",
    "read_dataset",
    "read_rules",
    "train",
]

_HOMES = {
    "Derivation": "decisions.deriving",
    "RuleClassifier": "estimator.classifier",
    "RuleSet": "rules.rule_set",
    "TrainingRequest": "training.request",
    "derive": "decisions.deriving",
    "export": "exports.formats",
    "read_dataset": "tables.reading",
    "read_rules": "rules.language.reading",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    # scikit-learn and numba take seconds to import, and the service and the command line do without them.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
