"""Datasets: the list, and one dataset's profile with the form that trains on it."""

from fastapi import Request, Response

from evorules.methods.registry import METHODS
from evorules_service.datasets import uploads
from evorules_service.datasets.schemas import Dataset
from evorules_service.jobs import actions
from evorules_service.keys.access import Calling
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups, training_form
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store.queries import datasets

router = page_router()


@router.get("/datasets")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    with resources.database.read() as session:
        listing = datasets.newest(session, lookups.PAGE_ROWS, cursor)
    return page(request, "datasets.html", listing=listing)


@router.get("/datasets/{id}")
def dataset_page(id: str, request: Request, resources: Uses, target: str | None = None) -> Response:
    dataset = _dataset(resources, id)
    return _draw(request, resources, dataset, training_form.defaults(dataset, target))


@router.post("/datasets/{id}")
def train(id: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    dataset = _dataset(resources, id)
    try:
        asked = training_form.job_request(form, id, dataset, resources.settings.max_labels)
        job = actions.submit(resources, asked, caller=caller.id)
    except REFUSALS as error:
        return _draw(request, resources, dataset, form, error)
    return go_to(f"/jobs/{job.id}")


@router.post("/datasets/{id}/delete")
def delete(id: str, resources: Uses) -> Response:
    uploads.remove(resources.database, id)
    return go_to("/datasets", done="deleted")


def _dataset(resources: Resources, dataset_id: str) -> Dataset:
    with resources.database.read() as session:
        return Dataset.of(datasets.get(session, dataset_id))


def _draw(
    request: Request, resources: Resources, dataset: Dataset, form: Form, error: Exception | None = None
) -> Response:
    with resources.database.read() as session:
        trained = lookups.models_of(session, dataset.id)
    return page(
        request,
        "dataset.html",
        error,
        dataset=dataset,
        form=form,
        models=trained,
        targets=training_form.possible_targets(dataset, resources.settings.max_labels),
        methods={method: training_form.parameters(method) for method in METHODS},
    )
