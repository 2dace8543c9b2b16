"""From a form to a stored dataset: a new file with its reading options, or one that is there already."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from evorules.errors import InputError
from evorules_service.datasets import uploads
from evorules_service.datasets.schemas import Dataset, UploadFields
from evorules_service.resources import Resources
from evorules_service.ui import options
from evorules_service.ui.forms import Form, validated
from evorules_store import tables
from evorules_store.queries import datasets
from evorules_store.settings import MB

_SPELLED = {"\t": "tab", " ": "space", True: "true", False: "false"}
_SINGLE = [name for name in options.READING if name not in ("types", "missing")]


def reading_options(form: Form) -> dict[str, Any]:
    return {**form.filled(*_SINGLE), "missing": [line for line in form.text("missing").splitlines() if line] or None}


def reading_form(dataset: Dataset) -> Form:
    """Returns a form that is filled in with how the dataset was asked to be read."""
    given = dataset.options
    items = [(name, given[name]) for name in _SINGLE if name in given]
    items = [(name, str(value) if name == "header_row" else _SPELLED.get(value, value)) for name, value in items]
    items += [("missing", "\n".join(given.get("missing", ())))]
    items += [(f"type{at}", given.get("types", {}).get(column.name)) for at, column in enumerate(dataset.columns)]
    return Form(items)


async def store_file(resources: Resources, form: Form) -> tables.Dataset:
    if form.file is None:
        raise InputError("Choose a file.", field="file")
    fields = reading_options(form)
    validated(UploadFields, fields)
    return await uploads.store(resources, uploads.upload_of(form.file, fields))


async def store_once(
    resources: Resources, filename: str, sha256: str, pieces: Iterable[bytes], fields: dict[str, Any], unnamed: str = ""
) -> tables.Dataset:
    """Bytes that the service has at hand. If they were read in just this way before, that dataset is the answer.

    `unnamed` is the name of a new one, unless `fields` has a name.
    """
    asked = validated(UploadFields, fields)
    reading = asked.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    for earlier in await run_in_threadpool(readings_of, resources, sha256):
        if earlier.options == reading and asked.name in (None, earlier.name):
            return earlier
    with SpooledTemporaryFile(MB) as spool:
        await run_in_threadpool(spool.writelines, pieces)
        file = UploadFile(cast(BinaryIO, spool), size=spool.tell(), filename=filename)
        return await uploads.store(resources, uploads.upload_of(file, {**fields, "name": asked.name or unnamed}))


def readings_of(resources: Resources, sha256: str) -> list[tables.Dataset]:
    with resources.database.read() as session:
        return datasets.with_bytes(session, sha256)


@asynccontextmanager
async def chosen(resources: Resources, form: Form) -> AsyncIterator[str]:
    """The id of the dataset that the macro `table_choice` names. A new file is not kept if the block refuses it."""
    if form.file is None:
        if not form.text("dataset_id"):
            raise InputError("Choose a file, or a stored dataset.", field="file")
        yield form.text("dataset_id")
        return
    if form.text("dataset_id"):
        raise InputError("A new file is chosen too. Choose “None” here, or load the page again.", field="dataset_id")
    dataset = await store_file(resources, form)
    try:
        yield dataset.id
    except Exception:
        await run_in_threadpool(uploads.remove, resources.database, dataset.id)
        raise
