"""A start among an estimator's parameters, which name labels by the values of `y`."""

import copy
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evorules.errors import InputError
from evorules.methods.method import Params
from evorules.rules.faults import describe
from evorules.rules.rule_set import RuleSet
from evorules.starting.origin import Origin, carried_over
from evorules.starting.plan import Ground, Start, plan_start
from evorules.starting.request import CARRIED, GivenRules, Locked
from evorules.tables.examples import Examples
from evorules.tables.values.columns import CategorySpec, Spec
from evorules.tables.values.readers import category_reader

Estimator = TypeVar("Estimator", bound=Any)


class _Asked(BaseModel):
    start_from: GivenRules | None
    locked: Locked | None


def origin_in(estimator: Any) -> Origin | None:
    start = estimator.start_from
    if isinstance(start, str) or hasattr(start, "fit"):
        raise InputError("Give a rule set, such as a fitted `rule_set_`, or a list of rules.", field="start_from")
    if isinstance(start, Mapping):
        start = RuleSet.from_dict(start)
    return Origin(rule_set=start) if isinstance(start, RuleSet) else None


def completed(estimator: Estimator, label_of: Mapping[Any, str], specs: Mapping[str, Spec]) -> Estimator:
    """A copy whose parameters that are None have the label of interest, costs, points and policy of its start."""
    if (origin := origin_in(estimator)) is None:
        return estimator
    given = {name: value for name, value in estimator.get_params(deep=False).items() if value is not None}
    named = {name: given[name] for name in CARRIED if name in given}
    fields = carried_over(named | {"params": given}, origin, specs)
    if "positive" in fields:
        at = category_reader(CategorySpec(name="y", values=tuple(label_of.values())))(fields["positive"])
        fields["positive"] = list(label_of)[at] if at >= 0 else None
    whole: Estimator = copy.copy(estimator).set_params(**fields.pop("params") | fields)
    return whole


def start_in(estimator: Any, examples: Examples, params: Params) -> Start | None:
    origin = origin_in(estimator)
    try:
        asked = _Asked(start_from=None if origin else estimator.start_from, locked=estimator.locked)
    except ValidationError as error:
        raise InputError(describe(error)) from None
    specs = {name: column.spec for name, column in examples.by_name.items()}
    ground = Ground(examples.target, examples.labels, specs, () if examples.features == "auto" else examples.features)
    return plan_start(origin or asked.start_from, asked.locked, ground, estimator.method, params)
