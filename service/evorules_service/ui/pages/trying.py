"""One record, put to a model. It is posted, since an address ends up in logs and in a browser's history."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules.errors import InputError
from evorules.scoring.records import RecordError
from evorules_service.keys.access import caller_of
from evorules_service.resources import Uses
from evorules_service.ui import lookups, record_form
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import REFUSALS, page, page_router

router = page_router()


@router.get("/models/{ref}/try")
def empty_form(ref: str, request: Request, resources: Uses) -> Response:
    return _draw(request, lookups.subject(resources.database, ref), Form(), 0)


@router.post("/models/{ref}/try")
async def try_record(ref: str, request: Request, form: Posted, resources: Uses) -> Response:
    """The button `fill` takes the record from the next row of the dataset's preview."""
    model = await run_in_threadpool(lookups.subject, resources.database, ref)
    profile = model.profile
    row = (form.choice("row", range(len(profile.preview))) if profile else None) or 0
    if profile and form.text("fill"):
        form, row = record_form.filled_from(profile, row, model.rule_set), (row + 1) % len(profile.preview)
    try:
        record = record_form.record_of(form, model.rule_set)
        record_form.check_required(record, model.rule_set)
        [prediction], warnings = (await resources.predictors.get(model.row.id)).predictor.predict([record])
    except RecordError as error:
        control = f"c{[spec.name for spec in model.rule_set.used_columns].index(error.column)}"
        fact = error.fact.removeprefix(f"records[0], column {error.column!r}: ")
        return await run_in_threadpool(
            _draw, request, model, form, row, InputError(fact[:1].upper() + fact[1:], field=control)
        )
    except REFUSALS as error:
        return await run_in_threadpool(_draw, request, model, form, row, error)
    url = f"{request.base_url}v1/models/{model.row.id}/predict"
    steps, features = await run_in_threadpool(record_form.workings, record, model.rule_set)
    answer = {
        "steps": steps,
        "features": features,
        "prediction": prediction,
        "warnings": warnings,
        "curl": record_form.curl(url, record, with_key=bool(caller_of(request).id)),
    }
    return await run_in_threadpool(_draw, request, model, form, row, answer=answer)


def _draw(
    request: Request,
    model: lookups.Subject,
    form: Form,
    row: int,
    error: Exception | None = None,
    answer: dict[str, Any] | None = None,
) -> Response:
    thresholds = record_form.thresholds_by_column(model.rule_set)
    return page(request, "try.html", error, model=model, form=form, row=row, thresholds=thresholds, answer=answer)
