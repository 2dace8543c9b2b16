"""Puts the service together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from evorules_service.datasets import routes as datasets
from evorules_service.health import routes as health
from evorules_service.http.bodies import BodyLimit
from evorules_service.http.guard import Guard
from evorules_service.http.openapi import complete_openapi
from evorules_service.http.problems import answer_with_problems
from evorules_service.jobs import routes as jobs
from evorules_service.models import routes as models
from evorules_service.predictions import routes as predictions
from evorules_service.resources import Resources
from evorules_store.settings import Settings

# Routes are tried in this order, so the one whose speed matters comes first.
ROUTERS = [
    predictions.router,
    datasets.router,
    jobs.router,
    models.router,
    health.router,
]


def create_app(settings: Settings | None = None) -> FastAPI:
    resources = Resources(settings or Settings())
    app = FastAPIOffline(
        title="evorules",
        summary="Upload a table, evolve a few if-then rules that vote, and send records to them.",
        version=version("evorules"),
        openapi_tags=[{"name": name} for name in ("datasets", "jobs", "models", "predictions")],
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call on swagger.io
        lifespan=lambda _: resources.running(),
    )
    app.state.resources = resources
    for router in ROUTERS:
        app.include_router(router)
    answer_with_problems(app)
    complete_openapi(app)
    # The last one added sees a request first.
    app.add_middleware(BodyLimit, settings=resources.settings)
    app.add_middleware(Guard, settings=resources.settings)
    return app
