"""Jobs: the list, a job as it runs, and what it gave."""

from contextlib import suppress
from typing import Any, Literal

from fastapi import Request, Response
from pydantic import TypeAdapter

from evorules.assessment.result import Assessment
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules_service.jobs import actions
from evorules_service.jobs.routes import get_result
from evorules_service.jobs.schemas import AnyJobRequest
from evorules_service.keys.access import Calling
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, naming, plots
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import go_to, page, page_router
from evorules_store import files
from evorules_store.errors import ConflictError
from evorules_store.queries import datasets, events, jobs, models, workers
from evorules_store.tables import LIVE, Job, Model, Status

router = page_router()

_SUFFIXES = {"score": "-scores.csv", "evaluate": "-figures.json"}
_REQUEST: TypeAdapter[AnyJobRequest] = TypeAdapter(AnyJobRequest)


@router.get("/jobs")
def list_page(request: Request, resources: Uses, cursor: str | None = None, status: Status | None = None) -> Response:
    with resources.database.read() as session:
        listing = jobs.newest(session, lookups.PAGE_ROWS, cursor, status)
        names = datasets.names(session, (job.dataset_id for job in listing.items))
    return page(request, "jobs.html", listing=listing, names=names, chosen=status)


@router.get("/jobs/{id}")
def job_page(id: str, request: Request, resources: Uses, part: Literal["progress"] | None = None) -> Response:
    """With `part`, only what the script replaces while the job runs."""
    with resources.database.read() as session:
        job = jobs.get(session, id)
        steps = [event.data for event in events.after(session, id, 0) if event.data["attempt"] == job.attempt]
        context: dict[str, Any] = {
            "job": job,
            "live": job.status in LIVE,
            "step": steps[-1] if steps else None,
            "curve": plots.fitness(steps, job.request.get("method", "")),
            "unattended": job.status == "queued" and not workers.count_live(session),
        }
        if part:
            return page(request, "parts/progress.html", **context)
        context["dataset"] = datasets.names(session, [job.dataset_id]).get(job.dataset_id)
        context["model"] = model = models.get(session, job.model_id) if job.model_id else None
    if job.kind == "evaluate" and job.result_id:
        return page(
            request,
            "assessment.html",
            form=Form(request.query_params.multi_items()),
            **context,
            **_assessment(resources, job, model),
        )
    return page(request, "job.html", **context)


@router.get("/jobs/{id}/download")
def download(id: str, resources: Uses) -> Response:
    """The API's own answer, named after the dataset. Here an ended sign-in or a refusal comes as a page."""
    response = get_result(id, resources)
    with resources.database.read() as session:
        job = jobs.get(session, id)
        name = datasets.get(session, job.dataset_id or "").name
    response.headers["Content-Disposition"] = naming.attachment(name, _SUFFIXES[job.kind])
    return response


@router.post("/jobs/{id}/cancel")
def cancel(id: str, resources: Uses) -> Response:
    with suppress(ConflictError):  # it has just ended, as its page will show
        actions.cancel(resources.database, id)
    return go_to(f"/jobs/{id}")


@router.post("/jobs/{id}/again")
def run_again(id: str, form: Posted, resources: Uses, caller: Calling) -> Response:
    with resources.database.read() as session:
        earlier = jobs.get(session, id)
    return acting.start_job(resources, _REQUEST.validate_python(earlier.request), form, caller)


@router.post("/jobs/{id}/delete")
def delete(id: str, resources: Uses) -> Response:
    return acting.delete(lambda: actions.remove(resources.database, id), "/jobs")


def _assessment(resources: Resources, job: Job, model: Model | None) -> dict[str, Any]:
    """The rules are those of an unsaved edit or of a stored model, or None once that is deleted."""
    result = files.read(resources.database, actions.result(resources.database, job.id))
    given = job.request.get("rule_set") or (model.rule_set if model else None)
    rule_set = RuleSet.from_dict(given) if given else None
    trained_on = None
    if source := job.model_id or job.against_id:
        trained_on = lookups.subject(resources.database, source).dataset
    with resources.database.read() as session:
        measured_on = datasets.get(session, job.dataset_id or "")
        against = models.get(session, job.against_id) if job.against_id else None
    rival = models.to_rule_set(against) if against else None
    is_edit = bool(job.request.get("rule_set"))
    return {
        "result": Assessment.model_validate_json(b"".join(result)),
        "rule_set": rule_set,
        "rival": rival,
        "other": against,
        "saved": acting.copies(resources, tidy(rule_set)[0], job.against_id) if rule_set and is_edit else [],
        "on_training_rows": trained_on is not None and trained_on.sha256 == measured_on.sha256,
    }
