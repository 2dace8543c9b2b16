"""From a request to a stored dataset. The body streams to a temporary file that has no name, so none is left."""

import hashlib
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from evorules.errors import InputError
from evorules.faults import refusal
from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules_service.datasets.schemas import UploadFields
from evorules_service.http.bodies import allow_upload, media_type, too_large
from evorules_service.resources import Resources
from evorules_store import files
from evorules_store.database import Database
from evorules_store.queries import datasets
from evorules_store.settings import MB
from evorules_store.tables import Dataset

_FIELD_BYTES = 256 * 1024  # enough for the `types` of the widest table; fields, unlike the file, are held in memory
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    file: UploadFile
    filename: str
    name: str
    options: ReadOptions


@asynccontextmanager
async def receive(resources: Resources, request: Request) -> AsyncIterator[Upload]:
    """Takes a multipart form or JSON records."""
    allow_upload(request)
    if media_type(request) == "multipart/form-data":
        async with request.form(max_files=1, max_fields=120, max_part_size=_FIELD_BYTES) as form:
            file = form.get("file")
            if not isinstance(file, UploadFile):
                raise InputError("file: send the table as a file in this field, as with `curl -F file=@table.csv`.")
            yield upload_of(file, _form_fields(item for item in form.multi_items() if item[1] is not file))
    elif media_type(request) == "application/json":
        with SpooledTemporaryFile(MB) as spool:
            file = UploadFile(cast(BinaryIO, spool), size=0, filename="records.json")
            async for piece in request.stream():
                await file.write(piece)
            yield upload_of(file, await resources.parsers.fields(file))
    else:
        raise HTTPException(
            415,
            "Send a table as multipart/form-data (`curl -F file=@table.csv`),"
            ' or {"records": [...]} as application/json.',
        )


def upload_of(file: UploadFile, fields: dict[str, Any]) -> Upload:
    filename = re.split(r"[/\\]", file.filename or "")[-1][-200:] or "table"
    _check_text("The file's name", filename)
    try:
        checked = UploadFields.model_validate(fields)
    except ValidationError as error:
        raise refusal(error) from None
    return Upload(file, filename, checked.name or filename, ReadOptions(**checked.model_dump(exclude={"name"})))


async def store(resources: Resources, upload: Upload) -> Dataset:
    """Profiles an upload and stores it as a dataset. Nothing is stored unless the file can be read."""
    if (upload.file.size or 0) > resources.settings.max_upload_bytes:
        raise too_large(resources.settings, "max_upload_bytes")
    profile = await resources.parsers.profile(upload.file, upload.filename, upload.options)
    return await run_in_threadpool(_write, resources.database, upload, profile)


def remove(database: Database, dataset_id: str) -> None:
    """Deletes a dataset, its bytes and the results of its jobs."""
    with database.essential_write() as session:
        datasets.delete(session, dataset_id)
    files.discard_dataset(database, dataset_id)


def _form_fields(items: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An empty field counts as not given, since browsers send them all."""
    given: dict[str, list[str]] = {}
    for field, value in items:
        _check_text(field, value)
        if field in given and field != "missing":
            raise InputError(f"{field}: this field is given twice. Keep one.")
        if value:
            given.setdefault(field, []).append(value)
    return {field: values if values[1:] else values[0] for field, values in given.items()}


def _check_text(field: str, value: object) -> None:
    if not isinstance(value, str) or _NOT_TEXT.search(field + value):
        raise InputError(f"{field[:100]}: this must be text, with no NUL character or lone surrogate.")


def _write(database: Database, upload: Upload, profile: Profile) -> Dataset:
    source, dataset_id = upload.file.file, datasets.new_id()
    source.seek(0)
    sha256 = hashlib.file_digest(cast(Any, source), "sha256").hexdigest()
    source.seek(0)
    pieces = iter(partial(source.read, files.CHUNK_BYTES), b"")
    new_file = files.new_file(database, dataset_id, "application/octet-stream", pieces, upload.file.size or 0)
    with new_file as file, database.write() as session:
        dataset = datasets.new_row(file, sha256, upload.filename, upload.name, upload.options, profile)
        session.add(dataset)
    return dataset
