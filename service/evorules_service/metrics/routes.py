"""/metrics"""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector

from evorules_service.http.guard import GuardedRoute
from evorules_service.http.openapi import example
from evorules_service.keys.access import needs
from evorules_service.metrics.jobs import JobMetrics
from evorules_service.resources import Uses

router = APIRouter(tags=["health"], route_class=GuardedRoute, dependencies=[needs("predict")])

_EXAMPLE = "# TYPE evorules_queue_depth gauge\nevorules_queue_depth 2.0\n"


@router.get("/metrics", response_class=PlainTextResponse, responses=example(_EXAMPLE, media_type="text/plain"))
def metrics(request: Request, resources: Uses) -> Response:
    """For Prometheus: requests, latency, the queue, job outcomes, live workers, and each alias's drift."""
    collectors: list[Collector] = [resources.requests.registry, JobMetrics(resources.database)]
    text = b"".join(map(generate_latest, collectors)) + request.app.state.alias_metrics.text()
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
