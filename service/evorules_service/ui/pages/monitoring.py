"""The calls to a model or an alias: how many, what they were answered, and what has moved."""

from datetime import UTC, datetime, timedelta

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules_service.keys.access import Calling
from evorules_service.monitor import actions
from evorules_service.monitor.schemas import Window
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, tables, timelines
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_service.ui.sending import takes_table
from evorules_worker.kinds import EvaluateJob

router = page_router()

_SPANS = {"1": "Last day", "7": "Last week", "30": "Last 30 days", "365": "Last year"}


@router.get("/models/{ref}/monitor")
def monitor_page(ref: str, request: Request, resources: Uses) -> Response:
    return _draw(request, resources, ref, Form())


@router.post("/models/{ref}/reference")
@takes_table
async def give_reference(ref: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    try:
        async with tables.chosen(resources, form) as dataset_id:
            fields = {"kind": "evaluate", "model": ref, "dataset_id": dataset_id, "keep_reference": True}
            return await run_in_threadpool(acting.start_job, resources, validated(EvaluateJob, fields), form, caller)
    except REFUSALS as error:
        return await run_in_threadpool(_draw, request, resources, ref, form, error)


def _draw(request: Request, resources: Resources, ref: str, form: Form, error: Exception | None = None) -> Response:
    days = asked if (asked := request.query_params.get("days", "")) in _SPANS else "7"
    window = Window(since=datetime.now(UTC) - timedelta(int(days)), period="hour" if int(days) <= 7 else "day")
    found = actions.monitor(resources, ref, window, all_outcomes=True)
    model = lookups.subject(resources.database, found.model_id)
    with resources.database.read() as session:
        others = [*found.earlier_models, *found.earlier_outcomes]
        others += [found.challenger.model_id] if found.challenger else []
        context = {"models": lookups.models_by_id(session, others), "datasets": lookups.dataset_choices(session, model)}
    plots = {"volume": timelines.volume(found), "flagged": timelines.flagged(found)}
    shown = {"model": model, "form": form, "ref": ref, "found": found, "days": days, "spans": _SPANS}
    return page(request, "monitor.html", error, 200, **shown, **context, **plots)
