"""A decision among an estimator's parameters, which name labels by the values of `y`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from evorules.decisions.applying import check_side
from evorules.decisions.request import Decision
from evorules.decisions.treatment import Treatment, check_training
from evorules.errors import InputError
from evorules.methods.method import Params
from evorules.rules.faults import describe
from evorules.rules.rule_set import RuleSet
from evorules.starting.origin import Origin, with_features_of, with_values_of
from evorules.tables.examples import Examples

OPTIONS = ("positive", *Decision.model_fields)


def positive_in(estimator: Any, label_of: Mapping[Any, str]) -> str | None:
    if estimator.positive is not None and estimator.positive not in label_of:
        raise InputError(f"There is no label {estimator.positive!r}. The labels are {[*label_of]}.", field="positive")
    return label_of.get(estimator.positive)


def treatment_of(
    estimator: Any, label_of: Mapping[Any, str], examples: Examples, params: Params, origin: Origin | None
) -> Treatment:
    """Raises InputError for all that can be refused before the fit."""

    def as_text(label: Any) -> str:
        return label_of.get(label, str(label))

    given = {name: value for name in Decision.model_fields if (value := getattr(estimator, name)) is not None}
    if isinstance(cutoff := given.get("cutoff"), Mapping) and isinstance(cutoff.get("costs"), Mapping):
        given["cutoff"] = {**cutoff, "costs": {as_text(label): cost for label, cost in cutoff["costs"].items()}}
    if isinstance(overrides := given.get("overrides"), list | tuple):
        given["overrides"] = [
            {**each, "label": as_text(each.get("label"))} if isinstance(each, Mapping) else each for each in overrides
        ]
    try:
        decision = Decision.model_validate(given)
    except ValidationError as error:
        raise InputError(describe(error)) from None
    columns = {name: with_values_of(origin, column) for name, column in examples.by_name.items()}
    features = with_features_of(origin, () if examples.features == "auto" else examples.features)
    specs = {name: column.spec for name, column in columns.items()}
    if examples.positive is None:
        check_side(decision, examples.label_weights)
    labels = examples.by_frequency().labels if decision.bands else examples.labels
    needed = check_training(
        decision, examples.target, labels, params, specs, features, held_out=False, positive=examples.positive
    )
    return Treatment(decision, examples.positive, {name: columns[name] for name in needed}, features)


def decided(rule_set: RuleSet, treatment: Treatment, examples: Examples) -> RuleSet:
    """The rows are scored only for a cut-off."""
    rule_set = treatment.apply(rule_set)
    if treatment.decision.cutoff is None:
        return rule_set
    return replace(treatment, positive=rule_set.label_of_interest).settle(rule_set, examples)[0]
