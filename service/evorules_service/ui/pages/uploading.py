"""The first page, and the ways to get a dataset: a file, the example, or a stored file that is read again."""

from collections.abc import Iterable
from importlib.resources import files as package_files
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from evorules.tables.options import ReadOptions
from evorules_service.datasets import uploads
from evorules_service.datasets.schemas import Dataset
from evorules_service.resources import Resources, Uses
from evorules_service.ui import lookups
from evorules_service.ui.forms import Form, Posted
from evorules_service.ui.rendering import REFUSALS, go_to, page, page_router
from evorules_store import files, tables
from evorules_store.queries import datasets, models
from evorules_store.settings import MB

router = page_router()

_RECENT = 5
_EXAMPLE = package_files("evorules_service.example").joinpath("penguins.csv")
_SPELLED = {"\t": "tab", " ": "space"}
_READING_FIELDS = [name for name in ReadOptions.model_fields if name not in ("types", "missing")]


@router.get("/")
def home(request: Request, resources: Uses) -> Response:
    return _home(request, resources)


@router.post("/datasets")
async def upload(request: Request, resources: Uses) -> Response:
    try:
        async with uploads.receive(resources, request) as received:
            dataset = await uploads.store(resources, received)
    except REFUSALS as error:
        return await run_in_threadpool(_home, request, resources, error)
    return go_to(f"/datasets/{dataset.id}")


@router.post("/datasets/example")
async def take_example(resources: Uses) -> Response:
    dataset = await _store(resources, _EXAMPLE.name, [_EXAMPLE.read_bytes()], {})
    return go_to(f"/datasets/{dataset.id}", target="species")


@router.get("/datasets/{id}/reading")
def reading_page(id: str, request: Request, resources: Uses) -> Response:
    dataset = Dataset.of(_stored(resources, id))
    given = dataset.options
    items = [(name, _SPELLED.get(given[name], str(given[name]))) for name in _READING_FIELDS if name in given]
    items += [("missing", "\n".join(given.get("missing", ())))]
    items += [(f"type{at}", given.get("types", {}).get(column.name)) for at, column in enumerate(dataset.columns)]
    return page(request, "reading.html", dataset=dataset, form=Form(items))


@router.post("/datasets/{id}/reading")
async def read_again(id: str, request: Request, form: Posted, resources: Uses) -> Response:
    """A dataset never changes, since models name it as their source. So the same bytes become a new one."""
    row = await run_in_threadpool(_stored, resources, id)
    dataset = Dataset.of(row)
    fields = {
        **form.filled(*_READING_FIELDS),
        "name": dataset.name,
        "missing": [line for line in form.text("missing").splitlines() if line] or None,
        "types": {column.name: kind for at, column in enumerate(dataset.columns) if (kind := form.text(f"type{at}"))},
    }
    file = await run_in_threadpool(files.describe, resources.database, row.file_id)
    try:
        corrected = await _store(resources, row.filename, files.read(resources.database, file), fields)
    except REFUSALS as error:
        return await run_in_threadpool(page, request, "reading.html", error, dataset=dataset, form=form)
    return go_to(f"/datasets/{corrected.id}", done="reread")


def _home(request: Request, resources: Resources, error: Exception | None = None) -> Response:
    with resources.database.read() as session:
        recent = lookups.listed_models(session, models.newest(session, _RECENT).items)
    limit = resources.settings.max_upload_bytes
    return page(request, "home.html", error, models=recent, limit=limit, form=Form())


def _stored(resources: Resources, dataset_id: str) -> tables.Dataset:
    with resources.database.read() as session:
        return datasets.get(session, dataset_id)


async def _store(resources: Resources, name: str, pieces: Iterable[bytes], fields: dict[str, Any]) -> tables.Dataset:
    with SpooledTemporaryFile(MB) as spool:
        file = UploadFile(cast(BinaryIO, spool), filename=name)
        received = uploads.upload_of(file, fields)
        await run_in_threadpool(spool.writelines, pieces)
        file.size = spool.tell()
        return await uploads.store(resources, received)
