"""The first page, and the ways to get a dataset: a file, the example, or a stored file that is read again."""

import hashlib
from importlib.resources import files as package_files

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from evorules_service.datasets.schemas import Dataset
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups, naming, tables
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_service.ui.sending import takes_table
from evorules_store import files
from evorules_store.queries import datasets, models
from evorules_store.tables import Dataset as StoredDataset

router = page_router()

_RECENT = 5
_EXAMPLE = package_files("evorules_service.example").joinpath("penguins.csv")


@router.get("/")
def home(request: Request, resources: Uses) -> Response:
    return _home(request, resources, Form())


@router.post("/datasets")
@takes_table
async def upload(request: Request, form: Posted, resources: Uses) -> Response:
    try:
        dataset = await tables.store_file(resources, form)
    except REFUSALS as error:
        return await run_in_threadpool(_home, request, resources, form, error)
    return go_to(f"/datasets/{dataset.id}")


@router.post("/datasets/example")
async def take_example(resources: Uses) -> Response:
    content = _EXAMPLE.read_bytes()
    dataset = await tables.store_once(resources, _EXAMPLE.name, hashlib.sha256(content).hexdigest(), [content], {})
    return go_to(f"/datasets/{dataset.id}", target="species")


@router.get("/datasets/{id}/reading")
def reading_page(id: str, request: Request, resources: Uses) -> Response:
    row = _stored(resources, id)
    return _reading(request, resources, row, tables.reading_form(Dataset.of(row)))


@router.post("/datasets/{id}/reading")
async def read_again(id: str, request: Request, form: Posted, resources: Uses) -> Response:
    """A dataset never changes, since models name it as their source. So the same bytes become a new one."""
    row = await run_in_threadpool(_stored, resources, id)
    columns = enumerate(Dataset.of(row).columns)
    types = {column.name: kind for at, column in columns if (kind := form.text(f"type{at}"))}
    file = await run_in_threadpool(files.describe, resources.database, row.file_id)
    try:
        fields = {**tables.reading_options(form), "types": types, "name": naming.typed_name(form)}
        unnamed = await run_in_threadpool(_next_name, resources, row)
        pieces = files.read(resources.database, file)
        corrected = await tables.store_once(resources, row.filename, row.sha256, pieces, fields, unnamed)
    except REFUSALS as error:
        return await run_in_threadpool(_reading, request, resources, row, form, error)
    corrected = await run_in_threadpool(_stored, resources, corrected.id)  # with its profile
    names = [[column.name for column in Dataset.of(each).columns] for each in (row, corrected)]
    options = form.filled("target", "like") if names[0] == names[1] else {}  # which the training form began with
    return go_to(f"/datasets/{corrected.id}", **options, done="read-alike" if corrected.id == id else "reread")


def _home(request: Request, resources: Resources, form: Form, error: Exception | None = None) -> Response:
    with resources.database.read() as session:
        recent = lookups.listed_models(session, models.newest(session, _RECENT).items)
    return page(request, "home.html", error, models=recent, limit=resources.settings.max_upload_bytes, form=form)


def _reading(
    request: Request, resources: Resources, row: StoredDataset, form: Form, error: Exception | None = None
) -> Response:
    return page(request, "reading.html", error, dataset=Dataset.of(row), form=form, name=_next_name(resources, row))


def _next_name(resources: Resources, row: StoredDataset) -> str:
    taken = {reading.name for reading in tables.readings_of(resources, row.sha256)}
    names = (naming.with_remark(row.name, f"reading {number}") for number in range(2, len(taken) + 3))
    return next(name for name in names if name not in taken)


def _stored(resources: Resources, dataset_id: str) -> StoredDataset:
    with resources.database.read() as session:
        return datasets.get(session, dataset_id)
