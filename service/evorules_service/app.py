"""Puts the service together."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from evorules_service.aliases import routes as aliases
from evorules_service.datasets import routes as datasets
from evorules_service.health import routes as health
from evorules_service.http import docs
from evorules_service.http.bodies import BodyLimit
from evorules_service.http.envelope import Envelope
from evorules_service.http.guard import Guard
from evorules_service.http.openapi import complete_openapi
from evorules_service.http.problems import answer_with_problems
from evorules_service.http.route_table import RouteTable
from evorules_service.jobs import routes as jobs
from evorules_service.keys.access import Need
from evorules_service.metrics import routes as metrics
from evorules_service.models import routes as models
from evorules_service.predictions import routes as predictions
from evorules_service.resources import Resources
from evorules_service.ui import routes as pages
from evorules_service.ui.rendering import refusal_page
from evorules_store.settings import Settings

# Each with the scope that its routes need, unless one has a `needs` of its own.
# Routes are tried in this order, so the one whose speed matters comes first.
ROUTERS: list[tuple[APIRouter, Need]] = [
    (predictions.router, "predict"),
    (datasets.router, "train"),
    (jobs.router, "train"),
    (models.router, "train"),
    (aliases.router, "admin"),
    (health.router, "admin"),
    (metrics.router, "predict"),
    (docs.router, "predict"),
    (pages.router, "train"),
]


def create_app(settings: Settings | None = None) -> FastAPI:
    resources = Resources(settings or Settings())
    app = FastAPI(
        title="evorules",
        summary="Upload a table, evolve a few if-then rules that vote, and send records to them.",
        version=version("evorules"),
        openapi_tags=[{"name": name} for name in ("datasets", "jobs", "models", "predictions", "aliases", "health")],
        openapi_url=None,  # `docs.router` serves it
        lifespan=lambda _: resources.running(),
    )
    app.state.resources = resources
    for router, _ in ROUTERS:
        app.include_router(router)
    table = app.state.route_table = RouteTable(app.routes, ROUTERS)
    answer_with_problems(app)
    complete_openapi(app, table)
    # The last one added sees a request first.
    app.add_middleware(BodyLimit, settings=resources.settings)
    app.add_middleware(Guard, ring=resources.keys, table=table, refusal_page=refusal_page)
    app.add_middleware(Envelope, table=table, metrics=resources.requests, refusal_page=refusal_page)
    return app
