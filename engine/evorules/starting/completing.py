"""A request with all that carries over from the model that it starts from."""

from typing import TypeVar

from evorules.decisions.treatment import outline
from evorules.errors import InputError
from evorules.starting.origin import Origin, carried_over
from evorules.starting.request import CARRIED
from evorules.tables.profile.schema import Profile
from evorules.training.plan import Plan, plan_training
from evorules.training.request import TrainingRequest

Request = TypeVar("Request", bound=TrainingRequest)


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
        return whole, plan_training(whole, profile, max_labels, origin)
    except InputError as error:
        field, _, part = (error.field or "").partition(".")
        before, after = (
            own.params.get(part) if field == "params" else dict(own).get(field) for own in (request, whole)
        )
        if before == after:
            raise
        fact = f"{error.fact} This carries over from the start, unless the request names another."
        raise type(error)(fact, *error.remedies, field=error.field) from None
