"""Puts the service together."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from evorules_service.aliases import routes as aliases
from evorules_service.datasets import routes as datasets
from evorules_service.decision_log import routes as decision_log
from evorules_service.health import routes as health
from evorules_service.http import docs
from evorules_service.http.bodies import BodyLimit
from evorules_service.http.envelope import Envelope
from evorules_service.http.guard import Guard, GuardedRoute
from evorules_service.http.openapi import complete_openapi
from evorules_service.http.problems import answer_with_problems
from evorules_service.jobs import routes as jobs
from evorules_service.metrics import routes as metrics
from evorules_service.metrics.aliases import AliasMetrics
from evorules_service.models import routes as models
from evorules_service.monitor import routes as monitor
from evorules_service.predictions import routes as predictions
from evorules_service.resources import Resources
from evorules_service.ui import routes as pages
from evorules_service.ui.rendering import refusal_page
from evorules_store.settings import Settings

_RESOURCES = (datasets, jobs, models, monitor, aliases, decision_log, health, metrics, docs, pages)


def create_app(settings: Settings | None = None) -> FastAPI:
    resources = Resources(settings or Settings())
    app = FastAPI(
        title="evorules",
        summary="Upload a table, evolve a few if-then rules that vote, and send records to them.",
        version=version("evorules"),
        openapi_tags=[{"name": name} for name in ("datasets", "jobs", "models", "predictions", "aliases", "health")],
        openapi_url=None,  # `docs.router` serves it
        redirect_slashes=False,
        lifespan=lambda _: resources.running(),
    )
    app.state.resources, app.state.alias_metrics = resources, AliasMetrics(resources.database)
    app.router.route_class = GuardedRoute
    app.router.default = app.state.guard = Guard(resources.keys, refusal_page)
    # First, and not through `include_router`, which would wrap it again and match it in several steps.
    app.router.routes.extend(predictions.router.routes)
    for resource in _RESOURCES:
        app.include_router(resource.router)
    for route in iter_route_contexts(app.routes):
        if not isinstance(route.original_route, GuardedRoute):
            raise TypeError(f"{route.path} would be open to all. Give its router a GuardedRoute as `route_class`.")
    answer_with_problems(app)
    complete_openapi(app)
    # The last one added sees a request first.
    app.add_middleware(BodyLimit, settings=resources.settings)
    app.add_middleware(Envelope, metrics=resources.requests, refusal_page=refusal_page)
    return app
