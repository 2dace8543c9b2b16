"""A request with all that carries over from the model that it starts from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from evorules.decisions.treatment import outline
from evorules.errors import InputError
from evorules.remedies import Remedy
from evorules.starting.origin import Origin, carried_over
from evorules.starting.request import CARRIED
from evorules.tables.profile.schema import Profile
from evorules.training.plan import Plan, plan_training
from evorules.training.request import TrainingRequest
from evorules.warnings import DataWarning

Request = TypeVar("Request", bound=TrainingRequest)
_PARTS = {"exclude": "left out", "protected": "protected", "weight": "the weight", "group": "the group"}


def completed(request: Request, origin: Origin | None, profile: Profile) -> Request:
    if origin is None:
        return request
    named = request.model_dump(include=request.model_fields_set)
    defaults = {name: value for name, value in request if name in CARRIED}
    return request.model_validate(defaults | named | carried_over(named, origin, outline(profile)))


def planned(request: Request, origin: Origin | None, profile: Profile, max_labels: int) -> tuple[Request, Plan]:
    """The completed request and its plan. A fault in a field that was not named says where that came from."""
    whole = completed(request, origin, profile)
    try:
        plan = plan_training(whole, profile, max_labels, origin)
    except InputError as error:
        field, _, part = (error.field or "").partition(".")
        before, after = (
            own.params.get(part) if field == "params" else dict(own).get(field) for own in (request, whole)
        )
        if before == after:
            raise
        fact = f"{error.fact} This carries over from the start, unless the request names another."
        raise type(error)(fact, *error.remedies, field=error.field) from None
    return whole, replace(plan, warnings=[*plan.warnings, *_lacking(request, origin, profile)])


def _lacking(request: TrainingRequest, origin: Origin | None, profile: Profile) -> Iterator[DataWarning]:
    """Of the options that cannot carry over. A column may only have been renamed, and then be used unnoticed."""
    columns = {column.name for column in profile.columns}
    if origin and origin.cutoff_is_inside_a_band and not {"cutoff", "bands"} & request.model_fields_set:
        fact = "The start's cut-off is inside its first or last band. The new one is where the last band starts."
        yield DataWarning.of("not_carried_over", fact, Remedy("For another", "cutoff"))
    for field, part in _PARTS.items():
        named = origin.request.get(field) if origin and field not in request.model_fields_set else None
        for name in [named] if isinstance(named, str) else named or ():
            if name not in columns:
                fact = f"{name!r} was {part} in the start's training, and this table has no such column."
                yield DataWarning.of("not_carried_over", fact, Remedy("If it has a new name", field))
