"""/health"""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from evorules_migrations.schema import LATEST_REVISION, current_revision
from evorules_service.http.guard import GuardedRoute
from evorules_service.http.openapi import example
from evorules_service.http.problems import problem
from evorules_service.keys.access import needs
from evorules_service.resources import Uses
from evorules_store.database import Database
from evorules_store.errors import UNAVAILABLE, DiskFullError
from evorules_store.queries import workers

router = APIRouter(prefix="/health", tags=["health"], route_class=GuardedRoute)

_NOT_READY = {
    "down": "The database does not answer.",
    "wrong_schema": "The database's schema is not this version's. Run `evorules migrate`.",
}


class Live(BaseModel):
    status: Literal["live"] = "live"


class Ready(BaseModel):
    status: Literal["ready"] = "ready"
    database: Literal["up"] = "up"
    disk: Literal["ok", "full", "unchecked"] = Field(
        "ok", description="While it is full, nothing new is stored. `unchecked` means that its room cannot be told."
    )
    broker: Literal["up", "down"]
    workers: int = Field(description="Those with a recent heartbeat.")


@router.get("/live", responses=example(Live().model_dump()), dependencies=[needs("public")])
async def live() -> Live:
    """The process answers. Nothing outside it is checked."""
    return Live()


@router.get(
    "/ready",
    response_model=Ready,
    responses=example(Ready(broker="up", workers=1).model_dump()),
    dependencies=[needs("public")],
)
def ready(resources: Uses) -> Ready | Response:
    """The database answers, at the right schema. Jobs are accepted without a broker or a worker, and wait.

    A full disk leaves the service ready, as predictions and deletions still work.
    """
    database, live_workers, has_room = _look_at(resources.database)
    broker: Literal["up", "down"] = "up" if resources.broker.answers() else "down"
    if database == "up":
        is_checked = resources.database.disk.is_checked
        return Ready(
            disk="full" if not has_room else "ok" if is_checked else "unchecked", broker=broker, workers=live_workers
        )
    return problem(503, _NOT_READY[database], database=database, broker=broker)


def _look_at(database: Database) -> tuple[str, int, bool]:
    try:
        if current_revision(database) != LATEST_REVISION:
            return "wrong_schema", 0, True
        with database.read() as session:
            return "up", workers.count_live(session), database.disk.has_room(session.connection(), 0)
    except DiskFullError:
        return "up", 0, False
    except UNAVAILABLE:
        return "down", 0, True
