"""What is sent and shown of a dataset."""

from typing import Any, Self

from pydantic import Field

from evorules.tables.options import ReadOptions
from evorules.tables.profile.schema import Profile
from evorules_service.http.shapes import Shown, Time
from evorules_store import tables


class UploadFields(ReadOptions):
    """The fields beside `file` or `records`."""

    name: str | None = Field(default=None, max_length=200, description="Default: the file's name.")


class DatasetSummary(Shown):
    id: str
    name: str
    filename: str
    size: int = Field(description="The upload's bytes.")
    sha256: str
    rows: int
    created_at: Time


class Dataset(Profile, DatasetSummary):
    """`options` has what the upload said of how to read it, and `reading` how it was read."""

    options: dict[str, Any]

    @classmethod
    def of(cls, row: tables.Dataset) -> Self:
        return cls(**{**dict(DatasetSummary.model_validate(row)), **row.profile, "options": row.options})


def upload_body() -> dict[str, Any]:
    """The request in OpenAPI's terms. The route reads its body itself, since it takes two media types."""
    fields = {
        name: {"type": "string", "description": field.description, "default": ""}
        for name, field in UploadFields.model_fields.items()
        if field.description
    }
    file = {"type": "string", "format": "binary", "description": "The table."}
    records = {"type": "array", "items": {"type": "object"}, "minItems": 1}
    content = {
        "multipart/form-data": {
            "schema": {"type": "object", "required": ["file"], "properties": {"file": file, **fields}},
        },
        "application/json": {
            "schema": {"type": "object", "required": ["records"], "properties": {"records": records}},
            "example": {"records": [{"months": 36, "risk": "bad"}, {"months": 12, "risk": "good"}]},
        },
    }
    return {"requestBody": {"required": True, "content": content}}
