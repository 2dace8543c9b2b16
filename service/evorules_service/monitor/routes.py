"""/v1/models/{ref}/monitor"""

from typing import Annotated

from fastapi import APIRouter, Query

from evorules_service.http.guard import GuardedRoute
from evorules_service.http.openapi import example
from evorules_service.keys.access import needs
from evorules_service.models.routes import Ref
from evorules_service.monitor import actions, examples
from evorules_service.monitor.schemas import Monitor, Window
from evorules_service.resources import Uses

router = APIRouter(tags=["models"], route_class=GuardedRoute, dependencies=[needs("train")])


@router.get("/v1/models/{ref}/monitor", responses=example(examples.MONITOR))
def monitor_model(ref: Ref, window: Annotated[Window, Query()], resources: Uses) -> Monitor:
    """How the predict calls differ from the model's reference, and how its logged decisions came out."""
    return actions.monitor(resources, ref, window)
