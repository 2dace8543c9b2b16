"""Datasets: the list, and one dataset's profile with the form that trains on it."""

from typing import Any

from fastapi import Request, Response
from sqlalchemy.orm import Session

from evorules.errors import InputError
from evorules.methods.registry import params_type
from evorules.tables.profile.schema import Profile
from evorules.training.inheritance import inherit
from evorules_service.datasets import uploads
from evorules_service.datasets.schemas import Dataset
from evorules_service.keys.access import Calling
from evorules_service.resources import Resources, Uses
from evorules_service.ui import acting, lookups, training_form
from evorules_service.ui.forms import Form, Posted, validated
from evorules_service.ui.rendering import REFUSALS, page, page_router
from evorules_store import specs
from evorules_store.queries import datasets, jobs, models
from evorules_store.tables import MODEL_PREFIX, Job
from evorules_worker.kinds import TrainJob

router = page_router()


@router.get("/datasets")
def list_page(request: Request, resources: Uses, cursor: str | None = None) -> Response:
    with resources.database.read() as session:
        listing = datasets.newest(session, lookups.PAGE_ROWS, cursor)
    return page(request, "datasets.html", listing=listing)


@router.get("/datasets/{id}")
def dataset_page(id: str, request: Request, resources: Uses, target: str | None = None, like: str = "") -> Response:
    """`like` is the id of a job or a model, whose options are filled in."""
    dataset, earlier = _dataset(resources, id), _earlier_request(resources, like)
    if earlier:
        form = training_form.filled_from(earlier, dataset, resources.settings.max_labels)
    else:
        form = training_form.defaults(dataset, target)
    return _draw(request, resources, dataset, form, like, earlier)


@router.post("/datasets/{id}")
def train(id: str, request: Request, form: Posted, resources: Uses, caller: Calling) -> Response:
    dataset, like = _dataset(resources, id), form.text("like")
    earlier = _earlier_request(resources, like)
    try:
        fields = training_form.request_fields(form, dataset, resources.settings.max_labels, earlier.get("include", ()))
        if isinstance(earlier.get("start_from"), str):  # what was cleared must not carry over again
            params = params_type(fields["method"])().model_dump() | fields["params"]
            fields = {**dict.fromkeys(("cutoff", "scale", "positive", "favourable")), **fields, "params": params}
        asked = validated(TrainJob, {**training_form.without_controls(earlier), **fields, "dataset_id": id})
        return acting.start_job(resources, asked, form, caller)
    except REFUSALS as error:
        return _draw(request, resources, dataset, form, like, earlier, error)


@router.post("/datasets/{id}/delete")
def delete(id: str, resources: Uses) -> Response:
    return acting.delete(lambda: uploads.remove(resources.database, id), "/datasets")


def _dataset(resources: Resources, dataset_id: str) -> Dataset:
    with resources.database.read() as session:
        return Dataset.of(datasets.get(session, dataset_id))


def _earlier_request(resources: Resources, like: str) -> dict[str, Any]:
    if not like:
        return {}
    with resources.database.read() as session:
        is_model = like.startswith(MODEL_PREFIX)
        asked = specs.request_of(models.get(session, like)) if is_model else _whole(session, jobs.get(session, like))
    if not asked or asked.get("kind", "train") != "train":
        raise InputError("That was no training, so it has no options to start from.")
    return asked


def _whole(session: Session, job: Job) -> dict[str, Any] | None:
    """Returns a job's request, with what carries over from the model that it starts from."""
    if not isinstance(job.request.get("start_from"), str):
        return job.request
    if job.model_id:
        return specs.request_of(models.get(session, job.model_id))
    if job.against_id is None or job.dataset_id is None:
        raise InputError("The model or the dataset that this training started from has been deleted.")
    profile = Profile.model_validate(datasets.get(session, job.dataset_id).profile)
    parent = specs.as_parent(models.get(session, job.against_id))
    return inherit(TrainJob.model_validate(job.request), parent, profile).model_dump(mode="json")


def _draw(
    request: Request,
    resources: Resources,
    dataset: Dataset,
    form: Form,
    like: str,
    earlier: dict[str, Any],
    error: Exception | None = None,
) -> Response:
    with resources.database.read() as session:
        trained = lookups.models_of(session, dataset.id)
        used_in = jobs.on_dataset(session, dataset.id, lookups.PAGE_ROWS)
    return page(
        request,
        "dataset.html",
        error,
        dataset=dataset,
        dataset_id=dataset.id,
        form=form,
        like=like,
        carried=training_form.without_controls(earlier),
        usual=[training_form.is_usual(column) for column in dataset.columns],
        form_key=training_form.key_of(dataset, like),
        models=trained,
        jobs=used_in,
        targets=training_form.possible_targets(dataset, resources.settings.max_labels),
        settings=training_form.settings(),
    )
